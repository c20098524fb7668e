// The compiled half of the package: Node's addon, which `../src` builds, or `bindings/wasm` in a browser.

import type { KernelError, TypedArray } from './types';

/** Elements with the last length of the shape varying fastest; or RGBA bytes, top row first. */
export interface Flat {
  values: TypedArray;
  shape: number[];
  isPicture?: boolean;
  view?: View;
  /** Gives a GPU each of the page's images that `values` would be read from. */
  forEachImage?(copy: (image: unknown, at: number) => void): void;
}

/**
 * What elements stand for, if not for those of their typed array: a plain array's numbers, those of half floats
 * or of rows of several types, a result's vectors, booleans, values of several kinds that were converted to numbers,
 * or the bytes of several pictures.
 */
export type View = 'plain' | 'other' | 'vectors' | 'booleans' | 'coerced' | 'pictures';

/** A result without its first lengths, which are 1. */
export interface Squeezed {
  resident: Resident;
  dropped: number;
}

/** Objects, strings or functions: the text that `outside/parts.ts` writes, and the numbers and arrays in them. */
export interface Structured {
  structure: string;
  leaves: Argument[];
}

export type Argument = undefined | number | boolean | TypedArray | Flat | Resident | Squeezed | Structured;

export interface Layout {
  shape: number[];
  components: number;
  isPicture: boolean;
  resultType: string;
  /** The names of its objects' properties, or the strings that it may hold. */
  fields?: string[];
  strings?: string[];
  holdsBooleans?: boolean;
}

/** A result that stays on its device. */
export interface Resident {
  layout(): Layout;
  exactType(): string;
  readInto(fresh: TypedArray): void;
  share(): Resident;
  /** One property of its objects or, without a name, the positions of its strings. */
  column(name?: string): Resident;
  clear(): void;
  release(): void;
  /** A copy on the host. Only a browser's WebGPU has this, and its results can't be read without it. */
  fetch?(): Promise<Resident>;
  /** Shows a picture on a canvas. Only a browser's WebGPU has this. It gives the canvas's context. */
  present?(canvas: unknown): unknown;
}

export interface Device {
  report(): { backend: string; device: string; kind: 'cpu' | 'gpu' | 'software-gpu'; details: [string, string][] };
  /** An operation's words are its name, how it combines values if it does, and each option that is set. */
  apply(words: string[], size: number, values: Argument[]): Resident;
  /** Likewise, but in Node the result may go to an array from `allocate`, and it then gives null. */
  apply(words: string[], size: number, values: Argument[], allocate?: (layout: Layout) => TypedArray): Resident | null;
}

/** A browser's WebGPU, which can't be waited for. It has a module of its own, and so classes of its own. */
export interface AsyncDevice extends Pick<Device, 'report'> {
  /** Begins to open it, unless that has begun. */
  prepare(): void;
  isAvailable(): Promise<boolean>;
  kernel(definition: Definition): Kernel;
  recorder(): Recorder;
  /** Starts what `apply` does. */
  start(words: string[], size: number, values: Argument[], fetches: boolean): Job;
}

export interface NamedSource {
  name?: string;
  source: string;
}

/** The start of `function name(…) {…}`, or of a method. */
export interface FunctionHeader {
  isMethod: boolean;
  name?: string;
  /** The text from the opening bracket of the parameters on. */
  rest: string;
}

/** What the addon throws. */
export interface AddonError extends KernelError {
  /** The constant that the kernel reads and wasn't given, if that is the cause. */
  unknownConstant?: string;
  /** The whole text that its line and column are in. */
  sourceText?: string;
}

export interface Definition {
  source: string;
  helpers: NamedSource[];
  natives: NamedSource[];
  /** The functions that structures refer to by position. */
  outer: string[];
  /** Whether each call ends with one more argument, its outer scope. */
  hasScope: boolean;
  mapped: string[];
  constantNames: string[];
  constants: Argument[];
  isDouble: boolean;
  isChecked: boolean;
  fastMath: boolean;
  resultType?: string;
  returnsNumber: boolean;
  loopLimit: number;
}

export interface Parameter {
  name: string;
  isUsed: boolean;
}

/** How deeply a kernel indexes a value, and whether it takes what it finds there for numbers. */
export interface Depth {
  rank: number;
  reachesNumbers: boolean;
  /** For each index, whether it asks for more than a length of 1 has. */
  several: boolean[];
}

export interface Kernel {
  parameters(): Parameter[];
  /** Of the arguments, only structures are looked at. */
  depths(values: Argument[]): Depth[] | null;
  setConstant(name: string, value: Argument): void;
  setOutput(size: number[]): void;
  setSeed(seed: number): void;
  shareRandom(other: Kernel): void;
  layout(values: Argument[]): Layout;
  /** The target must overlap no argument. */
  runInto(values: Argument[], target: TypedArray): Resident | null;
  run(values: Argument[]): Resident[];
  start(values: Argument[], fetches: boolean): Job;
  code(values: Argument[]): string | null;
  backend(): string;
  fallbackReason(): string | null;
  /** What it has logged since this was last asked. */
  takeLines(): string[];
  release(): void;
}

export interface Job {
  ended(): Promise<void>;
  results(): Resident[];
  stop(): void;
}

/** A pipeline that is being recorded. Its values go by index. */
export interface Recorder {
  parameter(): number;
  value(value: Argument): number;
  call(kernel: Kernel, values: number[]): number;
  apply(words: string[], size: number, values: number[]): number;
  /** The number in an array of one element. */
  read(value: number): number;
  openLoop(): void;
  /** Ends the innermost loop with this state, if a value compares so with a limit. */
  stopIf(value: number, comparison: string, limit: number, state: number[]): void;
  /** Takes the state after its last iteration, and gives the first index of the one that it ends with. */
  closeLoop(state: number[]): number;
  build(results: number[], fuses: boolean): Pipeline;
}

export interface Pipeline {
  /** In Node a brief run gives its results at once. Those that `allocate` was asked about are in its arrays. */
  start(values: Argument[], fetches: boolean, allocate: (at: number, layout: Layout) => TypedArray): Job | Resident[];
  /** Each group of fused steps: the rows in its band or else 0, and then its steps. */
  report(): number[][];
}

/** What a text may need of the values around it. */
export interface Mentions {
  /** The names that it uses and doesn't declare. */
  names: string[];
  /** Those of them that it may assign to, or change an object through. */
  changed: string[];
  properties: string[];
  /** Whether it may test if two objects are the same one. */
  compares: boolean;
}

export interface Addon {
  Device: new (backend: string) => Device;
  Kernel: new (device: Device, definition: Definition) => Kernel;
  Recorder: new (device: Device) => Recorder;
  /** The longest constant array whose elements a kernel may read as scalars. */
  maxScalarElements(): number;
  mentions(source: string): Mentions;
  header(source: string): FunctionHeader | null;
  /** A pattern's name is `_` and its position. */
  parameterNames(source: string): string[];
  /** The variable that a function ends by returning. */
  returnedName(source: string): string | null;
  /** The indices of the helpers that have no name, or whose names occur in `roots` or in another such helper. */
  mentionedHelpers(helpers: NamedSource[], roots: string[]): number[];
}
