// Runs a kernel on a backend, and keeps the addon's kernel in step with the settings.

import { allConstants, Constants } from './constants';
import { convert, isConvertible } from './convert';
import { Device } from './device';
import { asCalled, declaration, isJavaScript, mentioned, type NamedFunction } from './functions';
import { randomSeed } from './host';
import { offered } from './images';
import type { Kernel } from './kernel';
import type * as native from './native';
import { Outside, type Structures } from './outside/outside';
import { fitted, UNKNOWN_DEPTH } from './ranks';
import { allocateUnwritten, inArray, type Result, resultTypeName } from './result';
import { isTyped } from './rows';
import { knownPrecision } from './settings';
import { overlaps, takesFloats } from './target';
import type { TypedArray } from './types';

const LOOP_LIMIT = 2 ** 24;
const SCALAR_TYPES = new Set<string | null>(['Number', 'Float', 'Integer', 'LiteralInteger']);

/** A way to run a kernel. It gives the result, and then each distinct sub-kernel's. */
export interface Engine {
  /** Whether results are in host memory. */
  readonly isHost: boolean;
  /** The backend that ran the last call, and why it wasn't the GPU. */
  readonly backend: string | null;
  readonly fallbackReason: string | null;
  /** What it runs on, unless that is plain JavaScript. */
  readonly device?: Device;
  /** The parameters' names, once the kernel is compiled. */
  readonly parameterNames?: string[];
  /** Gives the number of components in a cell. */
  build(values: unknown[]): number;
  /** The code that the backend runs for these arguments, if it has a text. */
  code(values: unknown[]): string | null;
  /** `keeps` says that the results needn't leave a GPU. A result may be computed straight into `target`. */
  run(values: unknown[], keeps: boolean, target?: TypedArray): Result[];
  start(values: unknown[], keeps: boolean): Promise<Result[]>;
  release(): void;
}

/** The names of a kernel's sub-kernels, each once. */
export function mappedNames(kernel: Kernel): string[] {
  return [...new Set(called(kernel, kernel.subKernels ?? []).map((it) => String(it.name)))];
}

export function called<Helper extends NamedFunction>(kernel: Kernel, helpers: Helper[]): Helper[] {
  return helpers.map((it) => asCalled(it, [kernel, ...kernel.functions, ...(kernel.subKernels ?? [])]));
}

/** A kernel's JavaScript helpers, and its GLSL. A native function hides a helper of its name. */
export function library(kernel: Kernel, outer: string[] = []): { helpers: NamedFunction[]; natives: native.Definition['natives'] } {
  const injected = kernel.injectedNative ? [{ name: null, source: kernel.injectedNative }] : [];
  const natives = [...injected, ...kernel.nativeFunctions];
  const subKernels = called(kernel, kernel.subKernels ?? []);
  const functions = called(kernel, kernel.functions).filter(({ name }) => !kernel.nativeFunctions.some((it) => it.name === name));
  const used = mentioned([...natives, ...functions, ...subKernels], [kernel.source, ...outer, ...mappedNames(kernel)]);
  const isGlsl = (it: NamedFunction): boolean => (natives as NamedFunction[]).includes(it) && !isJavaScript(it.source);
  return {
    helpers: used.filter((it) => !isGlsl(it)),
    natives: used.filter(isGlsl).map(({ name, source }) => ({ name: name ?? undefined, source })),
  };
}

function loopLimit(kernel: Kernel): number {
  return Math.max(LOOP_LIMIT, Number(kernel.loopMaxIterations) || 0);
}

function returnsNumber(kernel: Kernel): boolean {
  return SCALAR_TYPES.has(kernel.declaredReturnType);
}

/** The settings that are compiled in. */
function structure(kernel: Kernel): unknown[] {
  const { functions, nativeFunctions, subKernels } = kernel;
  return [
    functions, nativeFunctions, subKernels, kernel.injectedNative, loopLimit(kernel), knownPrecision(kernel.precision) === 'double',
    kernel.checked, kernel.fastMath, kernel.resultType, functions.length, nativeFunctions.length, subKernels?.length, kernel.output === null, returnsNumber(kernel),
    kernel.scope && Object.keys(kernel.scope).join(),
  ];
}

