// A kernel's settings: each is a property, and has a setter that chains.

import { Callable } from './callable';
import { refusal } from './error';
import { madeFrom, named, type NamedFunction, textOf } from './functions';
import { lengthsOf } from './input';
import type { AnyFunction, Loose } from './loose';
import { resultTypeName } from './result';
import type * as T from './types';

const PRECISIONS: unknown[] = ['single', 'unsigned', 'double'];

/** @internal The same setting, if it is one. */
export function knownPrecision(precision: T.Precision | null): T.Precision | null {
  if (precision === null || precision === undefined || PRECISIONS.includes(precision)) return precision;
  throw refusal('Argument', `the precision \`${String(precision)}\` is none of ${PRECISIONS.join(', ')}`);
}

export class Settings extends Callable {
  // These are `null` until they are set, but GPU.js's typings let programs assume otherwise.
  output: number[] = null as Loose;
  constants: T.IConstants = null as Loose;
  subKernels: T.ISubKernel[] = null as Loose;

  /** Outer variables by name, for those that the kernel can't see by itself. They hide those that it can. */
  scope: Record<string, unknown> | null = null;
  functions: NamedFunction[] = [];
  nativeFunctions: T.IGPUNativeFunction[] = [];
  injectedNative: string | null = null;
  argumentNames: string[] = [];

  pipeline = false;
  graphical = false;
  asyncMode = false;
  randomSeed: number | null = null;
  precision: T.Precision | null = null;
  /** Whether a call fails where a cell reads out of bounds, or uses a value that it never gave. */
  checked = false;
  /** Allows fused multiply-add and reordered sums, which can change the last bits. */
  fastMath = false;
  /** The typed array that results come in, converted as storing into it converts. */
  resultType: T.ResultType | null = null;
  /** Whether a result is one typed array, in place of rows. */
  flat = false;
  /** It can only raise the loop limit. */
  loopMaxIterations = 0;
  /** Unless one is given, it is only a `width` and a `height`. */
  canvas: Loose = null;
  context: Loose = null;

  // These have no effect, but for a scalar `returnType`. The first call fills in the types that weren't declared.
  argumentTypes: T.GPUVariableType[] | null = null;
  constantTypes: T.IKernelValueTypes | null = null;
  returnType: T.GPUVariableType | null = null;
  tactic: T.Tactic | null = null;
  immutable = false;
  optimizeFloatMemory = false;
  useLegacyEncoder = false;
  strictIntegers = false;
  fixIntegerDivisionAccuracy = false;
  dynamicOutput = false;
  dynamicArguments = false;
  validate = true;
  debug = false;

  /** @internal How often the constants and the seed were set; the same value may be set again. */
  revisions = { constants: 0, seed: 0 };
  /** @internal The constants of the last call, as a later set may leave some out. */
  keptConstants: T.IConstants = {};
  /** @internal The `returnType`, unless a call filled that in. */
  declaredReturnType: string | null = null;

  mergeSettings(settings: T.IKernelSettings): void {
    for (const [name, value] of Object.entries(settings)) {
      const setter: unknown = Settings.prototype[`set${name.charAt(0).toUpperCase()}${name.slice(1)}` as keyof Settings];
      if (value !== undefined && name !== 'dimensions' && typeof setter === 'function') setter.call(this, value);
    }
  }

