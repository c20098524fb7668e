// Operations and pipelines.

import assert from 'node:assert/strict';

import { GPU } from 'percell';

import { compiles, holds, is } from './expect';

const gpu = new GPU({ mode: 'cpu' });
const [floats, bytes] = [Float32Array.of(1.5, 0), Uint8Array.of(1, 0)];
const twice = gpu.createKernel(function (a: number[]) { return a[this.thread.x] * 2; }, { output: [2] });

holds(is<Float32Array>()(gpu.scan(floats, { exclusive: true })), 'Float32Array');
holds(is<Float32Array>()(gpu.scan(twice(floats))), 'Float32Array');
holds(is<Uint8Array>()(gpu.sort(bytes)), 'Uint8Array');
holds(is<Uint8Array[]>()(gpu.sort([bytes, bytes], { descending: true })), 'Array Uint8Array');
holds(is<Uint8Array>()(gpu.sort([bytes, bytes], { flat: true })), 'Uint8Array');
holds(is<Float32Array[]>()(gpu.argsort([[2, 1]])), 'Array Float32Array');
holds(is<Uint8Array>()(gpu.filter(bytes, [true, false])), 'Uint8Array');
holds(is<Float32Array>()(gpu.histogram([0, 1], 2, { pipeline: true }).toArray()), 'Float32Array');
holds(is<Float32Array>()(gpu.scatter([0, 1], floats, 2)), 'Float32Array');
holds(is<Uint8Array>()(gpu.sort(gpu.upload(bytes))), 'Uint8Array');

// The array that plain numbers come in depends on their values.
const sums: [Float32Array, Float64Array] = [gpu.scan([1, 2]), gpu.scan([0.1, 0.2])];
holds(sums[0], 'Float32Array');
holds(sums[1], 'Float64Array');

let total = gpu.reduce(twice(gpu.scan([1, 2], { pipeline: true })), 'sum');
total += 1;
assert.equal(total, 9);

const share = gpu.createKernel(function (a: number[], sum: number[], k: number) { return (k * a[this.thread.x]) / sum[0]; }, { output: [2] });
export const shares = gpu.createPipeline(function (a: number[], k: number) {
  const grown = gpu.repeat(is<number>()(this.constants.times), a, (it) => twice(it));
  return share(grown, gpu.reduce(grown, 'sum'), k);
}, { constants: { times: 2 } });
void shares(Float32Array.of(1, 3), 4).then((it) => assert.equal(it[1], 3));

compiles(() => {
  // @ts-expect-error An argument is missing.
  void shares([1, 3]);
  // @ts-expect-error A number is no array.
  void shares.setConstants({ times: 1 })(1, 4);
  // @ts-expect-error The texture has two dimensions.
  twice(gpu.upload([[1, 2]]));
  // @ts-expect-error There is no such option.
  gpu.sort(bytes, { backwards: true });
});