function same(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((it, at) => it === b[at]);
}

/** An addon's kernel, and the settings that it has been given. */
export interface Built {
  addon: native.Kernel;
  device: Device;
  /** The device that it was meant for, and the epoch of the one that it is on. */
  home: Device;
  epoch: number;
  parameters: native.Parameter[];
  structure: unknown[];
  /** How deeply it indexes each constant and argument, once that has mattered. */
  depths?: native.Depth[];
  /** How often its output or its constants have changed. */
  changes: number;
  output: number[];
  constantNames: string[];
  /** All of its JavaScript, and how many outer functions are part of that. */
  text: string;
  outer: number;
  mayLog: boolean;
  /** The last call's structures, which its depths go by. */
  structures: native.Argument[];
  seed: unknown[];
  /** The last call's layout, while the output and the constants stay. */
  last?: { outline: unknown[]; layout: native.Layout };
}

/** What a result's shape depends on in an argument. A GPU's texture gives NaN, which equals nothing, so that its layout is never reused. */
function outlineOf(value: native.Argument): unknown {
  if (typeof value !== 'object') return typeof value;
  if ('leaves' in value) return value.structure + value.leaves.map(outlineOf).join();
  return isTyped(value) ? value.length : 'values' in value ? `${value.shape.join()} ${value.view} ${value.isPicture}` : NaN;
}

/** The layout of a call's result. An earlier call's is reused if the shapes agree, so its `resultType` and its vectors' length are only a guess. */
function layoutOf(built: Built, values: native.Argument[]): native.Layout {
  const outline = values.map(outlineOf);
  if (!built.last || !same(built.last.outline, outline)) built.last = { outline, layout: built.addon.layout(values) };
  return built.last.layout;
}

function depthAt(built: Built, position: number): native.Depth {
  return (built.depths ??= built.addon.depths(built.structures) ?? [])[position] ?? UNKNOWN_DEPTH;
}

/** How deeply it indexes an argument. */
export function depthOf(built: Built, at: number): native.Depth {
  return depthAt(built, built.constantNames.length + at);
}

function noteChange(built: Built): void {
  [built.last, built.depths] = [undefined, undefined];
  built.changes++;
}

export class Compiled implements Engine {
  #built?: Built;
  readonly #constants = new Constants();
  readonly outside: Outside;
  /** The seed's settings, and the last addon kernel that had them. A recompiled kernel goes on with its random numbers. */
  #seeded?: { seed: unknown[]; addon: native.Kernel };

  /** With `isAuto`, the kernel moves to another device if it needs doubles, checks or GLSL that its `home` lacks. */
  constructor(
    private readonly kernel: Kernel,
    private readonly home: () => Device,
    private readonly isAuto: boolean,
  ) {
    this.outside = new Outside(kernel);
  }

  get device(): Device {
    return this.#built?.device ?? this.home();
  }

  get isHost(): boolean {
    return this.device.isHost;
  }

  get backend(): string | null {
    return this.#built?.addon.backend() ?? null;
  }

  get fallbackReason(): string | null {
    return this.#built?.addon.fallbackReason() ?? null;
  }

  get parameterNames(): string[] | undefined {
    return this.#built?.parameters.map((it) => it.name);
  }

  build(values: unknown[]): number {
    return this.layout(values).components;
  }

  layout(values: unknown[]): native.Layout {
    try {
      const [built, converted] = this.#prepare(values);
      return built.addon.layout(converted);
    } catch (error) {
      throw this.explain(error);
    }
  }

  code(values: unknown[]): string | null {
    try {
      const [built, converted] = this.#prepare(values);
      return built.addon.code(converted);
    } catch (error) {
      throw this.explain(error);
    }
  }

