// The package as it is installed.
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');
const esbuild = require('esbuild');

const { project } = require('./closure-support');
const { PACKAGE } = require('./support');

/** The one that these tests use. */
const ADDON = Object.keys(require.cache).find((it) => /percell[^/]*\.node$/.test(it));

/** A clone's package after `scripts/test`: its TypeScript is compiled, and it has a development addon. */
function cloneIn(folder) {
  const clone = path.join(folder, 'clone/bindings/node');
  const isSource = (it) => !/\.node$|percell-\w+\./.test(path.basename(it));
  for (const name of ['package.json', 'README.md', 'scripts', 'dist', '../../LICENSE-APACHE', '../../LICENSE-MIT']) {
    fs.cpSync(path.join(PACKAGE, name), path.join(clone, name), { recursive: true, filter: isSource });
  }
  fs.cpSync(path.join(PACKAGE, 'README.md'), path.join(clone, 'build/percell.node'));
  return clone;
}

test('the tarball runs and type-checks in an empty folder, under both names and through an override', (context) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  const run = (program, words, env = process.env) => execFileSync(program, words, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });

  const clone = cloneIn(folder);
  assert.throws(() => run('npm', ['pack', clone]), /no release to pack/);
  // That is where `npm run build:node` puts one.
  fs.copyFileSync(ADDON, path.join(clone, `dist/percell.${process.platform}-${process.arch}.node`));
  const tarball = `file:${run('npm', ['pack', '--silent', clone]).trim()}`;
  const install = (manifest) => {
    for (const old of ['node_modules', 'package-lock.json']) fs.rmSync(path.join(folder, old), { recursive: true, force: true });
    fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify(manifest));
    run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund']);
  };

  // With no PATH there is no Rust, and with no DISPLAY no display.
  const bare = {};
  const use = "console.log(new GPU({ mode: 'headlessgl' }).createKernel('a => a * 2')(4)[0])";

  // A library that asks for GPU.js itself.
  fs.mkdirSync(path.join(folder, 'library'));
  fs.writeFileSync(path.join(folder, 'library/package.json'), JSON.stringify({ name: 'library', version: '1.0.0', dependencies: { 'gpu.js': '^2.16.0' } }));
  fs.writeFileSync(path.join(folder, 'library/index.js'), "module.exports = require('gpu.js');");
  const library = `file:${run('npm', ['pack', '--silent', './library']).trim()}`;
  install({ dependencies: { library, 'gpu.js': tarball }, overrides: { 'gpu.js': '$gpu.js' } });
  assert.equal(run(process.execPath, ['-e', `const { GPU } = require('library'); ${use}`], bare), '8\n');

  install({ dependencies: { percell: tarball, 'gpu.js': tarball } });
  const shipped = fs.readdirSync(path.join(folder, 'node_modules/percell')).sort();
  assert.deepEqual(shipped, ['LICENSE-APACHE', 'LICENSE-MIT', 'README.md', 'dist', 'package.json']);
  for (const name of ['percell', 'gpu.js', 'gpu.js/src', 'gpu.js/src/gpu.js']) {
    assert.equal(run(process.execPath, ['-e', `const { GPU } = require('${name}'); ${use}`], bare), '8\n');
    assert.equal(run(process.execPath, ['--input-type=module', '-e', `import { GPU } from '${name}'; ${use}`], bare), '8\n');
  }

  for (const file of ['usage.ts', 'usage.mts']) fs.copyFileSync(path.join(__dirname, 'usage.ts'), path.join(folder, file));
  run(process.execPath, [require.resolve('typescript/bin/tsc'), '--strict', '--module', 'node16', '--target', 'es2020', 'usage.ts', 'usage.mts']);
  for (const file of ['usage.js', 'usage.mjs']) assert.equal(run(process.execPath, [file], bare), '11 3 1 6\n');
});

test('a bundled server sees its outer scope, and finds the addon beside it', (context) => {
  const folder = project(context, {
    'main.mjs': `import { GPU } from ${JSON.stringify(path.join(PACKAGE, 'dist/module.mjs'))};
      const twice = (it) => 2 * it;
      const kernel = new GPU({ mode: 'headlessgl' }).createKernel((a) => twice(a));
      console.log(String(kernel(4)));`,
  });
  fs.mkdirSync(path.join(folder, 'node_modules/@percell', `${process.platform}-${process.arch}`), { recursive: true });
  fs.symlinkSync(ADDON, path.join(folder, 'node_modules/@percell', `${process.platform}-${process.arch}`, 'index.node'));
  const banner = { js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);" };
  for (const [outfile, options] of [['server.cjs', {}], ['server.mjs', { format: 'esm', banner }]]) {
    esbuild.buildSync({ absWorkingDir: folder, entryPoints: ['main.mjs'], bundle: true, platform: 'node', outfile, ...options });
    assert.equal(execFileSync(process.execPath, [outfile], { cwd: folder, encoding: 'utf8' }), '8\n');
  }
});
