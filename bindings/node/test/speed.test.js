// The settings and calls that are there for speed.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { GPU } = require('..');

const reversed = function (a) { return a[a.length - 1 - this.thread.x] * 1.5; };
const ramp = (length) => Float32Array.from({ length }, (_, at) => at + 0.5);
const expected = (a) => a.toReversed().map((it) => it * 1.5);

for (const mode of ['cpu', 'simd-portable', 'gles3', 'dev']) {
  test(`runInto fills the caller's array, of any type, in ${mode}`, () => {
    const [kernel, a] = [new GPU({ mode }).createKernel(reversed, { output: [300] }), ramp(300)];
    for (const Type of [Float32Array, Float64Array, Uint8Array, Uint8ClampedArray, Int16Array]) {
      const whole = new Type(302).fill(7);
      const target = whole.subarray(1, 301);
      assert.equal(kernel.runInto(target, a), target);
      assert.deepEqual(whole, Type.of(7, ...expected(a), 7));
    }
  });
}

test('runInto may overwrite its own argument', () => {
  const kernel = new GPU({ mode: 'cpu' }).createKernel(reversed, { output: [5000] });
  const memory = new Float32Array(new SharedArrayBuffer(4 * 5001));
  const pairs = [[ramp(5000)], [ramp(5001)], [memory, new Float32Array(structuredClone(memory.buffer))]];
  memory.set(ramp(5001));
  for (const [first, second = first] of pairs) {
    const [a, target] = [first.subarray(0, 5000), second.subarray(-5000)];
    const wanted = expected(a.slice());
    assert.deepEqual(kernel.runInto(target, a).slice(), wanted);
  }
});

test('runInto keeps exact integers, takes vectors flat, and follows asyncMode', async () => {
  const gpu = new GPU({ mode: 'cpu' });
  const pairs = gpu.createKernel('function (n) { return [this.thread.x + n, this.thread.y]; }', { output: [2, 2] });
  const n = 2 ** 30 + 1;
  assert.deepEqual(pairs.runInto(new Int32Array(8), n), Int32Array.of(n, 0, n + 1, 0, n, 1, n + 1, 1));
  assert.deepEqual(await pairs.setAsyncMode(true).runInto(new Float32Array(8), 3), Float32Array.of(3, 0, 4, 0, 3, 1, 4, 1));
});

test('runInto refuses an array of the wrong length or kind, and leaves it alone', () => {
  const [kernel, short] = [new GPU({ mode: 'cpu' }).createKernel(reversed, { output: [4] }), Float32Array.of(1, 2, 3)];
  assert.throws(() => kernel.runInto(short, ramp(4)), { kind: 'Output', message: /has 4 numbers, but the array for it has 3/ });
  assert.deepEqual(short, Float32Array.of(1, 2, 3));
  for (const wrong of [[0, 0, 0, 0], new BigInt64Array(4), undefined]) {
    assert.throws(() => kernel.runInto(wrong, ramp(4)), { kind: 'Argument', message: /typed array/ });
  }
});

test('a large result is written throughout, and has its memory to itself', () => {
  const [kernel, a] = [new GPU({ mode: 'cpu' }).createKernel(reversed), ramp(2 ** 21 + 3)];
  const result = kernel.setOutput([a.length])(a);
  assert.deepEqual(result, expected(a));
  assert.deepEqual([result.byteOffset, result.buffer.byteLength], [0, result.byteLength]);
});

test('fastMath fuses a product with a sum, only when asked, and is stored', () => {
  const gpu = new GPU({ mode: 'cpu' });
  const [kernel, x] = [gpu.createKernel('a => a[0] * a[0] - 1', { output: [1] }), 1 + 2 ** -13];
  assert.equal(kernel([x])[0], Math.fround(x * x) - 1);
  assert.equal(kernel.setFastMath(true)([x])[0], x * x - 1);
  assert.equal(gpu.createKernel(kernel.toJSON())([x])[0], x * x - 1);
});