  run(values: unknown[], keeps: boolean, target?: TypedArray): Result[] {
    try {
      const [built, converted] = this.#prepare(values);
      const { addon, device } = built;
      if (this.kernel.subKernels || (keeps && !device.isHost)) return addon.run(converted);
      const layout = layoutOf(built, converted);
      if (layout.isPicture || layout.resultType !== 'f32') return addon.run(converted);
      const isDirect = target !== undefined && takesFloats(target, layout) && !converted.some((it) => overlaps(it, target));
      const result = isDirect ? inArray(layout, target) : allocateUnwritten(layout);
      return [addon.runInto(converted, result.values) ?? result];
    } catch (error) {
      this.#built?.device.notice(error);
      throw this.explain(error);
    } finally {
      this.printLog();
    }
  }

  start(values: unknown[], keeps: boolean): Promise<Result[]> {
    try {
      const [built, converted] = this.#prepare(values);
      const results = built.device.finish(built.addon.start(converted, !keeps));
      return (built.mayLog ? results.finally(() => this.printLog(built)) : results).catch((error: unknown) => Promise.reject(this.explain(error)));
    } catch (error) {
      throw this.explain(error);
    }
  }

  printLog(built = this.#built): void {
    if (built?.mayLog) built.addon.takeLines().forEach((line) => console.log(line));
  }

  /** An error with its real cause, and its place in the user's own file. */
  explain(error: unknown): unknown {
    return this.outside.located(this.#constants.explain(error));
  }

  /** The addon's kernel, once it has every function that the outer scope and these arguments reach. */
  reach(values: unknown[]): [Built, Structures] {
    for (;;) {
      const built = this.current();
      const structures = this.outside.structures(built.parameters.map(({ isUsed }, at) => (isUsed || !this.kernel.output ? values[at] : undefined)));
      if (built.outer !== this.outside.needs.sources.length) continue;
      if (structures.scope || structures.values.length > 0) built.structures = [...built.parameters.map((_, at) => structures.values[at]), structures.scope];
      return [built, structures];
    }
  }

  release(): void {
    this.#built?.addon.release();
    this.#built = undefined;
  }

  /** The addon's kernel, with the settings as they are now. */
  current(): Built {
    const { kernel } = this;
    if (this.#built && (this.#isDisplaced(this.#built) || this.#built.outer !== this.outside.needs.sources.length || !(same(this.#built.structure, structure(kernel)) && this.#updateConstants(this.#built)))) this.release();
    const built = (this.#built ??= this.#compile());
    this.#updateOutput(built);
    const seed = [kernel.randomSeed, kernel.revisions.seed];
    if (!same(built.seed, seed)) {
      if (this.#seeded && same(this.#seeded.seed, seed)) built.addon.shareRandom(this.#seeded.addon);
      else built.addon.setSeed(Number(kernel.randomSeed ?? randomSeed()));
      this.#seeded = { seed, addon: built.addon };
      built.seed = seed;
    }
    return built;
  }

  /** Whether it belongs on another device by now, or its own was lost or restored. */
  #isDisplaced({ device, home, epoch }: Built): boolean {
    return home !== this.home() || epoch !== device.link.epoch;
  }

  #updateOutput(built: Built): void {
    const { output } = this.kernel;
    if (!output || same(built.output, output)) return;
    built.addon.setOutput(output.map(Number));
    built.output = [...output];
    noteChange(built);
  }

  /** Gives the addon's kernel the present constants. It returns false if that needs a new kernel. */
  #updateConstants(built: Built): boolean {
    const constants = this.#constants;
    if (!constants.isStale(this.kernel)) return true;
    const values = constants.update(this.kernel, built.text, true);
    if (!this.outside.noteConstants() || !built.constantNames.every((it) => constants.isUsable(it)) || [...values.keys()].some((it) => !built.constantNames.includes(it))) return false;
    try {
      values.forEach((value, name) => built.addon.setConstant(name, offered(value, built.device)));
    } catch {
      // Compiling again reports the bad constant, at every call until it is mended.
      return false;
    }
    noteChange(built);
    this.#fitConstants(built, values);
    return true;
  }

  /** Sets again each constant whose rank must change to suit how the kernel indexes it. */
  #fitConstants(built: Built, values: Map<string, native.Argument>): void {
    values.forEach((converted, name) => {
      const value = fitted(this.kernel.keptConstants[name], converted, () => depthAt(built, built.constantNames.indexOf(name)));
      if (value !== converted) built.addon.setConstant(name, value);
    });
    built.depths = undefined;
  }

