// Compiles the programs in types/ and the manual's samples as a user would, and runs the programs.
'use strict';
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');

const { PACKAGE } = require('./support');

const PROGRAMS = path.join(__dirname, 'types');
const MANUAL = path.join(PACKAGE, '../../docs/typescript.md');

/** The declarations are copied, since through a link TypeScript could name types that the package doesn't export. */
function install(folder) {
  const installed = path.join(folder, 'node_modules/percell');
  const filter = (file) => fs.statSync(file).isDirectory() || /\.d\.m?ts$/.test(file);
  fs.cpSync(path.join(PACKAGE, 'dist'), path.join(installed, 'dist'), { recursive: true, filter });
  fs.copyFileSync(path.join(PACKAGE, 'package.json'), path.join(installed, 'package.json'));
  fs.writeFileSync(path.join(installed, 'dist/main.js'), `module.exports = require(${JSON.stringify(PACKAGE)});`);
}

test('the types accept and refuse what they should, and describe what calls give', (context) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  const node = (...words) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd: folder, encoding: 'utf8' });
    assert.equal(status, 0, stdout + stderr);
  };

  install(folder);
  fs.cpSync(PROGRAMS, folder, { recursive: true });
  const samples = [...fs.readFileSync(MANUAL, 'utf8').matchAll(/^```ts\r?\n(.*?)^```/gms)].map(([, code]) => code);
  assert.ok(samples.length > 0);
  fs.writeFileSync(path.join(folder, 'manual.mts'), samples.join('\n'));

  const programs = fs.readdirSync(PROGRAMS);
  const options = ['--strict', '--declaration', '--skipLibCheck', '--module', 'node16', '--target', 'es2022', '--lib', 'es2022'];
  const nodeTypes = ['--types', 'node', '--typeRoots', path.join(PACKAGE, 'node_modules/@types')];
  const compile = (...words) => node(require.resolve('typescript/bin/tsc'), ...options, ...nodeTypes, 'manual.mts', ...words);
  compile(...programs);
  for (const program of programs) node(program.replace(/\.ts$/, '.js'));
  // Conditional types take other branches without `strictNullChecks`.
  compile('--noEmit', '--strictNullChecks', 'false', 'results.ts', 'casts.ts');
});
