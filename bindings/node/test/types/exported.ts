// With `declaration`, whatever a program exports must have a type that it can name.

import { GPU, type IKernelFunctionThis, type IKernelSettings, type Pixel } from 'percell';

export function everything(gpu: GPU) {
  const kernel = gpu.createKernel(function (a: number[], b: number[][], c: Pixel[][], d: { at: number[] }[]) {
    return { sum: a[0] + b[0][0] + c[0][0].r + this.constants.n, inner: d[0] };
  }, { output: [1], constants: { n: 1, table: gpu.upload([[1]]) } });
  const call = (...values: Parameters<typeof kernel>) => [kernel(...values), kernel.setFlat(true)(...values), kernel.setPipeline(true).exec(...values)] as const;
  const map = gpu.createKernelMap({ one: () => 1 }, () => [1, 2], { output: [1] });
  const drawn = gpu.createKernel(function () { this.color(1, 1, 1); }, { output: [1, 1], graphical: true });
  const results = [map(), map.setPipeline(true)(), drawn(), drawn.setPipeline(true)(), gpu.reduce([1], 'sum'), gpu.sort([[1]], { pipeline: true })] as const;
  return { kernel, call, map, results, pipeline: gpu.createPipeline((a: number[]) => gpu.scan(a)) };
}

export function wrapped<Values extends unknown[], Cell>(gpu: GPU, source: (this: IKernelFunctionThis, ...values: Values) => Cell) {
  return gpu.createKernel(source, { output: [1] });
}

export function configured<Settings extends IKernelSettings>(gpu: GPU, settings: Settings) {
  return gpu.createKernel(() => 1, settings);
}
