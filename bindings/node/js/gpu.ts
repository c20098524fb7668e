// The entry point: a mode, and the functions that its kernels share.

import { backendOf, classOf, type CPUKernel, HeadlessGLKernel, MODES, WebGL2Kernel, WebGLKernel, WebGPUKernel } from './backends';
import { Device } from './device';
import { refusal } from './error';
import { madeFrom, ownName, textOf } from './functions';
import { preferredBackend } from './host';
import type { Arguments, SeenConstants } from './inferred/arguments';
import type { CellFunction, KernelOf, NoSettings, SubKernelList, TypedKernel } from './inferred/kernel';
import type { Depth, KeptRow, ListDepth, OperationOutput, OperationTexture, Reduced, SummedRow, TypedPipeline } from './inferred/operations';
import type { MappedCell } from './inferred/results';
import type { FormOf, InferredSettings } from './inferred/settings';
import { type IKernelJSON, REGISTRY_KEY } from './json';
import type { Kernel } from './kernel';
import { IS_WEB } from './link';
import { repeat, stopIf } from './loops';
import type { AnyFunction, Loose } from './loose';
import { apply, count, known } from './operations';
import { Pipeline, shortcut } from './pipeline';
import { type Place, place, type Target } from './place';
import { isTexture } from './texture';
import type * as T from './types';
import { WeakList } from './weak-list';

export class GPU {
  /** Some backend always works. */
  static readonly isGPUSupported: boolean = true;
  static readonly isKernelMapSupported: boolean = true;
  static readonly isSinglePrecisionSupported: boolean = true;
  static readonly isWebAssemblySupported: boolean = true;
  static readonly isCanvasSupported: boolean = 'HTMLCanvasElement' in globalThis;
  static readonly isOffscreenCanvasSupported: boolean = 'OffscreenCanvas' in globalThis;
  /** In a browser, every mode takes an array of images. */
  static readonly isGPUHTMLImageArraySupported: boolean = IS_WEB;

  /** Node has no WebGL. The modes `webgl` and `webgl2` work there all the same. */
  static get isWebGLSupported(): boolean {
    return IS_WEB && WebGLKernel.isSupported;
  }

  static get isWebGL2Supported(): boolean {
    return IS_WEB && WebGL2Kernel.isSupported;
  }

  static get isHeadlessGLSupported(): boolean {
    return HeadlessGLKernel.isSupported;
  }

  static get isWebGPUSupported(): boolean {
    return WebGPUKernel.isSupported;
  }

  static isWebGPUAvailable(): Promise<boolean> {
    return Device.isAvailable(WebGPUKernel.backend);
  }

  /** Calls are always checked. */
  static disableValidation(): void {}
  static enableValidation(): void {}

  readonly mode: string;
  functions: (AnyFunction | T.IGPUFunction | string)[] = [];
  nativeFunctions: T.IGPUNativeFunction[] = [];
  injectedNative: string | null = null;
  /** @internal */
  readonly made = { kernels: new WeakList<Kernel>(), pipelines: new WeakList<T.IPipeline>() };
  canvas: Loose;
  context: Loose;
  /** None in `dev` mode. */
  private readonly backend?: string;
  private place?: Place;
  /** Whether its first kernel may still choose its canvas and context, as in GPU.js. */
  private isMovable: boolean;

  constructor(settings?: T.IGPUSettings | null) {
    this.mode = settings?.mode || 'gpu';
    // A library such as brain.js may give its user no way to choose.
    const backend = (this.isAuto && preferredBackend()) || backendOf(this.mode);
    if (!backend && this.mode !== 'dev') throw refusal('Unavailable', `the mode "${this.mode}" is not supported: there is none of that name, and the modes are ${MODES.join(', ')}`);
    this.backend = backend;
    this.isMovable = IS_WEB && !settings?.canvas && !settings?.context;
    this.moveTo(settings ?? {});
    for (const [key, source] of Object.entries(settings?.functions ?? [])) {
      this.addFunction(source as T.GPUFunction, Array.isArray(settings?.functions) ? undefined : { name: key });
    }
    for (const it of Object.values(settings?.nativeFunctions ?? [])) this.addNativeFunction(it.name, it.source, it);
  }