  #with<Name extends keyof this>(name: Name, value: this[Name]): this {
    this[name] = value;
    return this;
  }

  setOutput(output: T.OutputDimensions | null): this {
    if (typeof output !== 'object') throw refusal('Output', 'the output size must be an array, or an object of x, y and z');
    return this.#with('output', (output && lengthsOf(output).map(Math.trunc)) as number[]);
  }

  setConstants<Constants extends object>(constants: Constants | null): this {
    this.revisions.constants++;
    return this.#with('constants', constants as T.IConstants);
  }

  setScope(scope: Record<string, unknown> | null): this {
    if (typeof scope !== 'object') throw refusal('Argument', '`scope` must be an object of names and their values');
    return this.#with('scope', scope);
  }

  setRandomSeed(seed: number | null): this {
    this.revisions.seed++;
    return this.#with('randomSeed', seed);
  }

  addFunction<Arguments extends Loose[], Constants = T.IConstantsThis>(source: T.GPUFunction<Arguments, Constants>, settings?: T.IFunctionSettings): this {
    this.functions.push(named(source as AnyFunction, settings));
    return this;
  }

  /** Adds them. */
  setFunctions(functions: T.FunctionList | null): this {
    for (const [key, source] of Object.entries(functions ?? [])) this.addFunction(source as T.GPUFunction, Array.isArray(functions) ? {} : { name: key });
    return this;
  }

  addNativeFunction(name: string, source: string, settings?: T.IFunctionSettings): this {
    this.nativeFunctions.push({ ...settings, name, source });
    return this;
  }

  /** Adds them. */
  setNativeFunctions(functions: T.IGPUNativeFunction[] | null): this {
    for (const it of Object.values(functions ?? [])) this.addNativeFunction(it.name, it.source, it);
    return this;
  }

  addSubKernel(subKernel: T.ISubKernel): this {
    const missing = (['name', 'source', 'property'] as const).find((part) => (subKernel[part] ?? '') === '');
    if (missing) throw refusal('Argument', `a sub-kernel needs a \`${missing}\``);
    (this.subKernels ??= []).push(madeFrom(madeFrom({ ...subKernel, source: textOf(subKernel.source) }, subKernel.source), subKernel));
    return this;
  }

  setSubKernels(subKernels: T.ISubKernel[] | null): this {
    this.subKernels = (subKernels && []) as T.ISubKernel[];
    subKernels?.forEach((it) => this.addSubKernel(it));
    return this;
  }

  setArgumentTypes(types: T.ITypesList | null): this {
    return this.#with('argumentTypes', !types || Array.isArray(types) ? types : this.argumentNames.map((name) => types[name]));
  }

  setReturnType(type: string | null): this {
    return this.#with('returnType', (this.declaredReturnType = type));
  }

  setResultType(Type: T.ResultType | null): this {
    resultTypeName(Type);
    return this.#with('resultType', Type);
  }

  setInjectedNative(value: string | null): this { return this.#with('injectedNative', value); }
  setPipeline(value: boolean): this { return this.#with('pipeline', value); }
  setGraphical(value: boolean): this { return this.#with('graphical', value); }
  setAsyncMode(value: boolean): this { return this.#with('asyncMode', value); }
  setPrecision(value: T.Precision | null): this { return this.#with('precision', knownPrecision(value)); }
  setChecked(value: boolean): this { return this.#with('checked', value); }
  setFastMath(value: boolean): this { return this.#with('fastMath', value); }
  setFlat(value: boolean): this { return this.#with('flat', value); }
  setLoopMaxIterations(value: number): this { return this.#with('loopMaxIterations', value); }
  setConstantTypes(value: T.IKernelValueTypes | null): this { return this.#with('constantTypes', value); }
  setTactic(value: T.Tactic | null): this { return this.#with('tactic', value); }
  setImmutable(value: boolean): this { return this.#with('immutable', value); }
  setOptimizeFloatMemory(value: boolean): this { return this.#with('optimizeFloatMemory', value); }
  setUseLegacyEncoder(value: boolean): this { return this.#with('useLegacyEncoder', value); }
  setStrictIntegers(value: boolean): this { return this.#with('strictIntegers', value); }
  setFixIntegerDivisionAccuracy(value: boolean): this { return this.#with('fixIntegerDivisionAccuracy', value); }
  setDynamicOutput(value: boolean): this { return this.#with('dynamicOutput', value); }
  setDynamicArguments(value: boolean): this { return this.#with('dynamicArguments', value); }
  setValidate(value: boolean): this { return this.#with('validate', value); }
  setDebug(value: boolean): this { return this.#with('debug', value); }
  setCanvas(value: unknown): this { return this.#with('canvas', value); }
  setContext(value: unknown): this { return this.#with('context', value); }

  // Their old names.
  setDimensions(value: T.OutputDimensions): this { return this.setOutput(value); }
  setOutputToTexture(value: boolean): this { return this.setPipeline(value); }
  setOutputImmutable(value: boolean): this { return this.setImmutable(value); }
  setFloatTextures(value: boolean): this { return this.setOptimizeFloatMemory(value); }
  setFloatOutput(value: boolean): this { return this.setPrecision(value ? 'single' : 'unsigned'); }
  setHardcodeConstants(value: boolean): this { return this.setDynamicOutput(value).setDynamicArguments(value); }
  setWarnVarUsage(value?: boolean): this;
  setWarnVarUsage(): this { return this; }
  getCanvas(): Loose { return this.canvas; }
  getWebGl(): Loose { return this.context; }
}
