// A kernel: a function that runs its source over the output.

import { Compiled, type Engine, mappedNames } from './compiled';
import { Dev } from './dev';
import { refusal } from './error';
import type { GPU } from './gpu';
import { type IKernelJSON, toJSON, toSource } from './json';
import { type Fetched, isFetched, read, release, type Result, take } from './result';
import { flipped, nest } from './rows';
import { Settings } from './settings';
import { texture } from './texture';
import { tracing } from './trace';
import type { AnyFunction, IKernelSettings, KernelOutput, KernelVariable } from './types';

// The interface adds only what `Callable` makes true of every instance.
export interface Kernel<Output = KernelOutput> {
  (...values: KernelVariable[]): Output;
}

// eslint-disable-next-line @typescript-eslint/no-unsafe-declaration-merging
export class Kernel<Output = KernelOutput> extends Settings {
  readonly gpu: GPU;
  readonly source: string;
  /** Whether it has been compiled for some call. */
  built = false;
  /** @internal */
  readonly engine: Engine;
  /** @internal How many `combineKernels` functions are running that want its results kept. */
  combining = 0;
  #picture?: Result;
  #drawing?: Promise<unknown>;

  /** Use `gpu.createKernel`. */
  constructor(gpu: GPU, source: AnyFunction | string, settings: IKernelSettings) {
    super();
    this.gpu = gpu;
    this.source = source.toString();
    this.engine = gpu.device ? new Compiled(this as Kernel, gpu.device, gpu.isAuto) : new Dev(this as Kernel, typeof source === 'string' ? undefined : source);
    this.merge({ functions: gpu.functions, nativeFunctions: gpu.nativeFunctions, injectedNative: gpu.injectedNative, canvas: gpu.canvas, context: gpu.context });
    this.merge(settings);
    this.asyncMode ||= gpu.isAsync;
  }

  /** Itself. In GPU.js this is the object behind the function. */
  get kernel(): this {
    return this;
  }

  /** The backend that ran its last call, such as `simd` or `gles3`. */
  get backend(): string | null {
    return this.engine.backend;
  }

  /** Why a call last moved from the GPU to the CPU, if one did. */
  get fallbackReason(): string | null {
    return this.engine.fallbackReason;
  }

  /** Compiles it for these arguments, without running it. */
  build(...values: KernelVariable[]): void {
    this.engine.build(values);
    this.built = true;
  }

  /** The same as calling it. */
  run(...values: KernelVariable[]): Output {
    if (tracing()) return tracing()?.call(this as Kernel, values) as Output;
    if (this.asyncMode) return this.exec(...values) as Output;
    return this.#deliver(this.engine.run(values, this.#keeps()), this.#wantsTextures());
  }

  /** Runs it off the event loop. The arguments are copied first, so they may change meanwhile. */
  async exec(...values: KernelVariable[]): Promise<Output> {
    const wantsTextures = this.#wantsTextures();
    const results = this.engine.start(values, wantsTextures);
    const delivered = results.then((it) => this.#deliver(it, wantsTextures));
    this.#drawing = this.graphical ? delivered : undefined;
    return delivered;
  }

  /** The last picture's RGBA bytes, top row first unless `flip`. In `asyncMode` it is a promise of them. */
  getPixels(flip = false): Uint8ClampedArray {
    const pixels = (): Uint8ClampedArray => {
      const picture = this.#picture;
      if (!picture) throw refusal('Output', 'the kernel has drawn nothing yet: call it first, and draw with `this.color`');
      const { values, shape }: Fetched = isFetched(picture) ? { ...picture, values: picture.values.slice() } : read(picture);
      return flip ? flipped(values, shape[1]) : (values as Uint8ClampedArray);
    };
    return this.asyncMode ? (Promise.resolve(this.#drawing).then(pixels) as unknown as Uint8ClampedArray) : pixels();
  }

  toJSON(): IKernelJSON {
    return toJSON(this as Kernel);
  }

  /** Source for a function that rebuilds it. Any arguments are ignored. */
  override toString(...values: KernelVariable[]): string;
  override toString(): string {
    return toSource(this as Kernel);
  }

  /** Frees what it holds. Calling it again compiles it again. */
  destroy(): void {
    this.engine.release();
    release(this.#picture);
    this.#picture = undefined;
    this.built = false;
    const at = this.gpu.kernels.indexOf(this as Kernel);
    if (at >= 0) this.gpu.kernels.splice(at, 1);
  }

  #wantsTextures(): boolean {
    return this.pipeline || (this.combining > 0 && !this.engine.isHost);
  }

  #keeps(): boolean {
    return this.graphical || this.#wantsTextures();
  }

  #deliver(results: Result[], wantsTextures: boolean): Output {
    this.built = true;
    const shape = (result: Result): KernelOutput => {
      const isPicture = (isFetched(result) ? result : result.layout()).isPicture;
      if (isPicture) {
        release(this.#picture);
        this.#picture = isFetched(result) || !wantsTextures ? result : result.share();
      }
      if (wantsTextures) return texture(result, this as Kernel, this.engine.isHost);
      return isPicture ? undefined : (nest(take(result)) as KernelOutput);
    };
    if (!this.subKernels) return shape(results[0]) as Output;
    return this.mapped(results.map(shape)) as Output;
  }

  /** @internal A kernel map's object, from its result and its distinct sub-kernels'. */
  mapped<T>([result, ...others]: T[]): Record<string, T> {
    const names = mappedNames(this as Kernel);
    return { result, ...Object.fromEntries((this.subKernels ?? []).map((it) => [it.property, others[names.indexOf(it.name)]])) };
  }
}
