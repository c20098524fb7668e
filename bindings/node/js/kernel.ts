// A kernel: a function that runs its source over the output.

import { addon } from './addon';
import { bind, CALL, methodsOf } from './callable';
import { defaultCanvas, fitCanvas, forgetFrames, reportFrames, show } from './canvas';
import { called, Compiled, type Engine, mappedNames } from './compiled';
import { Dev } from './dev/dev';
import { Device } from './device';
import { refusal } from './error';
import { noteResult } from './exported';
import { madeFrom, textOf } from './functions';
import type { GPU } from './gpu';
import { fromJSON, type IKernelJSON, toJSON, toSource } from './json';
import { IS_WEB, probe } from './link';
import type { AnyFunction, Loose } from './loose';
import { deviceOf } from './place';
import { inferTypes, texels } from './reported';
import { allocate, type Fetched, isFetched, outlineOf, release, type Result, shaped, take, whenRead } from './result';
import { flipped } from './rows';
import { Settings } from './settings';
import { checkTarget, store } from './target';
import { texture } from './texture';
import { tracing } from './trace';
import type { IKernelFeatures, IKernelSettings, KernelOutput, KernelVariable, OutputDimensions, TypedArray } from './types';

/** percell makes up for what a device lacks, so all of them have everything. */
const FEATURES: IKernelFeatures = Object.freeze({
  kernelMap: true,
  isFloatRead: true,
  isTextureFloat: true,
  isDrawBuffers: true,
  isIntegerDivisionAccurate: true,
  isSpeedTacticSupported: true,
  channelCount: 4,
  // The side of the largest square that an output can be; a long array takes several textures.
  maxTextureSize: 2 ** 15,
});

// The interface adds only what `Callable` makes true of every instance.
export interface Kernel<Output = Loose, Values extends Loose[] = Loose[]> {
  (...values: Values): Output;
}

// eslint-disable-next-line @typescript-eslint/no-unsafe-declaration-merging, @typescript-eslint/no-unused-vars
export class Kernel<Output = Loose, Values extends Loose[] = Loose[]> extends Settings {
  static readonly mode: string = 'cpu';
  /** @internal */
  static readonly backend: string = 'simd';
  static readonly features: IKernelFeatures = FEATURES;

  static get isSupported(): boolean {
    return probe(this.backend) ?? Device.find(this.backend) instanceof Device;
  }

  static getFeatures(): IKernelFeatures {
    return this.features;
  }

  /** The features are known without it. */
  static setupFeatureChecks(): void {}

  /** `null` if it was made with `new`. */
  readonly gpu: GPU | null;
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
  /** What `run` gave, if that was the last call. */
  #ran?: { output: Output };

