// A result's type follows the function and the settings, and is what the call gives.

import assert from 'node:assert/strict';

import { GPU, type IKernelFunctionThis, type IKernelSettings, Texture } from 'percell';

import { compiles, holds, is } from './expect';

// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Untyped = any;

const gpu = new GPU({ mode: 'cpu' });
function index(this: IKernelFunctionThis) { return this.thread.x; }

// Ranks.
holds(is<Float32Array>()(gpu.createKernel(index, { output: [2] })()), 'Float32Array');
holds(is<Float32Array[]>()(gpu.createKernel(index, { output: [2, 2] })()), 'Array Float32Array');
holds(is<Float32Array[][]>()(gpu.createKernel(index).setOutput([2, 2, 2])()), 'Array Array Float32Array');
holds(is<Float32Array>()(gpu.createKernel(index, { output: { x: 2 } })()), 'Float32Array');
holds(is<Float32Array[]>()(gpu.createKernel(index).setOutput({ x: 2, y: 2 })()), 'Array Float32Array');
holds(is<Float32Array[][]>()(gpu.createKernel(index, { output: { x: 2, y: 1, z: 1 } })()), 'Array Array Float32Array');
holds(is<Float32Array>()(gpu.createKernel(index, { output: [2, 2] }).setDebug(false).setOutput([2]).setChecked(true)()), 'Float32Array');
holds(is<Float32Array[]>()(gpu.createKernel<typeof index>(index).setDimensions([2, 2] as const)()), 'Array Float32Array');

export const row = gpu.createKernel(function (a: number[]) { return a[this.thread.x] * 2; }, { output: [2] });
is<number>()(row([1, 2])[0]);
assert.equal(is<number>()(row([1, 2]).reduce((sum, it) => sum + it, 0)), 6);
is<number[]>()([...row([1, 2])]);
is<number[]>()(Array.from(row([1, 2])));
compiles(() => {
  // @ts-expect-error It has one dimension.
  console.log(row([1, 2])[0][0]);
  // @ts-expect-error It is no texture.
  row([1, 2]).toArray();
  // @ts-expect-error Only a cast makes it a plain array.
  const plain: number[] = row([1, 2]);
  // @ts-expect-error Only a cast makes it a texture.
  const texture: Texture = row([1, 2]);
  return [plain, texture];
});

// Cells.
holds(is<Float32Array>()(gpu.createKernel(function () { return this.thread.x > 0; }, { output: [2] })()), 'Float32Array');
holds(is<Float32Array>()(gpu.createKernel(function () { if (this.thread.x) return 1; }, { output: [2] })()), 'Float32Array');
export const vectors = gpu.createKernel(function () { return [this.thread.x, 1]; }, { output: [2, 2] });
holds(is<Float32Array[][]>()(vectors()), 'Array Array Float32Array');

// Containers.
holds(is<Float32Array>()(gpu.createKernel(index, { output: [2, 2], flat: true })()), 'Float32Array');
holds(is<Float32Array>()(vectors.setFlat(true)()), 'Float32Array');
holds(is<Uint8Array[]>()(gpu.createKernel(index, { output: [2, 2], resultType: Uint8Array })()), 'Array Uint8Array');
holds(is<Int32Array>()(gpu.createKernel(index).setResultType(Int32Array).setOutput([2])()), 'Int32Array');
holds(is<Float64Array>()(gpu.createKernel(index, { output: [2], precision: 'double' })()), 'Float64Array');
holds(is<Float64Array>()(gpu.createKernel(index, { output: [2] }).setPrecision('double')()), 'Float64Array');
holds(is<Int16Array>()(row.runInto(new Int16Array(2), [1, 2]) as Int16Array), 'Int16Array');