  /** Those that are neither destroyed nor collected. Being listed keeps none alive. */
  get kernels(): Kernel[] {
    return this.made.kernels.members;
  }

  set kernels(kernels: Kernel[]) {
    this.made.kernels = new WeakList(kernels);
  }

  /** Likewise. */
  get pipelines(): T.IPipeline[] {
    return this.made.pipelines.members;
  }

  set pipelines(pipelines: T.IPipeline[]) {
    this.made.pipelines = new WeakList(pipelines);
  }

  /** The class of its kernels. */
  get Kernel(): typeof CPUKernel {
    return classOf(this.mode, this.device);
  }

  /** @internal None in `dev` mode. */
  get device(): Device | null {
    return this.backend ? (this.place ??= { device: Device.open(this.backend), canvas: null, context: null }).device : null;
  }

  /** What its device is, and what was decided when that opened; `null` in `dev` mode. */
  get report(): T.Report | null {
    return this.device?.report ?? null;
  }

  /** @internal */
  get isAuto(): boolean {
    return backendOf(this.mode) === 'auto';
  }

  /** @internal */
  get isAsync(): boolean {
    return this.mode === 'async' || this.mode === 'webgpu';
  }

  // The first overload needs three type arguments or none, so that GPU.js's one or two reach the later ones.
  createKernel<Values extends Loose[], Cell, Given extends T.IConstants, Settings extends InferredSettings = NoSettings, Constants = SeenConstants<Given>>(
    source: CellFunction<Values, Cell, Constants>, settings?: Settings & { constants?: Given | null }): TypedKernel<Values, Cell, Constants, FormOf<Settings>>;
  createKernel(source: string | IKernelJSON, settings?: T.IKernelSettings): Kernel;
  createKernel<Source extends AnyFunction>(source: Source): KernelOf<Source, NoSettings>;
  createKernel<Values extends Loose[] = Loose[], Constants = T.IConstantsThis>(source: T.KernelFunction<Values, Constants>, settings?: T.IKernelSettings): Kernel<Loose, Arguments<Values>>;
  createKernel<Source extends AnyFunction>(source: Source | string | IKernelJSON, settings?: T.IKernelSettings): KernelOf<Source, T.IKernelSettings>;
  createKernel(source: AnyFunction | string | IKernelJSON, settings?: T.IKernelSettings): Kernel {
    if (this.isMovable && (settings?.canvas || settings?.context)) this.moveTo(settings);
    this.isMovable = false;
    const kernel = new this.Kernel(source, { ...settings, gpu: this });
    this.canvas ??= kernel.canvas;
    this.made.kernels.add(kernel);
    return kernel;
  }

  createKernelMap<SubKernels extends SubKernelList, Values extends Loose[], Cell, Given extends T.IConstants, Settings extends InferredSettings = NoSettings, Constants = SeenConstants<Given>>(
    subKernels: SubKernels, source: CellFunction<Values, Cell, Constants>, settings?: Settings & { constants?: Given | null },
  ): TypedKernel<Values, MappedCell<Cell, SubKernels>, Constants, FormOf<Settings>>;
  createKernelMap<Values extends Loose[] = Loose[], Constants = T.IConstantsThis>(
    subKernels: SubKernelList, source: T.KernelFunction<Values, Constants>, settings?: T.IKernelSettings): Kernel<Loose, Arguments<Values>>;
  createKernelMap<Source extends AnyFunction>(subKernels: SubKernelList, source: Source | string, settings?: T.IKernelSettings): Kernel<Loose, Arguments<Parameters<Source>>>;
  createKernelMap(functions: SubKernelList, source: AnyFunction | string, settings?: T.IKernelSettings): Kernel {
    const subKernels = Object.entries(functions).map(([key, it]) => {
      const isListed = Array.isArray(functions);
      const name = ownName(textOf(it)) ?? (isListed ? (it as AnyFunction).name : key);
      return madeFrom({ name, source: textOf(it), property: isListed ? Number(key) : key }, it);
    });
    return this.createKernel(source, { ...settings, subKernels });
  }