  /** No GPU has doubles, and only the `cpu` backend has checks. In `gpu` mode GLSL must work, as it does in GPU.js, so it takes a GLES device. */
  #deviceFor(isDouble: boolean, isChecked: boolean, callsGlsl: boolean): Device {
    const [device, { isAuto }] = [this.home(), this];
    if (isChecked && (isAuto || device.isHost)) return Device.open('cpu');
    if (isDouble && isAuto) return Device.open('simd');
    return callsGlsl && isAuto && !device.report.backend.startsWith('gles') ? Device.open('gles') : device;
  }

  /** The helpers and the outer scope. Each may lead to more of the other. */
  link(): ReturnType<typeof library> & Pick<Structures, 'scope'> {
    const { kernel, outside } = this;
    kernel.keptConstants = allConstants(kernel);
    let linked = library(kernel, outside.needs.sources);
    for (;;) {
      outside.find(linked.helpers, linked.natives);
      const { scope } = outside.structures([]);
      const [before, now] = [linked, outside.needs.sources.length > 0 ? library(kernel, outside.needs.sources) : linked];
      if ((linked = now).helpers.length === before.helpers.length && (outside.hasScope || outside.constants().length === 0)) return { ...linked, scope };
    }
  }

  #compile(): Built {
    const { kernel } = this;
    const { helpers, natives, scope } = this.link();
    const { sources: outer } = this.outside.needs;
    const [isDouble, isChecked] = [knownPrecision(kernel.precision) === 'double', Boolean(kernel.checked)];
    const device = this.#deviceFor(isDouble, isChecked, natives.some((it) => it.name !== undefined));
    const text = [kernel, ...helpers].map((it) => it.source).concat(outer).join('\n');
    const values = this.#constants.update(kernel, text, false);
    const constantNames = [...values.keys()];
    const addon = device.kernel({
      source: kernel.source,
      helpers: helpers.map((it) => ({ name: it.name ?? undefined, source: declaration(it) })),
      natives,
      outer: [...outer],
      hasScope: this.outside.hasScope,
      mapped: mappedNames(kernel),
      constantNames,
      constants: [...values.values()].map((it) => offered(it, device)),
      isDouble,
      isChecked,
      fastMath: Boolean(kernel.fastMath),
      resultType: resultTypeName(kernel.resultType),
      returnsNumber: returnsNumber(kernel),
      loopLimit: loopLimit(kernel),
    });
    const parameters = addon.parameters();
    const built: Built = {
      ...{ addon, device, home: this.home(), epoch: device.link.epoch, parameters, structure: structure(kernel), changes: 0, output: [], constantNames, text, seed: [] },
      ...{ outer: outer.length, mayLog: text.includes('console') || Boolean(scope?.structure.includes('console.')), structures: [...parameters.map(() => undefined), scope] },
    };
    this.#updateOutput(built);
    this.#fitConstants(built, values);
    return built;
  }

  /** Extra arguments are dropped, and an unused one matters only for its size. */
  #prepare(values: unknown[]): [Built, native.Argument[]] {
    const [[built, structures], { output, precision }] = [this.reach(values), this.kernel];
    const converted = built.parameters.map(({ name, isUsed }, at) => {
      if (structures.values[at]) return structures.values[at];
      if (!isUsed && (output || !isConvertible(values[at]))) return 0;
      const converted = offered(convert(values[at], precision === 'double', 'argument', name), built.device);
      return output ? fitted(values[at], converted, () => depthOf(built, at)) : converted;
    });
    if (structures.scope) converted.push(structures.scope);
    return [built, converted];
  }
}