  /** Prefer `gpu.createKernel`. Made alone, it runs on the backend of its class. */
  constructor(given: AnyFunction | string | IKernelJSON, settings?: IKernelSettings | null) {
    super();
    const { source, settings: stored, origin } = typeof given === 'object' ? fromJSON(given) : { source: given, settings: {}, origin: undefined };
    if (typeof source !== 'function' && typeof source !== 'string') throw refusal('Argument', 'a kernel needs a function, its source, or a value from `toJSON`');
    const gpu: GPU | null = (this.gpu = settings?.gpu ?? null);
    const device = gpu ? gpu.device : Device.open(new.target.backend);
    const home = (): Device => deviceOf(this as Kernel, gpu?.device ?? (device as Device));
    this.source = textOf(source);
    madeFrom(this, origin ?? source);
    this.argumentNames = addon.parameterNames(this.source);
    this.engine = device ? new Compiled(this as Kernel, home, gpu?.isAuto ?? false) : new Dev(this as Kernel);
    if (gpu) this.mergeSettings({ functions: gpu.functions, nativeFunctions: gpu.nativeFunctions, injectedNative: gpu.injectedNative });
    this.mergeSettings({ ...stored, ...settings });
    this.context ??= gpu?.context ?? null;
    this.canvas ??= gpu?.canvas ?? this.context?.canvas ?? defaultCanvas();
    this.asyncMode ||= Boolean(gpu?.isAsync || device?.isAsync);
    bind(this, METHODS);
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

  /** @internal Whether GPU.js would have run it on a GPU, whatever runs it here. */
  get standsForGpu(): boolean {
    return !this.engine.isHost || (this.gpu?.isAuto ?? false);
  }

  /** Compiles it for these arguments, without running it. */
  build(...values: KernelVariable[]): void {
    this.#noteBuilt(values, this.engine.build(values));
    fitCanvas(this as Kernel);
  }

  override setOutput(output: OutputDimensions | null): this {
    super.setOutput(output);
    if (this.built) fitCanvas(this as Kernel);
    return this;
  }

  /** The code that its backend runs for these arguments, such as a shader, or `null` if it has no text. Its form may change. */
  code(...values: KernelVariable[]): string | null {
    return this.engine.code(values);
  }

  /** @internal */
  [CALL](values: KernelVariable[]): Output {
    if (tracing()) return tracing()?.call(this as Kernel, values) as Output;
    if (this.asyncMode) return this.exec(...values) as Output;
    const call = this.#begin();
    return this.#deliver(this.engine.run(values, this.#keeps()), values, this.#wantsTextures(), call);
  }

  /** Calls it, and keeps the result for `renderOutput` and `renderRawOutput`. */
  run(...values: KernelVariable[]): Output {
    return (this.#ran = { output: this[CALL](values) }).output;
  }

  /** Runs it off the event loop. The arguments are copied first, so they may change meanwhile. */
  async exec(...values: KernelVariable[]): Promise<Output> {
    const [call, wantsTextures] = [this.#begin(), this.#wantsTextures()];
    // A browser's GPU shows a picture without reading it.
    const results = this.engine.start(values, wantsTextures || (IS_WEB && this.graphical && !this.subKernels && !this.engine.isHost));
    const delivered = results.then((it) => this.#deliver(it, values, wantsTextures, call));
    this.#drawing = this.graphical ? delivered : undefined;
    return delivered;
  }

  /**
   * Fills a typed array with the result, flat, and returns it; in `asyncMode`, a promise of it. Numbers are converted as
   * storing into it converts. It may also be an argument. After an error its contents are unspecified.
   */
  runInto<Target extends TypedArray>(target: Target, ...values: KernelVariable[]): Target {
    checkTarget(target);
    if (this.subKernels || tracing()) throw refusal('Unsupported', '`runInto` fills one array at once, so it serves neither a kernel map nor a pipeline');
    this.#begin();
    const deliver = ([result]: Result[]): Target => {
      if (!this.built) this.#noteBuilt(values, outlineOf(result).components);
      return store(take(result), target);
    };
    return this.asyncMode ? (this.engine.start(values, false).then(deliver) as Loose) : deliver(this.engine.run(values, false, target));
  }

  /** What `run` gave. */
  renderOutput(): Output {
    if (!this.#ran) throw refusal('Output', 'the kernel keeps a result only if its last call was through `run`');
    return this.#ran.output;
  }

  /** What `run` gave, as texels: four floats for each cell, or its bytes in `unsigned` precision. */
  renderRawOutput(): Float32Array | Uint8Array {
    if (!this.standsForGpu || this.asyncMode) throw refusal('Unsupported', 'only a synchronous kernel in a GPU mode has raw output');
    const output: Loose = this.renderOutput();
    return this.graphical ? new Uint8Array(this.#pixels(true).buffer) : texels(this as Kernel, this.subKernels ? output.result : output);
  }

  /** The last picture's RGBA bytes, top row first unless `flip`. In `asyncMode` it is a promise of them. */
  getPixels(flip = false): Uint8ClampedArray {
    return this.asyncMode ? (Promise.resolve(this.#drawing).then(() => this.#pixels(flip)) as Loose) : this.#pixels(flip);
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
    [this.#picture, this.#ran, this.built] = [undefined, undefined, false];
    this.gpu?.made.kernels.delete(this as Kernel);
  }

  #begin(): number {
    if (this.graphical && this.output && this.output.length !== 2) {
      throw refusal('Output', `a graphical kernel needs a width and a height, and its output is [${this.output.join(', ')}]`);
    }
    reportFrames(this as Kernel);
    this.#ran = undefined;
    return ++this.#calls.begun;
  }

  #noteBuilt(values: unknown[], components: number): void {
    this.argumentNames = this.engine.parameterNames ?? this.argumentNames;
    inferTypes(this as Kernel, values, components);
    this.built = true;
  }

  #pixels(flip: boolean): Uint8ClampedArray {
    const picture = this.#picture ?? this.#blank();
    if (!picture) throw refusal('Output', 'the kernel has drawn nothing: make it `graphical`, and draw with `this.color`');
    const arranged = ({ values, shape }: Fetched): Uint8ClampedArray => (flip ? flipped(values, shape[1]) : (values as Uint8ClampedArray));
    if (isFetched(picture)) return arranged({ ...picture, values: picture.values.slice() });
    try {
      // Only a kernel in `asyncMode` gets a promise here.
      return whenRead(picture, arranged) as Uint8ClampedArray;
    } catch (fault) {
      // The next call must not report it again.
      forgetFrames(this as Kernel);
      throw fault;
    }
  }

  #blank(): Fetched | undefined {
    if (!this.graphical || this.output?.length !== 2) return undefined;
    return allocate({ shape: [this.output[1], this.output[0], 4], components: 4, isPicture: true, resultType: 'u8' });
  }

  #wantsTextures(): boolean {
    return this.pipeline || (this.combining > 0 && !this.engine.isHost);
  }

  #keeps(): boolean {
    return this.graphical || this.#wantsTextures();
  }

  #deliver(results: Result[], values: unknown[], wantsTextures: boolean, call: number): Output {
    if (!this.built) this.#noteBuilt(values, outlineOf(results[0]).components);
    const shape = (result: Result, at: number): KernelOutput => {
      const { isPicture } = outlineOf(result);
      if (isPicture && call > this.#calls.drawn) {
        release(this.#picture);
        [this.#picture, this.#calls.drawn] = [isFetched(result) ? result : result.share(), call];
        show(this as Kernel, this.#picture);
      }
      if (wantsTextures) {
        const kept = texture(result, this as Kernel, this.engine.isHost);
        noteResult(kept, at);
        return kept;
      }
      return isPicture || (this.graphical && at === 0) ? release(result) : (shaped(take(result), this.flat) as KernelOutput);
    };
    return (this.subKernels ? this.mapped(results.map(shape)) : shape(results[0], 0)) as Output;
  }

  /** @internal A kernel map's object, from its result and its distinct sub-kernels'. */
  mapped<T>([result, ...others]: T[]): Record<string, T> {
    const names = mappedNames(this as Kernel);
    return { result, ...Object.fromEntries(called(this as Kernel, this.subKernels ?? []).map((it) => [it.property, others[names.indexOf(it.name)]])) };
  }
}

const METHODS = methodsOf(Settings, Kernel);
