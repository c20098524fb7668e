// The package as it is installed.
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');

const { PACKAGE } = require('./support');

test('the tarball runs and type-checks in an empty folder, under both names', (context) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  const run = (program, words, env = process.env) => execFileSync(program, words, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });

  const tarball = `file:${run('npm', ['pack', '--silent', PACKAGE]).trim()}`;
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ dependencies: { percell: tarball, 'gpu.js': tarball } }));
  run('npm', ['install', '--offline', '--no-audit', '--no-fund']);

  // With no PATH there is no Rust, and with no DISPLAY no display.
  const bare = {};
  const use = "console.log(new GPU({ mode: 'headlessgl' }).createKernel('a => a * 2')(4)[0])";
  for (const name of ['percell', 'gpu.js']) {
    assert.equal(run(process.execPath, ['-e', `const { GPU } = require('${name}'); ${use}`], bare), '8\n');
    assert.equal(run(process.execPath, ['--input-type=module', '-e', `import { GPU } from '${name}'; ${use}`], bare), '8\n');
  }

  for (const file of ['usage.ts', 'usage.mts']) fs.copyFileSync(path.join(__dirname, 'usage.ts'), path.join(folder, file));
  run(process.execPath, [require.resolve('typescript/bin/tsc'), '--strict', '--module', 'node16', '--target', 'es2020', 'usage.ts', 'usage.mts']);
  for (const file of ['usage.js', 'usage.mjs']) assert.equal(run(process.execPath, [file], bare), '11 3 1 6\n');
});
