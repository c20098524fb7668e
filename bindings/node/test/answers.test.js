// Ordinary programs get what plain JavaScript gives, under default settings.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { GPU, input } = require('..');
const declareAnswers = require('./answers');
const { EVERY_MODE, inModes, inProcess, refused } = require('./support');

inModes(EVERY_MODE, (gpu) => declareAnswers({ test, deepEqual: assert.deepEqual, input }, gpu));

test('the mode `auto` has doubles and checks', () => {
  const gpu = new GPU({ mode: 'auto' });
  const tenths = gpu.createKernel(function () { return (this.thread.x + 1) / 10; }, { output: [2], precision: 'double', pipeline: true })();
  assert.equal(gpu.reduce(tenths, 'sum'), 0.1 + 0.2);
  refused(() => gpu.createKernel(function (a) { return a[this.thread.x + 1] * 2; }, { checked: true })([1, 2]), 'Check', /bounds/);
});

test('`dev` mode gives the same types and sizes', () => {
  const gpu = new GPU({ mode: 'dev' });
  assert.deepEqual(gpu.createKernel(function (p) { return p[this.thread.x][1]; })([[1, 20240101], [2, 3], [4, 5]]), Float64Array.of(20240101, 3, 5));
  assert.deepEqual(gpu.createKernel(() => [300, -1], { output: [1], resultType: Uint8Array, flat: true })(), Uint8Array.of(44, 255));
});

test('more vectors than the heap holds are an error that points to `flat`', () => {
  const outcome = inProcess(({ GPU }) => {
    const kernel = new GPU({ mode: 'cpu' }).createKernel('function () { return [this.thread.x, 1, 2, 3]; }', { output: [2000, 1000] });
    try {
      return kernel().length;
    } catch ({ kind, message }) {
      return [kind, message.includes('flat'), kernel.setFlat(true)().length];
    }
  }, { flags: ['--max-old-space-size=100'] });
  assert.deepEqual(outcome, ['OutOfMemory', true, 8e6]);
});

test('the new settings survive `toJSON`', () => {
  const gpu = new GPU({ mode: 'cpu' });
  const settings = { output: [2, 1], flat: true, resultType: Int16Array, checked: true, constants: { on: [true, false] } };
  const kernel = gpu.createKernel(function () { return this.constants.on[this.thread.x] === true ? -1.5 : 7; }, settings);
  assert.deepEqual(gpu.createKernel(JSON.parse(JSON.stringify(kernel)))(), Int16Array.of(-1, 7));
});
