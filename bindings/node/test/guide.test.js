// Runs the samples of the guide and the README. A page's samples make one program, which must print what follows each `// =>`.
'use strict';
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { describe, test } = require('node:test');

const { PACKAGE } = require('./support');

const BACKENDS = ['simd', 'gles2', 'gles3', 'wgpu'];

function blocksOf(page) {
  const text = fs.readFileSync(path.join(PACKAGE, '../..', page), 'utf8');
  return [...text.matchAll(/^```(\w*)\r?\n(.*?)^```/gms)].map(([, language, code]) => ({ language, code }));
}

/** Saves a program in a folder that has its imports, and gives a function that runs Node there. */
function project(context, file, program) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
  context.after(() => fs.rmSync(cwd, { recursive: true }));
  fs.mkdirSync(path.join(cwd, 'node_modules'));
  fs.symlinkSync(PACKAGE, path.join(cwd, 'node_modules/percell'), 'junction');
  fs.symlinkSync(path.dirname(require.resolve('gl-matrix/package.json')), path.join(cwd, 'node_modules/gl-matrix'), 'junction');
  fs.writeFileSync(path.join(cwd, file), program);
  return (words, env) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd, env: { ...process.env, FORCE_COLOR: '0', ...env }, encoding: 'utf8' });
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  };
}

function assertPrints(stdout, program) {
  const shown = [...program.matchAll(/\/\/ => (.*)/g)].map(([, line]) => line);
  assert.ok(shown.length > 0);
  assert.deepEqual(stdout.trimEnd().split('\n'), shown);
}

// The README's Rust is a doctest, and its commands build the package that is being tested.
for (const [page, languages] of [['docs/guide.md', ['js', 'ts']], ['README.md', ['js', 'rust', 'sh']]]) {
  describe(page, () => {
    const blocks = blocksOf(page);
    const programIn = (language) => blocks.filter((it) => it.language === language).map((it) => it.code).join('\n');

    test('no block is left out for its language', () => assert.deepEqual([...new Set(blocks.map((it) => it.language))].sort(), languages));

    for (const backend of BACKENDS) {
      test(`its JavaScript prints what it shows on ${backend}`, (context) => {
        const node = project(context, 'main.mjs', programIn('js'));
        assertPrints(node(['main.mjs'], { PERCELL_BACKEND: backend }), programIn('js'));
      });
    }

    if (!languages.includes('ts')) return;
    test('its TypeScript compiles strictly, and prints what it shows', (context) => {
      const node = project(context, 'main.mts', programIn('ts'));
      node([require.resolve('typescript/bin/tsc'), '--strict', '--skipLibCheck', '--module', 'node16', '--target', 'es2022', 'main.mts']);
      assertPrints(node(['main.mjs']), programIn('ts'));
    });
  });
}
