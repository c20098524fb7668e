// What a kernel's parameters and constants accept.

import assert from 'node:assert/strict';

import { GPU, type IKernelFunctionThis, input, type Pixel, type Texture } from 'percell';

import { compiles, is } from './expect';

const gpu = new GPU({ mode: 'cpu' });
const line = gpu.createKernel(function () { return 1; }, { output: [2], pipeline: true });
const grid = gpu.createKernel(function () { return 1; }, { output: [2, 2], pipeline: true });
const flatGrid = gpu.createKernel(function () { return 1; }, { output: [2, 2], pipeline: true, flat: true });
const points = gpu.createKernel(function () { return [1, 1]; }, { output: [2], pipeline: true });

const scale = gpu.createKernel(function (a: number[], k: number) { return a[this.thread.x] * k; }, { output: [2] });
assert.equal(scale(scale([1, 1], 1), 3)[0], 3);
for (const a of [[1, 1], [1, 1] as const, [true, true], Uint8Array.of(1, 1), input([1, 1], [2]), line(), line() as Texture, gpu.upload([1, 1])]) {
  assert.equal(scale(a, 3)[0], 3);
}

const corner = gpu.createKernel(function (a: number[][]) { return a[0][0]; }, { output: [1] });
for (const a of [[[1]], [[1]] as const, [Float32Array.of(1)], input([1, 1, 1, 1], [2, 2]), grid(), flatGrid(), points(), [line(), line()], grid().toArray()]) {
  assert.equal(corner(a)[0], 1);
}

const picture = { width: 1, height: 1, data: Uint8ClampedArray.of(255, 0, 0, 255) };
const painted = gpu.createKernel(function () { this.color(1, 0, 0); }, { output: [1, 1], graphical: true, pipeline: true })();
const byName = gpu.createKernel(function (image: Pixel[][]) { return image[0][0].r; }, { output: [1] });
const byIndex = gpu.createKernel(function (image: [number, number, number, number][][]) { return image[0][0][0]; }, { output: [1] });
for (const image of [picture, painted, [[[1, 0, 0, 1]]]]) assert.deepEqual([byName(image)[0], byIndex(image)[0]], [1, 1]);

const untyped = gpu.createKernel(function (a, k) { return a[0] * k; }, { output: [1] });
const optional = gpu.createKernel(function (a: Float32Array, k = 2) { return a[0] * k; }, { output: [1] });
assert.deepEqual([untyped([1], 2)[0], optional([1])[0], optional(line(), 2)[0]], [2, 2, 2]);

compiles(() => {
  // @ts-expect-error An argument is missing.
  scale([1, 2]);
  // @ts-expect-error An argument is missing, though it has no type.
  untyped([1]);
  // @ts-expect-error An argument is missing.
  void scale.exec([1, 2]);
  // @ts-expect-error An argument is missing.
  scale.run([1, 2]);
  // @ts-expect-error An argument is missing.
  scale.runInto(new Float32Array(2), [1, 2]);
  // @ts-expect-error An argument is missing, after setters too.
  scale.setOutput([3]).setDebug(false)([1, 2]);
  // @ts-expect-error There is one too many.
  scale([1, 2], 3, 4);
  // @ts-expect-error A number is no array.
  scale(1, 2);
  // @ts-expect-error A string is no array.
  scale('1', 2);
  // @ts-expect-error An array is no number.
  scale([1, 2], [3]);
  // @ts-expect-error It has two dimensions.
  scale([[1, 2]], 3);
  // @ts-expect-error The texture has two dimensions.
  scale(grid(), 3);
  // @ts-expect-error A kernel sees a flat texture's dimensions.
  scale(flatGrid(), 3);
  // @ts-expect-error It has one dimension.
  corner([1, 2]);
  // @ts-expect-error The texture has one dimension.
  corner(line());
  // @ts-expect-error The result has one dimension.
  corner(scale([1, 2], 3));
  // @ts-expect-error A picture has three.
  corner(picture);
});

// Constants.
export const weighed = gpu.createKernel(function () {
  let sum = this.constants.bias;
  if (this.constants.isOn) sum += this.constants.weights[0] * this.constants.table[0][0] * this.constants.wrapped[0][0];
  return sum;
}, { output: [1], constants: { bias: 1, isOn: true, weights: [2, 3], table: grid(), wrapped: input([1, 1, 1, 1], [2, 2]) } });
assert.equal(weighed()[0], 3);
assert.equal(weighed.setConstants({ bias: 2, isOn: true, weights: Float32Array.of(4, 5) })()[0], 6);

interface Limits { range: [number, number] }
const declared = gpu.createKernel(function (this: IKernelFunctionThis<Limits>, k) { return this.constants.range[1] * k; }).setOutput([1]);
assert.equal(is<number>()(declared.setConstants({ range: [1, 2] })(2)[0]), 4);

compiles(() => {
  gpu.createKernel(function () {
    is<number>()(this.constants.n);
    is<number[]>()(this.constants.list);
    is<Float32Array[]>()(this.constants.table);
    is<number>()(this.constants.size.width);
    // @ts-expect-error There is no such constant.
    return this.constants.m;
  }, { constants: { n: 1, list: [1], table: grid(), size: { width: 1, height: 1 } }, functions: [function one() { return 1; }] });
  // @ts-expect-error A constant keeps its type.
  weighed.setConstants({ bias: [1] });
  // @ts-expect-error A constant has the declared type.
  declared.setConstants({ range: 1 });
  // @ts-expect-error A setting has its type.
  gpu.createKernel(function () { return 1; }, { output: 3 });
});
