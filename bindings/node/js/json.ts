// A kernel as a value that survives `JSON.stringify`.

import { Compiled } from './compiled';
import { allConstants } from './constants';
import { convert, isConvertible } from './convert';
import { Device } from './device';
import { refusal } from './error';
import { madeFrom } from './functions';
import { Input } from './input';
import type { Kernel } from './kernel';
import type { AnyFunction, Loose } from './loose';
import type { Flat, View } from './native';
import { isStructure } from './outside/kinds';
import { restoreValues, standIn, type StoredValue, storeValues } from './outside/stored';
import { isTyped, typeOf, views } from './rows';
import { isTexture, storeOf } from './texture';
import type { IKernelSettings } from './types';

/** Version 2 added settings and an array's `view`, and version 3 `outside`. So all are read the same way. */
const VERSION = 3;
const KEPT = [
  ...['output', 'functions', 'nativeFunctions', 'injectedNative', 'subKernels', 'pipeline', 'immutable', 'graphical', 'asyncMode'],
  ...['randomSeed', 'precision', 'loopMaxIterations', 'argumentTypes', 'constantTypes', 'checked', 'fastMath', 'flat'],
] as (keyof Kernel)[];
const ARRAYS = { Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array };

export interface IKernelJSON {
  version: number;
  source: string;
  settings: IKernelSettings;
  /** Its outer scope and the constants that are objects, as they were. */
  outside?: StoredValue[];
}

/** A number that JSON lacks is a string. An array is its type, its shape and its elements. */
export type Stored = boolean | number | string | { type: keyof typeof ARRAYS | 'picture'; shape: number[]; values: (number | string)[]; view?: View };

function storeNumber(number: number): number | string {
  return Object.is(number, -0) ? '-0' : Number.isFinite(number) ? number : String(number);
}

export function store(name: string, value: unknown): Stored {
  const converted = isTexture(value) ? storeOf(value).fetch() : convert(value, true, 'constant', name);
  if (typeof converted === 'boolean') return converted;
  if (typeof converted === 'number') return storeNumber(converted);
  const { values, shape, isPicture, view }: Flat = isTyped(converted) ? { values: converted, shape: [converted.length] } : (converted as Flat);
  const stored = { type: isPicture ? ('picture' as const) : (typeOf(values).name as keyof typeof ARRAYS), shape, values: Array.from(values, storeNumber) };
  return view && view !== 'plain' ? { ...stored, view } : stored;
}

export function restore(stored: Stored): unknown {
  if (typeof stored !== 'object') return typeof stored === 'string' ? Number(stored) : stored;
  const { type, shape, values, view } = stored;
  if (type === 'picture') return { height: shape[0], width: shape[1], data: Uint8ClampedArray.from(values, Number) };
  if (!Object.hasOwn(ARRAYS, type)) throw refusal('Argument', `a stored constant has the unknown type \`${type}\``);
  const elements = new ARRAYS[type](values.map(Number));
  if (shape.length === 1 && !view) return elements;
  const input = new Input(elements, [...shape].reverse());
  if (view) views.set(input, view);
  return input;
}

export function toJSON(kernel: Kernel): IKernelJSON {
  const settings: IKernelSettings = JSON.parse(JSON.stringify(Object.fromEntries(KEPT.map((name) => [name, kernel[name]]))));
  settings.returnType = kernel.declaredReturnType as IKernelSettings['returnType'];
  settings.resultType = (kernel.resultType?.name ?? null) as Loose;
  const constants = Object.entries(allConstants(kernel)).filter(([, value]) => isConvertible(value) && !isStructure(value));
  if (kernel.constants || constants.length > 0) settings.constants = Object.fromEntries(constants.map(([name, value]) => [name, store(name, value)]));
  const engine = new Compiled(kernel, () => Device.open('simd'), false);
  // A string among the arguments of earlier calls may have named a property.
  if (kernel.engine instanceof Compiled) kernel.engine.outside.needs.words.forEach((it) => engine.outside.needs.words.add(it));
  const outside = engine.link().scope && storeValues(engine.outside.scope(), engine.outside.needs);
  return { version: VERSION, source: kernel.source, settings, ...(outside && { outside }) };
}

export function fromJSON(json: Loose): Pick<IKernelJSON, 'source' | 'settings'> & { origin?: AnyFunction } {
  const isKnown = [1, 2, VERSION].includes(json?.version);
  if (!isKnown || typeof json.source !== 'string') {
    const cause = isKnown || json?.version === undefined ? "doesn't come from percell's `toJSON`" : `has format version ${JSON.stringify(json.version)}, and this percell reads versions 1 to ${VERSION}`;
    throw refusal('Argument', `this kernel ${cause}; create it from its function`);
  }
  const { constants, ...settings }: IKernelSettings = json.settings ?? {};
  const resultType = Object.values(ARRAYS).find((it) => it.name === (settings.resultType as unknown)) ?? settings.resultType;
  const restored = constants && Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, restore(value as Stored)]));
  if (!json.outside) return { source: json.source, settings: { ...settings, resultType, constants: restored } };
  const outside = restoreValues(json.outside);
  const scoped = <Helper extends { name: string }>(it: Helper): Helper => madeFrom({ ...it }, standIn('', outside.helpers[it.name] ?? {}));
  const [functions, subKernels] = [settings.functions, settings.subKernels].map((it) => (it as Loose)?.map(scoped) ?? it);
  return { source: json.source, settings: { ...settings, resultType, functions, subKernels, constants: { ...restored, ...outside.constants } }, origin: standIn(json.source, outside.variables) };
}

/** Where exported source finds this package if it has no `require`, as inside `new Function`. */
export const REGISTRY_KEY = 'percell';

/** The constants that exported source can't be given again: scalars, and those declared as vectors or matrices. */
function fixedConstants({ constants, constantTypes }: IKernelSettings): string[] {
  const isFixed = ([name, stored]: [string, unknown]): boolean => typeof stored !== 'object' || /^(Array|Matrix)\([234]\)$/.test(constantTypes?.[name] ?? '');
  return Object.entries(constants ?? {}).filter(isFixed).map(([name]) => name);
}

/** Source for a function that takes `{ mode, constants, canvas, context }` and gives the kernel. */
export function toSource(kernel: Kernel): string {
  const { mode } = kernel.gpu ?? (kernel.constructor as typeof Kernel);
  const json = toJSON(kernel);
  return `function (given) {
  const { mode, constants, canvas, context } = given ?? {};
  const load = () => { try { return require('percell'); } catch { return require('gpu.js'); } };
  const GPU = globalThis[Symbol.for('${REGISTRY_KEY}')] ?? load().GPU;
  const kernel = new GPU({ mode: mode ?? ${JSON.stringify(mode)}, canvas, context }).createKernel(${JSON.stringify(json)});
  const fixed = ${JSON.stringify(fixedConstants(json.settings))}.map((name) => [name, kernel.constants[name]]);
  return kernel.setConstants({ ...kernel.constants, ...constants, ...Object.fromEntries(fixed) });
}`;
}
