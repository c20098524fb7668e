// The types that programs written for GPU.js import, under the names that they have there.

import type { Kernel } from './kernel';
import type { AnyFunction, Loose } from './loose';
import type { Texture } from './texture';

export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | Float32Array
  | Float64Array;

/** A typed array's constructor. */
export interface ResultType {
  new (length: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
}

type UpToThreeDeep<T> = T | T[] | T[][] | T[][][];

export interface Pixel {
  r: number;
  g: number;
  b: number;
  a: number;
}

/** RGBA bytes, top row first, as in an `ImageData`. */
export interface Picture {
  width: number;
  height: number;
  data: Uint8ClampedArray | Uint8Array;
}

export type TextureArrayOutput = UpToThreeDeep<number[]> | UpToThreeDeep<Float32Array> | UpToThreeDeep<Float64Array> | UpToThreeDeep<TypedArray>;
export type KernelOutput = void | number | TextureArrayOutput | Texture;
/** An image, a video, a canvas, an `ImageBitmap` or a `VideoFrame`, in words that need no types of the DOM. */
export type ImageSource = { width: number; height: number } | { displayWidth: number; displayHeight: number };
/** An object is an array of any kind, an `Input`, a texture, a picture, or data with properties. */
export type KernelVariable = void | number | boolean | string | object;
export type ThreadKernelVariable = boolean | number | UpToThreeDeep<number[]> | UpToThreeDeep<TypedArray> | UpToThreeDeep<Pixel>;
export type ThreadFunctionResult = boolean | number | string | object;

export interface IKernelXYZ {
  x: number;
  y: number;
  z: number;
}

export type OutputDimensions = readonly number[] | Int32Array | { x: number; y?: number; z?: number };
export type IConstants = Record<string, Loose>;
export type IConstantsThis = Record<string, Loose>;

export interface IKernelFunctionThis<Constants = IConstantsThis> {
  thread: IKernelXYZ;
  output: IKernelXYZ;
  constants: Constants;
  color(r: number, g: number, b: number, a?: number): void;
  color(pixel: ArrayLike<number> | Pixel): void;
}

export type KernelFunction<Arguments extends Loose[] = Loose[], Constants = IConstantsThis> = (
  this: IKernelFunctionThis<Constants>,
  ...values: Arguments
) => KernelOutput | ThreadFunctionResult;
export type ThreadFunction<Arguments extends Loose[] = Loose[], Constants = IConstantsThis> = KernelFunction<Arguments, Constants>;

export type GPUVariableType = string;
export type GPUTextureType = string;
export type ITypesList = Record<string, GPUVariableType> | GPUVariableType[];
export type IGPUArgumentTypes = Record<string, GPUVariableType>;
export type IKernelValueTypes = Record<string, GPUVariableType>;
export type TextureDimensions = [number, number];
export type Precision = 'single' | 'unsigned' | 'double';
export type Tactic = 'speed' | 'balanced' | 'precision';
export type Reduction = 'sum' | 'mean' | 'min' | 'max' | 'argmin' | 'argmax';
export type Combination = 'sum' | 'min' | 'max' | 'last';
export type Comparison = '<' | '<=' | '>' | '>=' | '===' | '!==';

/** How an operation or a pipeline gives its results. */
export interface ResultOptions {
  /** As textures, which stay on the device. */
  pipeline?: boolean;
  /** Each as one typed array. */
  flat?: boolean;
}

export interface ReduceOptions extends ResultOptions {
  /** Takes the last dimension for components, each with an answer of its own. */
  byComponent?: boolean;
}

export interface ScanOptions extends ReduceOptions {
  /** Leaves each element out of its own sum. */
  exclusive?: boolean;
}

export interface SortOptions extends ResultOptions {
  descending?: boolean;
}

/** An array or a texture; in a pipeline a handle, and on a browser's WebGPU a promise. */
export type OperationResult = Loose;

/** Some steps of a pipeline that ran together. */
export interface Fused {
  /** Calls and operations are numbered from 0, as the pipeline's function makes them. */
  steps: number[];
  /** How many rows they computed at a time, in turn; `null` if all were inlined into the last. */
  band: number | null;
}

export interface IFunctionSettings {
  name?: string | null;
  argumentTypes?: ITypesList;
  returnType?: GPUVariableType | null;
}
export type IGPUFunctionSettings = IFunctionSettings;

export interface IGPUFunction extends IFunctionSettings {
  source: string | AnyFunction;
  settings?: IFunctionSettings;
}
export type GPUFunction<Arguments extends Loose[] = Loose[], Constants = IConstantsThis> =
  | ThreadFunction<Arguments, Constants>
  | IGPUFunction
  | string;
// eslint-disable-next-line @typescript-eslint/no-unsafe-function-type
type Source = Function | string;
export type FunctionList = (Source | IGPUFunction)[] | Record<string, Source>;
export type IFunction = IGPUFunction;

export interface IGPUNativeFunction extends IFunctionSettings {
  name: string;
  source: string;
}

export type INativeFunction = IGPUNativeFunction;
export type IInternalNativeFunction = IGPUNativeFunction;
export type INativeFunctionList = Record<string, IGPUNativeFunction>;

export interface ISubKernel {
  name: string;
  source: string;
  property: string | number;
}
export type ISubKernelObject = Record<string, KernelFunction<Loose[], Loose> | string>;
export type ISubKernelArray = (KernelFunction<Loose[], Loose> | string)[];

export type GPUMode = 'auto' | 'gpu' | 'cpu' | 'dev' | 'async';
export type GPUInternalMode = 'webgl' | 'webgl2' | 'headlessgl' | 'webgpu' | 'webasm';
export type Backend = 'simd' | 'simd-portable' | 'gles2' | 'gles3' | 'gles31' | 'wgpu';

export interface IGPUSettings {
  mode?: GPUMode | GPUInternalMode | Backend;
  functions?: FunctionList;
  nativeFunctions?: IGPUNativeFunction[] | Record<string, IGPUNativeFunction>;
  canvas?: unknown;
  context?: unknown;
}

export interface IKernelSettings {
  output?: OutputDimensions | null;
  constants?: object | null;
  /** Values for the outer names that the kernel uses, where it can't see them by itself. */
  scope?: Record<string, unknown> | null;
  functions?: FunctionList;
  nativeFunctions?: IGPUNativeFunction[];
  subKernels?: ISubKernel[] | null;
  pipeline?: boolean;
  graphical?: boolean;
  asyncMode?: boolean;
  randomSeed?: number | null;
  precision?: Precision | null;
  checked?: boolean;
  fastMath?: boolean;
  resultType?: ResultType | null;
  flat?: boolean;
  loopMaxIterations?: number;
  /** A graphical kernel gives it the output's size, and draws on it if it has a 2D context. */
  canvas?: unknown;
  /** Other settings are accepted, and have no effect. */
  [other: string]: Loose;
}
export type IGPUKernelSettings = IKernelSettings;
export type IDirectKernelSettings = IKernelSettings;
export type IJSONSettings = IKernelSettings;

export type IKernelRunShortcutBase<Result = Loose> = Kernel<Result>;
export type IKernelRunShortcut = Kernel;
export type ISubKernelsResults = Record<string, KernelOutput>;
export type IMappedKernelResult = Record<string, KernelOutput> & { result: KernelOutput };
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- GPU.js's has the parameter.
export type IKernelMapRunShortcut<SubKernels = ISubKernelObject> = Kernel;

export type IPipelineHandle = Loose;
export type PipelineFunction = (this: { constants: IConstantsThis }, ...values: IPipelineHandle[]) => unknown;
export type PipelineResult = KernelOutput | KernelOutput[] | Record<string, KernelOutput>;
export interface IPipelineSettings extends ResultOptions {
  constants?: IConstants;
  /** With `false`, every step runs by itself. */
  fuse?: boolean;
  threads?: boolean;
}

/** A function of kernel calls that is recorded once, and then runs as one call. */
interface PipelineControls {
  /** Always `generic`: there is one way to run a pipeline. */
  readonly executorKind: string;
  readonly fallbackReason: string | null;
  /** Something opaque, once it is recorded. */
  readonly plan: object | null;
  /** The steps that its last call fused. */
  readonly fused: Fused[];
  /** It is recorded again at its next call. */
  setConstants(constants: IConstants): this;
  /** Calls that have begun still end. */
  destroy(): Promise<void>;
}

export interface IPipeline extends PipelineControls {
  constants: IConstants;
  readonly destroyed: boolean;
  call(values: ArrayLike<KernelVariable>): Promise<PipelineResult>;
}

export interface IPipelineRunShortcut extends PipelineControls {
  (...values: Loose[]): Promise<Loose>;
  readonly pipeline: IPipeline;
  /** The mode of its kernels' class, once it is recorded. */
  readonly backend: string | null;
}

export interface IKernelFeatures {
  kernelMap: boolean;
  isFloatRead: boolean;
  isTextureFloat: boolean;
  isDrawBuffers: boolean;
  isIntegerDivisionAccurate: boolean;
  isSpeedTacticSupported: boolean;
  channelCount: number;
  maxTextureSize: number;
}

/** What a device is, and what was decided when it opened. */
export interface Report {
  backend: string;
  device: string;
  kind: 'cpu' | 'gpu' | 'software-gpu';
  details: Record<string, string>;
}

/** What percell throws. The kind is stable, and the wording is not. */
export interface KernelError extends Error {
  kind: string;
  /** The file that `line` and `column` count in, if it is known. */
  file?: string;
  line?: number;
  column?: number;
}
