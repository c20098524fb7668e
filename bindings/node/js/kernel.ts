// A kernel: a function that runs its source over the output.

import { Compiled, type Engine, mappedNames } from './compiled';
import { Dev } from './dev';
import { refusal } from './error';
import type { GPU } from './gpu';
import { type IKernelJSON, toJSON, toSource } from './json';
import { allocate, type Fetched, isFetched, read, release, type Result, take } from './result';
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
  /** How many calls have begun, and which of them drew the picture. */
  #calls = { begun: 0, drawn: 0 };

  /** Use `gpu.createKernel`. */
  constructor(gpu: GPU, source: AnyFunction | string, settings: IKernelSettings) {
    super();
    this.gpu = gpu;
    this.source = source.toString();
    this.engine = gpu.device ? new Compiled(this as Kernel, gpu.device, gpu.isAuto) : new Dev(this as Kernel, typeof source === 'string' ? undefined : source);
    this.merge({ functions: gpu.functions, nativeFunctions: gpu.nativeFunctions, injectedNative: gpu.injectedNative, canvas: gpu.canvas, context: gpu.context });
    this.merge(settings);
    this.asyncMode ||= gpu.isAsync;
    this.exec = this.exec.bind(this);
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
    const call = this.#begin();
    return this.#deliver(this.engine.run(values, this.#keeps()), this.#wantsTextures(), call);
  }

  /** Runs it off the event loop. The arguments are copied first, so they may change meanwhile. */
  async exec(...values: KernelVariable[]): Promise<Output> {
    const [call, wantsTextures] = [this.#begin(), this.#wantsTextures()];
    const results = this.engine.start(values, wantsTextures);
    const delivered = results.then((it) => this.#deliver(it, wantsTextures, call));
    this.#drawing = this.graphical ? delivered : undefined;
    return delivered;
  }

  /** The last picture's RGBA bytes, top row first unless `flip`. In `asyncMode` it is a promise of them. */
  getPixels(flip = false): Uint8ClampedArray {
    const pixels = (): Uint8ClampedArray => {
      const picture = this.#picture ?? this.#blank();
      if (!picture) throw refusal('Output', 'the kernel has drawn nothing: make it `graphical`, and draw with `this.color`');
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
  destroy(removeCanvasReferences?: boolean): void;
  destroy(): void {
    this.engine.release();
    release(this.#picture);
    this.#picture = undefined;
    this.built = false;
    const at = this.gpu.kernels.indexOf(this as Kernel);
    if (at >= 0) this.gpu.kernels.splice(at, 1);
  }

  #begin(): number {
    if (this.graphical && this.output && this.output.length !== 2) {
      throw refusal('Output', `a graphical kernel needs a width and a height, and its output is [${this.output.join(', ')}]`);
    }
    return ++this.#calls.begun;
  }

  #blank(): Fetched | undefined {
    if (!this.graphical || this.output?.length !== 2) return undefined;
    return allocate({ shape: [this.output[1], this.output[0], 4], components: 4, isPicture: true, isDouble: false });
  }

  #wantsTextures(): boolean {
    return this.pipeline || (this.combining > 0 && !this.engine.isHost);
  }

  #keeps(): boolean {
    return this.graphical || this.#wantsTextures();
  }

  #deliver(results: Result[], wantsTextures: boolean, call: number): Output {
    this.built = true;
    const shape = (result: Result, at: number): KernelOutput => {
      const isPicture = (isFetched(result) ? result : result.layout()).isPicture;
      if (isPicture && call > this.#calls.drawn) {
        release(this.#picture);
        [this.#picture, this.#calls.drawn] = [isFetched(result) ? result : result.share(), call];
      }
      if (wantsTextures) return texture(result, this as Kernel, this.engine.isHost);
      return isPicture || (this.graphical && at === 0) ? release(result) : (nest(take(result)) as KernelOutput);
    };
    return (this.subKernels ? this.mapped(results.map(shape)) : shape(results[0], 0)) as Output;
  }

  /** @internal A kernel map's object, from its result and its distinct sub-kernels'. */
  mapped<T>([result, ...others]: T[]): Record<string, T> {
    const names = mappedNames(this as Kernel);
    return { result, ...Object.fromEntries((this.subKernels ?? []).map((it) => [it.property, others[names.indexOf(it.name)]])) };
  }
}
