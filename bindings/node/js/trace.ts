// Records the kernel calls that a pipeline's function makes.

import { type Built, Compiled, depthOf } from './compiled';
import { convert } from './convert';
import type { Device } from './device';
import { refusal } from './error';
import type { GPU } from './gpu';
import type { Kernel } from './kernel';
import type * as native from './native';
import type { Operation } from './operations';
import { holdsNumerals } from './outside/kinds';
import { fitted, UNKNOWN_DEPTH } from './ranks';
import { isTyped, typeOf } from './rows';

let active: Trace | undefined;

/** The trace that kernel calls go to, in place of running. */
export function tracing(): Trace | undefined {
  return active;
}

function misuse(message: string): Error {
  return refusal('Argument', message);
}

function unreadable(): never {
  throw misuse("a pipeline's values have no contents while it is recorded: pass them to kernels, or return them");
}

function isSame(a: native.Flat, b: native.Flat): boolean {
  const outline = ({ shape, view, values }: native.Flat): string => `${shape.join()} ${view} ${values[Symbol.toStringTag]}`;
  return outline(a) === outline(b) && a.values.every((it, at) => Object.is(it, b.values[at]));
}

const OPAQUE: ProxyHandler<object> = { get: unreadable, set: unreadable, has: unreadable, ownKeys: unreadable };

/** How a value is given to the caller, if a pipeline returns it. */
export interface Form {
  isFlat?: boolean;
  /** Whether it is an array of one element that stands for that number. */
  isNumber?: boolean;
  /** Whether that number says which exit a loop took. */
  isExit?: boolean;
}

/** What the steps that take one of a pipeline's arguments need of it. */
interface Uses {
  /** How deeply each kernel indexes it. */
  depths: native.Depth[];
  /** Whether an operation or a kernel in double precision takes it. A plain array's fractions then stay doubles. */
  isDouble: boolean;
}

/** Every handle's trace and its index there. The trace shows when a handle is used in the wrong pipeline. */
const handles = new WeakMap<object, { trace: Trace; index: number; form: Form }>();

export class Trace {
  /** The device of the first kernel that had to leave its `GPU`'s, for doubles or GLSL. */
  needed?: Device;
  readonly #recorder: native.Recorder;
  /** Copies, for this device, of the kernels that run on another. */
  readonly #moved = new Map<Kernel, Compiled>();
  /** Each captured array's last contents, so that one which many calls take is uploaded once. */
  readonly #captured = new Map<unknown, { contents: native.Flat; index: number }>();
  /** By each argument's handle. */
  readonly #uses = new Map<unknown, Uses>();
  readonly #merged = new Map<unknown, unknown[]>();
  /** Each kernel that it calls, as that was then. */
  readonly #called = new Map<Compiled, { built: Built; changes: number }>();
  /** The parameter for each kernel's outer scope. They follow the pipeline's own. */
  readonly #scopes = new Map<Compiled, number>();

  constructor(
    private readonly gpu: GPU,
    private readonly device: Device,
  ) {
    this.#recorder = device.recorder();
  }

