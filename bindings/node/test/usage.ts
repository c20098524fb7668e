// The ways of typing a kernel that GPU.js documents. package.test.js compiles and runs this.

import { GPU, type IKernelFunctionThis, type IKernelRunShortcut, input, Texture } from 'gpu.js';

const gpu: GPU = new GPU();

const dot: IKernelRunShortcut = gpu.createKernel(function (a: number[][], b: number[]) {
  return a[this.thread.y][0] * b[0] + a[this.thread.y][1] * b[1];
}).setOutput([1, 1]);
const product = dot(input([1, 2], [2, 1]), [3, 4]) as number[][];

interface Limits {
  range: [number, number];
}

function width(this: { constants: Limits } & IKernelFunctionThis): number {
  return this.constants.range[1] - this.constants.range[0];
}
const widths = gpu.createKernel<typeof width>(width).setOutput([1, 1, 1]).setConstants<Limits>({ range: [2, 5] })() as number[][][];

function corner(): [number, number] {
  return [1, 2];
}
function root(this: IKernelFunctionThis): [number, number] {
  return corner();
}
const map = gpu.createKernelMap<typeof root>({ corner }, root).setOutput([1]).setPipeline(true);
const corners = (map().corner as Texture).toArray() as [number, number][];

const untyped = gpu.createKernel(function (k) { return k * this.constants.gain; }, { output: { x: 1 }, constants: { gain: 3 } });

console.log(product[0][0], widths[0][0][0], corners[0][0], (untyped(2) as Float32Array)[0]);
