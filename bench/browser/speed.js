// Times the workloads in Chromium, on percell's script-tag file and on GPU.js's, and prints Markdown tables.
//   speed.js [--modes cpu,webgl2,webgpu] [--only NAME,...] [--no-peer]
'use strict';
const { createRequire } = require('node:module');
const path = require('node:path');
const { parseArgs } = require('node:util');

const { SCRIPT, launch, withPage } = require('../../bindings/node/test/browser/chromium');
const { ISOLATION } = require('../../bindings/node/test/browser/server');
const { tables } = require('../js/tables');

const esbuild = createRequire(path.join(__dirname, '../../bindings/node/'))('esbuild');

const PEER = '/bench/node_modules/gpu.js/dist/gpu-browser.min.js';
/** For each of our modes, those of GPU.js whose best it is measured against. */
const RIVALS = { cpu: ['cpu', 'webasm'], webgl: ['webgl'], webgl2: ['webgl2'], webgpu: ['webgpu'] };

/** Awkward kernels are about a native processor's threads, and GPU.js has no doubles. `--only` takes any. */
const NAMES = Object.entries(tables).flatMap(([title, table]) => (/^(Awkward|Doubles)/.test(title) ? [] : Object.keys(table)));

const options = { modes: { type: 'string', default: 'cpu,webgl2,webgpu' }, only: { type: 'string' }, 'no-peer': { type: 'boolean' } };
const { modes, only, 'no-peer': hasNoPeer } = parseArgs({ options }).values;

const files = { '/page.js': esbuild.buildSync({ entryPoints: [path.join(__dirname, 'page.js')], bundle: true, write: false }).outputFiles[0].text };

/** Each measurement has a page of its own. Isolation gives it a fine clock. */
function time(browser, script, mode, name) {
  const measure = page => page.evaluate(it => globalThis.timeWorkload(it), { name, mode });
  return withPage(browser, { scripts: [script, '/page.js'], files, headers: ISOLATION }, measure).catch(error => ({ error }));
}

const shown = ({ ms, isRight, error }) => (error ? 'fails' : `${ms.toPrecision(3)}${isRight ? '' : ' (wrong)'}`);

async function table(browser, mode, names) {
  const [rivals, ratios] = [hasNoPeer ? [] : RIVALS[mode], []];
  const row = cells => console.log(`| ${cells.join(' | ')} |`);
  const heads = ['Workload', `percell \`${mode}\`, ms`, ...rivals.map(it => `GPU.js \`${it}\`, ms`), 'Times as fast'];
  [heads, heads.map(() => '---')].forEach(row);
  for (const name of names) {
    const [ours, theirs] = [await time(browser, SCRIPT, mode, name), []];
    for (const rival of rivals) theirs.push(await time(browser, PEER, rival, name));
    if (!ours.isRight) {
      console.error(`${name}: ${ours.error?.message ?? 'the result is wrong'}`);
      process.exitCode = 1;
    }
    // A wrong answer's time is no measure of the work.
    const ratio = Math.min(...theirs.filter(it => it.isRight).map(it => it.ms)) / ours.ms;
    if (Number.isFinite(ratio)) ratios.push(ratio);
    row([name, ...[ours, ...theirs].map(shown), Number.isFinite(ratio) ? ratio.toFixed(1) : '']);
  }
  const mean = Math.exp(ratios.reduce((sum, it) => sum + Math.log(it), 0) / ratios.length);
  console.log(ratios.length > 0 ? `\nGeometric mean of ${ratios.length}: ${mean.toFixed(2)}; least: ${Math.min(...ratios).toFixed(2)}\n` : '');
}

async function main() {
  const [browser, names] = [await launch(), only?.split(',') ?? NAMES];
  for (const mode of modes.split(',')) await table(browser, mode, names);
  await browser.close();
}

main();
