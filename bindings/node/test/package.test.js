// The package as it is installed.
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');

const { PACKAGE } = require('./support');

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
  // The addon that these tests use stands in for that of `npm run build:node`.
  fs.copyFileSync(Object.keys(require.cache).find((it) => /percell[^/]*\.node$/.test(it)), path.join(clone, `dist/percell.${process.platform}-${process.arch}.node`));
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