// Textures.
export const kept = gpu.createKernel(index, { output: [2, 2], pipeline: true });
assert.ok(kept() instanceof Texture);
holds(is<Float32Array[]>()(kept().toArray()), 'Array Float32Array');
holds(is<Float32Array[]>()(kept().clone().toArray()), 'Array Float32Array');
holds(is<Float32Array>()(gpu.createKernel(index).setOutput([2, 2]).setPipeline(true).setFlat(true)().toArray()), 'Float32Array');
holds(is<Float32Array>()(gpu.createKernel(index, { output: [2], pipeline: true }).setPipeline(false)()), 'Float32Array');

// Pictures.
export const paint = gpu.createKernel(function () { this.color(1, 0, 0); }, { output: [2, 2], graphical: true });
assert.equal(is<void>()(paint()), undefined);
holds(is<Uint8ClampedArray>()(paint.getPixels()), 'Uint8ClampedArray');
holds(is<Uint8ClampedArray>()(paint.setPipeline(true)().toArray()), 'Uint8ClampedArray');

// Kernel maps.
function pair(x: number) { return [x, x]; }
function half(x: number) { return x / 2; }
export const named = gpu.createKernelMap({ pair, half }, function (k: number) { return pair(k)[0] + half(k); }, { output: [2] });
holds(is<Float32Array>()(named(1).result), 'Float32Array');
holds(is<Float32Array[]>()(named(1).pair), 'Array Float32Array');
export const listed = gpu.createKernelMap([pair, half], function (k: number) { return pair(k)[0] + half(k); }).setOutput([2]).setPipeline(true);
holds(is<Float32Array[]>()(listed(1)[0].toArray()), 'Array Float32Array');
holds(is<Float32Array>()(listed(1)[1].toArray()), 'Float32Array');
const inline = gpu.createKernelMap({ twice: function twice(x) { return 2 * x; } }, function (k) { return k + this.constants.n; }, { output: [2], constants: { n: 1 } });
compiles(() => {
  is<Float32Array>()(inline(1).twice);
  // @ts-expect-error There is no such sub-kernel.
  console.log(named(1).third);
  // @ts-expect-error The argument is missing.
  named();
});

// What the types don't tell is untyped, so that it can be used.
const [size, flag, settings] = [[2] as number[], Boolean(0), { output: [2] } as IKernelSettings];
is<Untyped>()(gpu.createKernel(function (a: number[]) { return a[this.thread.x]; })([1]));
is<Untyped>()(gpu.createKernel(index, { output: size })());
is<Untyped>()(gpu.createKernel(index, { output: [2], pipeline: flag })());
is<Untyped>()(gpu.createKernel(index, settings)());
is<Untyped>()(gpu.createKernel(index, settings as Untyped)());
is<Untyped>()(gpu.createKernel<typeof index>(index, { output: [2] })());
is<Untyped>()(gpu.createKernel(function (a) { return a[this.thread.x]; }, { output: [1] })([1]));
is<Untyped>()(gpu.createKernel('function () { return 1; }', { output: [1] })());
is<Float32Array>()(gpu.createKernel(index, { output: size, flat: true })());
is<Untyped>()(gpu.createKernel(index, { output: size, pipeline: true })().toArray());

// Functions among the settings don't hide the rest.
is<Float32Array[]>()(gpu.createKernel(function () { return this.constants.n; }, { output: [1, 1], constants: { n: 1 }, functions: [function one() { return 1; }] })());

async function promises(): Promise<void> {
  holds(is<Float32Array>()(await row.exec([1, 2])), 'Float32Array');
  const later = gpu.createKernel(index, { output: [2, 2], asyncMode: true });
  assert.ok(later() instanceof Promise);
  holds(is<Float32Array[]>()(await later().then((it) => it)), 'Array Float32Array');
  holds(await later.exec().then((it) => is<Float32Array[]>()(it)), 'Array Float32Array');
  holds(await later.runInto(new Int8Array(4)).then((it) => it), 'Int8Array');
  holds(await paint.setPipeline(false).setAsyncMode(true).getPixels().then((it) => it), 'Uint8ClampedArray');
  holds(is<Float32Array>()((await named.setAsyncMode(true)(1)).half), 'Float32Array');
  // @ts-expect-error It must be awaited.
  compiles(() => later()[0][0]);
}
void promises();
