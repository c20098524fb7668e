// Programs that were written when a result had to be cast. They are only compiled.

import { CPUKernel, GPU, input, Texture } from 'percell';
import type * as P from 'percell';

import { compiles } from './expect';

const gpu = new GPU({ mode: 'cpu' });

compiles(() => {
  const row = gpu.createKernel(function (a: number[]) { return a[this.thread.x]; }, { output: [2] });
  const grid = gpu.createKernel(function () { return [1, 2]; }).setOutput([2, 2]);
  const kept = row.setPipeline(true);
  const drawn = gpu.createKernel(function () { this.color(1, 1, 1); }).setOutput([1, 1]).setGraphical(true);
  const later = gpu.createKernel(function () { return 1; }, { output: [1], asyncMode: true });
  const map = gpu.createKernelMap({ one() { return 1; } }, function (a: number[]) { return a[0]; }, { output: [1] });

  // A setter that was called as a statement may have made any of these true.
  const casts = [
    row([1]) as number[], row([1]) as number[][], row([1]) as Float32Array, row([1]) as Float64Array, row([1]) as Uint8Array[], row([1]) as Texture,
    grid() as number[][][], grid() as [number, number][][], grid() as Float32Array, grid() as Texture,
    kept([1]) as Texture, kept([1]) as number[], kept([1]) as Float32Array[], kept([1]).toArray() as number[], (kept([1]) as Texture).toArray() as number[][],
    drawn() as Texture, later() as Float32Array, row([1]) as Promise<number[]>, row.exec([1]) as Promise<number[]>, row.exec([1]) as Promise<Texture>,
    map([1]).one as number[], map([1]).result as Texture, map([1]) as P.IMappedKernelResult, map([1]) as { result: number[]; one: number[] },
    gpu.sort(Uint8Array.of(1)) as number[], gpu.upload([1]) as Texture, gpu.reduceRows([[1]], 'sum') as number[], gpu.reduce([1], 'sum') as number,
    row as P.IKernelRunShortcut, row as CPUKernel, row.kernel as P.Kernel,
  ];

  const kernels: P.Kernel[] = [row, grid, kept, drawn, later, map, ...gpu.kernels, new CPUKernel('a => a')];
  const shortcuts: P.IKernelRunShortcut[] = [row, grid, kept, drawn, later, map];
  const bases: P.IKernelRunShortcutBase<P.KernelOutput>[] = [row, grid, kept, drawn];
  const maps: P.IKernelMapRunShortcut<P.ISubKernelObject>[] = [map, map.setAsyncMode(true)];
  const outputs: P.KernelOutput[] = [row([1]), grid(), kept([1]), drawn(), shortcuts[0](1)];
  const mapped: P.IMappedKernelResult = map([1]);
  const promised: Promise<P.KernelOutput> = row.exec([1]);
  const pipeline: P.IPipelineRunShortcut = gpu.createPipeline((a) => row(row(a)));

  let [state, numbers] = [kept([1]), row([1])];
  state = kept(state);
  state = kept(state) as Texture;
  numbers = new Float32Array(numbers);
  if (numbers instanceof Texture) numbers.delete();
  row(shortcuts[0](state));

  const source: P.KernelFunction = function (a) { return a; };
  const settings: P.IGPUKernelSettings = { output: [1], constants: { n: 1 } };
  const loose = [
    gpu.createKernel(source, settings)(1, 2) as number[],
    gpu.createKernel(source).setOutput([1])(1) as number[],
    gpu.createKernel<[number[]]>(function (a) { return a[0]; }).setOutput([1])([1]) as number[],
    gpu.createKernel<[number[]], { n: number }>(function (a) { return a[this.constants.n]; }, settings)(input([1], [1])) as number[],
    gpu.createKernel(function () { return this.constants.n; }, settings)() as number[],
    gpu.createKernel(function () { return this.constants.n; }, { output: [1], tactic: 'speed', immutable: true }).setConstants({ n: 1 })() as number[],
    gpu.createKernel((a: number) => a, { output: [1], constants: null })(1) as number[],
    gpu.createKernel(row.toJSON())([1]) as number[],
    gpu.createKernelMap([function one() { return 1; }], 'function () { return one(); }')()[0] as number[],
    gpu.combineKernels(row, grid, (a: number[]) => row(row(a)))([1]) as number[],
  ];

  const build = (f: P.KernelFunction | string, given?: P.IKernelSettings): P.IKernelRunShortcut => gpu.createKernel(f, given);
  const wrap = <Values extends P.ThreadKernelVariable[]>(f: P.KernelFunction<Values>): P.Kernel => gpu.createKernel(f).setOutput([1]);
  for (const it of [row, kept, gpu.createKernel(() => 1, { constants: { n: 1 } })]) it.setConstants({ n: 2 }).setOutput([2]).destroy();
  row.constants.n = row.output[0];
  row.pipeline = true;
  return [casts, kernels, bases, maps, outputs, mapped, promised, pipeline, loose, build, wrap];
});