  /** Takes kernels and then a function that calls them. Their results stay on the device meanwhile. */
  combineKernels(...parts: AnyFunction[]): Kernel {
    const [kernels, steps] = [parts.slice(0, -1) as unknown as Kernel[], parts[parts.length - 1]];
    if (kernels.some((it) => it.asyncMode)) throw refusal('Unsupported', 'asynchronous kernels are combined with `await`, or by `createPipeline`');
    const fetch = (value: Loose): Loose => (isTexture(value) ? value.toArray() : value);
    // It is only a function, as in GPU.js, whose typings call it a kernel too.
    return function (this: unknown, ...values: unknown[]) {
      kernels.forEach((it) => it.combining++);
      try {
        const result: Loose = steps.apply(this, values);
        if (Array.isArray(result) && result.some(isTexture)) return result.map(fetch);
        return result?.constructor === Object ? Object.fromEntries(Object.entries(result).map(([key, it]) => [key, fetch(it)])) : fetch(result);
      } finally {
        kernels.forEach((it) => it.combining--);
      }
    } as Kernel;
  }

  createPipeline<Values extends Loose[], Constants extends T.IConstants>(
    steps: (this: { constants: Constants }, ...values: Values) => unknown, settings?: T.IPipelineSettings & { constants?: Constants }): TypedPipeline<Values>;
  createPipeline(steps: T.PipelineFunction, settings?: T.IPipelineSettings): T.IPipelineRunShortcut {
    if (typeof steps !== 'function') throw refusal('Argument', 'a pipeline needs a function that calls kernels');
    if (!this.device) throw refusal('Unsupported', '`dev` mode has no pipelines: call the function itself');
    const pipeline = new Pipeline(this, this.device, steps, settings ?? {});
    this.made.pipelines.add(pipeline);
    return shortcut(pipeline);
  }

  /** Puts an array or a picture on the device, as a texture. */
  upload<Operand extends T.KernelVariable, Options extends T.ResultOptions = NoSettings>(array: Operand, options?: Options): OperationTexture<KeptRow<Operand>, Depth<Operand>, Options>;
  upload(array: T.KernelVariable, options?: T.ResultOptions): T.OperationResult {
    return apply(this, { words: ['upload'], operands: { array }, options });
  }

  /** Reduces an array or a texture to one number, on the device. On a browser's WebGPU every operation gives a promise. */
  reduce(array: T.KernelVariable, reduction: T.Reduction): Reduced;
  reduce(array: T.KernelVariable, reduction: T.Reduction, options?: T.ReduceOptions): T.OperationResult;
  reduce(array: T.KernelVariable, reduction: T.Reduction, options?: T.ReduceOptions): T.OperationResult {
    return apply(this, { words: ['reduce', String(known(reduction, 'a reduction'))], operands: { array }, options });
  }

  /** Reduces each row. */
  reduceRows(array: T.KernelVariable, reduction: T.Reduction, options?: T.ReduceOptions): T.OperationResult {
    return apply(this, { words: ['reduceRows', String(known(reduction, 'a reduction'))], operands: { array }, options });
  }

  /** The running sums along each row. */
  scan<Operand extends T.KernelVariable, Options extends T.ScanOptions = NoSettings>(values: Operand, options?: Options): OperationOutput<SummedRow<Operand>, Depth<Operand>, Options>;
  scan(values: T.KernelVariable, options?: T.ScanOptions): T.OperationResult {
    return apply(this, { words: ['scan'], operands: { values }, options });
  }

  /** Each row in a typed array's order. */
  sort<Operand extends T.KernelVariable, Options extends T.SortOptions = NoSettings>(keys: Operand, options?: Options): OperationOutput<KeptRow<Operand>, Depth<Operand>, Options>;
  sort(keys: T.KernelVariable, options?: T.SortOptions): T.OperationResult {
    return apply(this, { words: ['sort'], operands: { keys }, options });
  }

  /** The indices that would sort each row. Equal keys keep their order. */
  argsort<Operand extends T.KernelVariable, Options extends T.SortOptions = NoSettings>(keys: Operand, options?: Options): OperationOutput<Float32Array, Depth<Operand>, Options>;
  argsort(keys: T.KernelVariable, options?: T.SortOptions): T.OperationResult {
    return apply(this, { words: ['argsort'], operands: { keys }, options });
  }

