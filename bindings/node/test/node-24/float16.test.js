// `Float16Array`, which Node has had since version 24. `npm test` fetches that version for this folder.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { input } = require('../..');
const { MODES, inModes, floats, range, refused } = require('../support');

/** A fraction that a half rounds, the largest half, a denormal one and a whole one. */
const halves = () => Float16Array.of(0.1, -65504, 2 ** -24, 2047);
const widened = () => floats(...halves());

inModes([...MODES, 'dev'], (gpu) => {
  test('half floats are read exactly, in every container', () => {
    const flat = gpu.createKernel(function (a) { return a[this.thread.x]; }, { output: [4] });
    assert.deepEqual(flat(halves()), widened());
    assert.deepEqual(flat(input(halves(), [4])), widened());

    const rows = gpu.createKernel(function (a) { return a[this.thread.x >> 1][this.thread.x & 1]; }, { output: [4] });
    const shared = halves();
    assert.deepEqual(rows([shared.subarray(0, 2), shared.subarray(2)]), widened());
    assert.deepEqual(rows([halves().slice(0, 2), halves().slice(2)]), widened());
    assert.deepEqual(rows([halves().slice(0, 2), widened().slice(2)]), widened());
    assert.deepEqual(rows(input(halves(), [2, 2])), widened());
  });

  test('a constant of half floats follows changes, and is stored', () => {
    const table = halves();
    const kernel = gpu.createKernel(function () { return this.constants.table[this.thread.x]; }, { output: [4], constants: { table } });
    assert.deepEqual(kernel(), widened());
    table[3] = 1 / 3;
    assert.deepEqual(kernel(), floats(...table));
    assert.deepEqual(gpu.createKernel(JSON.parse(JSON.stringify(kernel)))(), floats(...table));
  });

  test('half floats are reduced', () => {
    const eighths = Float16Array.from(range(100, (at) => (at - 30) / 8));
    assert.equal(gpu.reduce(eighths, 'sum'), eighths.reduce((sum, it) => sum + it));
    assert.equal(gpu.reduce(halves(), 'min'), Math.min(...halves()));
  });
});

inModes(MODES, (gpu) => {
  test('a kernel makes no array of half floats', () => {
    const run = (source) => gpu.createKernel(source, { output: [1] })(Float16Array.of(1.5));
    refused(() => run(function (a) { return a.map((v) => v + 0.0001)[0]; }), 'Kernel', /Float16Array/);
    assert.deepEqual(run(function (a) { return Array.from(a, (v) => v + 2 ** -20)[0]; }), floats(1.5 + 2 ** -20));
  });
});
