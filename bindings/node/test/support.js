// What the tests share.
'use strict';
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { describe } = require('node:test');

const PACKAGE = path.join(__dirname, '..');
const { GPU } = require(PACKAGE);

// Only Linux has OpenGL ES.
const here = (modes) => modes.filter((it) => process.platform === 'linux' || !it.startsWith('gles'));
const MODES = here(['cpu', 'headlessgl', 'gles2', 'wgpu']);
const EVERY_MODE = here(['cpu', 'simd-portable', 'gles2', 'gles3', 'gles31', 'wgpu']);

/** Declares tests once for each mode. */
function inModes(modes, declare) {
  for (const mode of modes) describe(mode, () => declare(new GPU({ mode }), mode));
}

const floats = (...values) => Float32Array.from(values);

const range = (length, element = (at) => at) => Array.from({ length }, (_, at) => element(at));

/** Every number of a result, in order. */
const numbers = (value) => (typeof value === 'object' ? Array.from(value).flatMap(numbers) : [Number(value)]);

function refused(action, kind, words) {
  assert.throws(action, (error) => {
    assert.match(error.message, words);
    assert.equal(error.kind, kind);
    return true;
  });
}

/** Runs a function in a new Node process, which must exit or kill itself, and gives what it returns. */
function inProcess(program, { values = [], env = {}, flags = [], killed = false } = {}) {
  const source = `Promise.resolve((${program})(require(${JSON.stringify(PACKAGE)}), ...${JSON.stringify(values)}))
    .then((result) => console.log(JSON.stringify(result ?? null)));`;
  const options = { encoding: 'utf8', env: { ...process.env, ...env }, cwd: PACKAGE, timeout: 300_000 };
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, [...flags, '-e', source], options);
  assert.deepEqual({ status, signal }, killed ? { status: null, signal: 'SIGKILL' } : { status: 0, signal: null }, stderr);
  return JSON.parse(stdout || 'null');
}

module.exports = { PACKAGE, MODES, EVERY_MODE, inModes, floats, range, numbers, refused, inProcess };