  /** Calls `record` with a handle for each of `count` arguments. */
  run(count: number, record: (...parameters: object[]) => unknown): unknown {
    const [outer, random] = [active, Math.random];
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    active = this;
    Math.random = () => {
      throw misuse('`Math.random()` would be drawn once, when the pipeline is recorded: call it in a kernel');
    };
    try {
      const parameters = Array.from({ length: count }, () => this.#handle(this.#recorder.parameter()));
      parameters.forEach((it) => this.#uses.set(it, { depths: [], isDouble: false }));
      return record(...parameters);
    } finally {
      [active, Math.random] = [outer, random];
    }
  }

  call(kernel: Kernel, values: unknown[]): unknown {
    if (kernel.gpu !== this.gpu) throw misuse("a pipeline can't mix devices: this kernel was made by another `GPU`");
    if (kernel.graphical) throw misuse('a graphical kernel gives a pipeline nothing to pass on');
    const engine = this.#engine(kernel);
    const [built, structures] = engine.reach(values.map((it) => (this.isHandle(it) ? undefined : it)));
    this.#called.set(engine, { built, changes: built.changes });
    const indices = built.parameters.map(({ name, isUsed }, at) => {
      if (structures.values[at]) return this.#recorder.value(structures.values[at]);
      const depth = (): native.Depth => (kernel.output ? depthOf(built, at) : UNKNOWN_DEPTH);
      if (isUsed || !kernel.output) this.#uses.get(values[at])?.depths.push(depth());
      // A reduction gives a number outside a pipeline, so a kernel may take it as one here too.
      if (isUsed && this.formOf(values[at]).isNumber && depthOf(built, at).rank === 0) return this.#recorder.read(this.#indexOf(values[at], name));
      return this.#indexOf(isUsed || this.isHandle(values[at]) ? values[at] : 0, name, depth, kernel.precision === 'double');
    });
    if (structures.scope && !this.#scopes.has(engine)) this.#scopes.set(engine, this.#recorder.parameter());
    if (structures.scope) indices.push(this.#scopes.get(engine) as number);
    const first = this.#recorder.call(built.addon, indices);
    if (!kernel.subKernels) return this.#handle(first, { isFlat: kernel.flat });
    return kernel.mapped(Array.from({ length: 1 + kernel.subKernels.length }, (_, at) => this.#handle(first + at, { isFlat: kernel.flat })));
  }

  apply(gpu: GPU, { words, operands, size, isFlat, isNumber }: Operation): object {
    if (gpu !== this.gpu) throw misuse("a pipeline can't mix devices: this operation is another `GPU`'s");
    const indices = Object.entries(operands).map(([name, it]) => this.#indexOf(it, name, undefined, words[0] !== 'upload'));
    return this.#handle(this.#recorder.apply(words, size, indices), { isFlat, isNumber });
  }

  openLoop(): void {
    this.#recorder.openLoop();
  }

  stopIf(value: unknown, comparison: string, limit: unknown, state: unknown[]): void {
    this.#recorder.stopIf(this.#indexOf(value, 'value'), comparison, this.#indexOf(limit, 'limit'), state.map((it) => this.#indexOf(it, 'state')));
  }

  closeLoop(state: unknown[]): object[] {
    const first = this.#recorder.closeLoop(state.map((it) => this.#indexOf(it, 'state')));
    return state.map((it, at) => this.#handle(first + at, typeof it === 'number' ? { isNumber: true, isExit: true } : this.formOf(it)));
  }

  /** Gives a handle back, which stands for one of `others`. What is needed of it is needed of them. */
  merged(handle: object, others: unknown[]): object {
    this.#merged.set(handle, others);
    return handle;
  }

  isHandle(value: unknown): boolean {
    return handles.has(value as object);
  }

  formOf(handle: unknown): Form {
    return handles.get(handle as object)?.form ?? {};
  }

  isDouble(parameter: unknown): boolean {
    return this.#uses.get(parameter)?.isDouble ?? false;
  }

  /** Whether one of its kernels needs an argument's numeric strings as strings. */
  keepsNumerals(value: unknown): boolean {
    return holdsNumerals(value) && [...this.#called.keys()].some((it) => it.outside.needs.tellsNumerals);
  }

  /** The depth that suits every kernel which takes an argument. */
  depthOf(parameter: unknown): native.Depth {
    const depths = this.#uses.get(parameter)?.depths ?? [];
    if (depths.some((it) => it.rank === 0)) return UNKNOWN_DEPTH;
    return depths.reduce((a, b) => (a.rank === b.rank ? (b.reachesNumbers || (!a.reachesNumbers && b.several.includes(true)) ? b : a) : a.rank > b.rank ? a : b), UNKNOWN_DEPTH);
  }

  /** Whether a kernel's settings or constants have changed since it was called. */
  isStale(): boolean {
    return [...this.#called].some(([engine, { built, changes }]) => engine.current() !== built || built.changes !== changes);
  }

  /** The outer scopes as they are now. They may make it stale. */
  scopes(): native.Argument[] {
    return [...this.#scopes.keys()].map((it) => it.reach([])[1].scope);
  }

  printLogs(): void {
    this.#called.forEach(({ built }, engine) => engine.printLog(built));
  }

  explain(error: unknown): unknown {
    return [...this.#called.keys()].reduce((it, engine) => engine.explain(it), error);
  }

  finish(results: unknown[], fuses: boolean): native.Pipeline {
    return this.#recorder.build(results.map((it, at) => this.#indexOf(it, at)), fuses);
  }

  #engine(kernel: Kernel): Compiled {
    const own = kernel.engine as Compiled;
    const built = own.current();
    const { device, addon, changes } = built;
    this.#called.set(own, { built, changes });
    if (device !== this.gpu.device) this.needed ??= device;
    // A first recording that turns out to need another device is thrown away.
    if (device === this.device || this.device === this.gpu.device) return own;
    if (!this.#moved.has(kernel)) this.#moved.set(kernel, new Compiled(kernel, () => this.device, false));
    const moved = this.#moved.get(kernel) as Compiled;
    moved.current().addon.shareRandom(addon);
    return moved;
  }

  #handle(index: number, form: Form = {}): object {
    const handle = new Proxy({}, OPAQUE);
    handles.set(handle, { trace: this, index, form });
    return handle;
  }

  #indexOf(value: unknown, name: string | number, depth = (): native.Depth => UNKNOWN_DEPTH, isDouble = false): number {
    const handle = handles.get(value as object);
    if (handle && handle.trace !== this) throw misuse('a value of an earlier recording is used in this pipeline');
    const sources = new Set(isDouble && handle ? [value] : []);
    for (const source of sources) {
      this.#merged.get(source)?.forEach((it) => sources.add(it));
      const uses = this.#uses.get(source);
      if (uses) uses.isDouble = true;
    }
    if (handle) return handle.index;
    const contents = fitted(value, convert(value, isDouble, 'argument', name), depth);
    if (typeof contents !== 'object' || (!isTyped(contents) && !('values' in contents))) return this.#recorder.value(contents);
    const flat = isTyped(contents) ? { values: contents, shape: [contents.length] } : contents;
    const earlier = this.#captured.get(value);
    if (earlier && isSame(earlier.contents, flat)) return earlier.index;
    const index = this.#recorder.value(contents);
    this.#captured.set(value, { contents: { ...flat, values: new (typeOf(flat.values))(flat.values) }, index });
    return index;
  }
}
