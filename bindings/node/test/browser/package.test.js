// The package as pages get it: by a script tag, through bundlers, and in workers.
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { after, before, test } = require('node:test');
const esbuild = require('esbuild');

const { SCRIPT } = require('./chromium');
const { inPage, onPage } = require('./support');

const PACKAGE = path.join(__dirname, '../..');

/** A program for an app. Its result is 8 for each mode, here and in a worker. */
const APP = {
  'index.html': '<!doctype html><script type="module" src="/src/index.js"></script>',
  'src/run.js': `import { GPU, input } from 'percell';
    const source = function (a) { return a[0][1] * 2; };
    const run = async (mode) => (await new GPU({ mode }).createKernel(source, { output: [1] })(input([3, 4], [2, 1])))[0];
    export default () => Promise.all(['cpu', 'webgl2', 'webgpu'].map(run));`,
  'src/worker.js': "import run from './run.js'; run().then(postMessage, (error) => postMessage(error.message));",
  'src/old.cjs': "const GPU = require('percell'); module.exports = () => [GPU, GPU.GPU].map((Class) => new Class().createKernel('a => a * 2')(4)[0]);",
  'src/index.js': `import run from './run.js';
    import old from './old.cjs';
    const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
    const fromWorker = new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    globalThis.outcome = Promise.all([run(), fromWorker, old()]);`,
};

/** Each bundler's usual command for production, and the script that its page then needs. */
const BUNDLERS = {
  vite: { words: ['vite', 'build'] },
  webpack: { words: ['webpack', '--mode', 'production'], script: 'main.js' },
  esbuild: { words: ['esbuild', 'src/index.js', 'src/worker.js', '--bundle', '--minify', '--format=esm', '--outdir=dist'], script: 'index.js' },
};

let folder;
const run = (program, ...words) => execFileSync(program, words, { cwd: folder, encoding: 'utf8', stdio: 'pipe' });

before(() => {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
  fs.mkdirSync(path.join(folder, 'src'));
  for (const [name, text] of Object.entries({ ...APP, 'package.json': '{}' })) fs.writeFileSync(path.join(folder, name), text);
  run('npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', `file:${run('npm', 'pack', '--silent', PACKAGE).trim()}`);
});
after(() => fs.rmSync(folder, { recursive: true }));

for (const [name, { words: [program, ...words], script }] of Object.entries(BUNDLERS)) {
  test(`a production build by ${name} runs, in a page and in a worker`, async () => {
    const dist = path.join(folder, 'dist');
    fs.rmSync(dist, { recursive: true, force: true });
    run(path.join(PACKAGE, 'node_modules/.bin', program), ...words);
    const built = fs.readdirSync(dist, { recursive: true }).filter((it) => path.extname(it));
    const files = Object.fromEntries(built.map((it) => [`/${it}`, fs.readFileSync(path.join(dist, it))]));
    const body = script && `<script type="module" src="/${script}"></script>`;
    assert.deepEqual(await inPage(() => globalThis.outcome, { scripts: [], body, files }), [[8, 8, 8], [8, 8, 8], [8, 8]]);
  });
}

test('after the script tag `GPU` works at once, and has the exports', async () => {
  const program = () => {
    const scale = new GPU().createKernel(function (a, k) { return a[0][this.thread.x] * k; }).setOutput([2]);
    globalThis.outcome = [[...scale(GPU.input([1, 2], [2, 1]), 3)], GPU.GPU === GPU, Object.keys(GPU).filter((it) => !it.startsWith('is')).sort()];
  };
  const outcome = await inPage(() => globalThis.outcome, { scripts: [SCRIPT, '/program.js'], files: { '/program.js': `(${program})()` } });
  const classes = ['CPUKernel', 'GLKernel', 'GPU', 'HeadlessGLKernel', 'Input', 'Kernel', 'Texture', 'WebAssemblyKernel', 'WebGL2Kernel', 'WebGLKernel', 'WebGPUKernel'];
  assert.deepEqual(outcome, [[3, 6], true, [...classes, 'alias', 'default', 'input', 'utils']]);
});

test('the script-tag file is an AMD module too', async () => {
  const before = () => (globalThis.define = Object.assign((_, make) => (globalThis.defined = make()), { amd: {} }));
  assert.equal(await inPage(() => new globalThis.defined.GPU().createKernel(function () { return 7; }, { output: [1] })()[0], { before }), 7);
});

test('brain.js, bundled with this package in the place of gpu.js, trains a network', async () => {
  const contents = "import * as brain from 'brain.js/dist/index.js'; Object.assign(globalThis, { brain });";
  const alias = { 'gpu.js': path.join(PACKAGE, 'dist/percell-browser.cjs') };
  const [bundle] = esbuild.buildSync({ stdin: { contents, resolveDir: PACKAGE }, bundle: true, alias, write: false }).outputFiles;
  const program = (mode) => {
    let state = 12345;
    Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
    const xor = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]].map(([a, b, c]) => ({ input: [a, b], output: [c] }));
    const net = new globalThis.brain.NeuralNetworkGPU({ hiddenLayers: [4], mode });
    net.train(xor, { errorThresh: 0.05, learningRate: 0.9, momentum: 0.5 });
    return { backend: net.gpu.report.backend, answers: xor.map((it) => Math.round(net.run(it.input)[0])) };
  };
  await onPage({ scripts: ['/brain.js'], files: { '/brain.js': bundle.text } }, async (page) => {
    assert.deepEqual(await page.evaluate(program, 'cpu'), { backend: 'simd', answers: [0, 1, 1, 0] });
    assert.deepEqual(await page.evaluate(program, 'webgl2'), { backend: 'gles3', answers: [0, 1, 1, 0] });
  });
});
