// The entry point: a mode, and the functions that its kernels share.

import { backendOf, classOf, type CPUKernel, HeadlessGLKernel, WebGL2Kernel, WebGLKernel, WebGPUKernel } from './backends';
import { convert } from './convert';
import { Device } from './device';
import { refusal } from './error';
import { ownName } from './functions';
import { preferredBackend } from './host';
import { type IKernelJSON, REGISTRY_KEY } from './json';
import type { Kernel } from './kernel';
import { IS_WEB } from './link';
import type { AnyFunction, Loose } from './loose';
import type * as native from './native';
import { Pipeline, shortcut } from './pipeline';
import { type Place, place, type Target } from './place';
import { type Fetched, take } from './result';
import { nest } from './rows';
import { isTexture } from './texture';
import type * as T from './types';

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
  kernels: Kernel[] = [];
  pipelines: T.IPipeline[] = [];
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
    if (!backend && this.mode !== 'dev') throw refusal('Unavailable', `the mode "${this.mode}" is not supported: there is none of that name`);
    this.backend = backend;
    this.isMovable = IS_WEB && !settings?.canvas && !settings?.context;
    this.moveTo(settings ?? {});
    for (const [key, source] of Object.entries(settings?.functions ?? [])) {
      this.addFunction(source as T.GPUFunction, Array.isArray(settings?.functions) ? undefined : { name: key });
    }
    for (const it of Object.values(settings?.nativeFunctions ?? [])) this.addNativeFunction(it.name, it.source, it);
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

  createKernel<Arguments extends Loose[] = Loose[], Constants = T.IConstantsThis>(source: T.KernelFunction<Arguments, Constants>, settings?: T.IKernelSettings): Kernel;
  createKernel<Source extends AnyFunction>(source: Source | string | IKernelJSON, settings?: T.IKernelSettings): Kernel;
  createKernel(source: AnyFunction | string | IKernelJSON, settings?: T.IKernelSettings): Kernel {
    if (this.isMovable && (settings?.canvas || settings?.context)) this.moveTo(settings);
    this.isMovable = false;
    const kernel = new this.Kernel(source, { ...settings, gpu: this });
    this.canvas ??= kernel.canvas;
    this.kernels.push(kernel);
    return kernel;
  }

  createKernelMap<Arguments extends Loose[] = Loose[], Constants = T.IConstantsThis>(
    subKernels: T.ISubKernelObject | T.ISubKernelArray, source: T.KernelFunction<Arguments, Constants>, settings?: T.IKernelSettings): T.IKernelMapRunShortcut;
  createKernelMap<Source extends AnyFunction>(subKernels: T.ISubKernelObject | T.ISubKernelArray, source: Source | string, settings?: T.IKernelSettings): T.IKernelMapRunShortcut;
  createKernelMap(functions: T.ISubKernelObject | T.ISubKernelArray, source: AnyFunction | string, settings?: T.IKernelSettings): Kernel<Loose> {
    const subKernels = Object.entries(functions).map(([key, it]) => {
      const isListed = Array.isArray(functions);
      const name = ownName(it.toString()) ?? (isListed ? (it as AnyFunction).name : key);
      return { name, source: it.toString(), property: isListed ? Number(key) : key };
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

  createPipeline(steps: T.PipelineFunction, settings?: T.IPipelineSettings): T.IPipelineRunShortcut {
    if (typeof steps !== 'function') throw refusal('Argument', 'a pipeline needs a function that calls kernels');
    if (!this.device) throw refusal('Unsupported', '`dev` mode has no pipelines: call the function itself');
    const pipeline = new Pipeline(this, this.device, steps, settings ?? {});
    this.pipelines.push(pipeline);
    return shortcut(pipeline);
  }

  /** Reduces an array or a texture to one number, on the device. On a browser's WebGPU it is a promise of that. */
  reduce(array: T.KernelVariable, reduction: T.Reduction): number {
    if (this.device?.isAsync) return this.#reduceLater(this.device, array, reduction, false).then((it) => it.values[0]) as Loose;
    return this.#withResident(array, (it) => it.reduce(reduction));
  }

  /** Reduces each row, likewise. */
  reduceRows(array: T.KernelVariable, reduction: T.Reduction): T.TextureArrayOutput {
    if (this.device?.isAsync) return this.#reduceLater(this.device, array, reduction, true).then(nest) as Loose;
    return this.#withResident(array, (it) => nest(take(it.reduceRows(reduction))) as T.TextureArrayOutput);
  }

  private moveTo({ canvas = null, context = null }: Partial<Target>): void {
    const left = this.place;
    this.place = this.backend ? place(this.backend, { canvas, context }) : undefined;
    ({ canvas: this.canvas, context: this.context } = this.place ?? { canvas, context });
    left?.leave?.();
  }

  #withResident<Answer>(array: T.KernelVariable, use: (resident: native.Resident) => Answer): Answer {
    const resident = ((this.device ?? Device.open('simd')).addon as native.Device).upload(convert(array, true, 'argument', 'array'));
    try {
      return use(resident);
    } finally {
      resident.release();
    }
  }

  async #reduceLater(device: Device, array: T.KernelVariable, reduction: T.Reduction, inRows: boolean): Promise<Fetched> {
    const [answer] = await device.finish((device.addon as native.AsyncDevice).reduce(convert(array, true, 'argument', 'array'), reduction, inRows));
    return take(answer);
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
    [...this.kernels].reverse().forEach((it) => it.destroy());
    if (this.place?.leave?.()) [this.place, this.canvas, this.context] = [undefined, null, null];
  }
}

Object.defineProperty(globalThis, Symbol.for(REGISTRY_KEY), { value: GPU, configurable: true });