  /** The values whose mask is truthy, in order. */
  filter<Operand extends T.KernelVariable, Options extends T.ResultOptions = NoSettings>(values: Operand, mask: T.KernelVariable, options?: Options): OperationOutput<KeptRow<Operand>, ListDepth<Operand>, Options>;
  filter(values: T.KernelVariable, mask: T.KernelVariable, options?: T.ResultOptions): T.OperationResult {
    return apply(this, { words: ['filter'], operands: { values, mask }, options });
  }

  /** How often each index below `bins` occurs. Any other is dropped. */
  histogram<Options extends T.ResultOptions = NoSettings>(indices: T.KernelVariable, bins: number, options?: Options): OperationOutput<Float32Array, 1, Options>;
  histogram(indices: T.KernelVariable, bins: number, options?: T.ResultOptions): T.OperationResult {
    return apply(this, { words: ['histogram'], operands: { indices }, size: count(bins, '`bins` of `histogram`'), options });
  }

  /** Combines the values of each index below `size`. A place that gets none holds 0. */
  scatter<Operand extends T.KernelVariable, Options extends T.ResultOptions = NoSettings>(
    indices: T.KernelVariable, values: Operand, size: number, how?: T.Combination, options?: Options): OperationOutput<SummedRow<Operand>, ListDepth<Operand>, Options>;
  scatter(indices: T.KernelVariable, values: T.KernelVariable, size: number, how: T.Combination = 'sum', options?: T.ResultOptions): T.OperationResult {
    if (typeof known(how, '`how` of `scatter`') !== 'string') throw refusal('Argument', "`how` of `scatter` must be 'sum', 'min', 'max' or 'last', and comes before the options");
    return apply(this, { words: ['scatter', how], operands: { indices, values }, size: count(size, '`size` of `scatter`'), options });
  }

  /** A loop that `stopIf` can end. `body` takes the state, which is one value or an array or object of them, and gives the next. */
  repeat<State>(times: number, state: State, body: (state: State, iteration: number) => State): State;
  /** The first state may be of another type than the rest, such as a plain array. */
  repeat<First, State>(times: number, state: First, body: (state: Loose, iteration: number) => State): First | State;
  repeat<State>(times: number, state: State, body: (state: State, iteration: number) => State): State {
    return repeat(times, state, body);
  }

  /** Makes this iteration of `repeat` its last, if one number is truthy or else compares so with a limit. It waits for the device. */
  stopIf(value: T.KernelVariable, comparison?: T.Comparison, limit?: T.KernelVariable): void {
    stopIf(value, comparison, limit);
  }

  private moveTo({ canvas = null, context = null }: Partial<Target>): void {
    const left = this.place;
    this.place = this.backend ? place(this.backend, { canvas, context }) : undefined;
    ({ canvas: this.canvas, context: this.context } = this.place ?? { canvas, context });
    left?.leave?.();
  }

  /** Shares a function with the kernels that are created from now on. */
  addFunction<Arguments extends Loose[] = Loose[], Constants = T.IConstantsThis>(source: T.GPUFunction<Arguments, Constants>, settings?: T.IFunctionSettings): this {
    this.functions.push({ source: source as AnyFunction, settings });
    return this;
  }

  setFunctions(functions: GPU['functions']): this {
    this.functions = functions;
    return this;
  }

  addNativeFunction(name: string, source: string, settings?: T.IFunctionSettings): this {
    this.nativeFunctions.push({ ...settings, name, source });
    return this;
  }

  setNativeFunctions(functions: T.IGPUNativeFunction[]): this {
    this.nativeFunctions = functions;
    return this;
  }

  injectNative(source: string): this {
    this.injectedNative = source;
    return this;
  }

  /** Waits for the calls in progress, and then destroys its kernels and pipelines. */
  async destroy(): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve));
    await this.place?.device.idle();
    await Promise.all(this.pipelines.map((it) => it.destroy()));
    this.kernels.reverse().forEach((it) => it.destroy());
    if (this.place?.leave?.()) [this.place, this.canvas, this.context] = [undefined, null, null];
  }
}

Object.defineProperty(globalThis, Symbol.for(REGISTRY_KEY), { value: GPU, configurable: true });
