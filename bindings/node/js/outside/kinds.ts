// What a value is, to a kernel.

import { isNumeral, isPicture } from '../convert';
import { isImage, isImageList } from '../images';
import { Input } from '../input';
import type { Loose } from '../loose';
import { isTyped } from '../rows';
import type { Callable } from '../scope/variable';
import { isTexture } from '../texture';

const NAMESPACES = ['Math', 'Number', 'Object', 'Array', 'console'];
const GLOBALS = [...NAMESPACES, 'Boolean', 'isNaN', 'isFinite', 'Uint8ClampedArray', ...['Int8', 'Uint8', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float32', 'Float64'].map((it) => `${it}Array`)];

/** What tells Node's class of modules, its prototype and `require`, without importing them. */
const LOADER_KEYS = [['_load', 'builtinModules'], ['_compile', 'load'], ['resolve', 'cache', 'extensions']];

const global = globalThis as Loose;
/** A pipeline replaces it while it is recorded. */
const { random } = Math;
let paths: Map<unknown, string> | undefined;

/** The path by which the compiler knows one of JavaScript's own functions or namespaces. */
export function builtinPath(value: unknown): string | undefined {
  const members = (name: string): [unknown, string][] =>
    Object.entries(Object.getOwnPropertyDescriptors(global[name])).flatMap(([key, it]) => (typeof it.value === 'function' ? [[it.value, `${name}.${key}`]] : []));
  return (paths ??= new Map([[random, 'Math.random'], ...NAMESPACES.flatMap(members), ...GLOBALS.map((name): [unknown, string] => [global[name], name])])).get(value);
}

export function isNative(fn: Callable): boolean {
  return /\{\s*\[native code\]\s*\}\s*$/.test(Function.prototype.toString.call(fn));
}

/** Why an object of the engine's own is of no use to a kernel. Libraries refer to some that lead to all of Node. */
export function whyOpaque(object: object): string | undefined {
  if (object instanceof WeakMap || object instanceof WeakSet) {
    return "is a `WeakMap` or a `WeakSet`: if a transpiler such as Babel, TypeScript or esbuild made it of a private field, give that the target ES2022, or use percell's bundler plugin";
  }
  if (object instanceof BigInt64Array || object instanceof BigUint64Array) return 'holds values of type `bigint`';
  const isLoader = LOADER_KEYS.some((keys) => keys.every((it) => Object.hasOwn(object, it)));
  if (isLoader || object === global.process || object === global.Buffer) return 'belongs to Node itself';
  const named = (Array.isArray(object) || isTyped(object)) && [...'xyzwrgba'].find((key, at) => key in object && !Object.is((object as Loose)[key], (object as Loose)[at % 4]));
  return named ? `is an array with a property \`${named}\` of its own, where a kernel would read an element` : undefined;
}

/** Whether a global has the value that the compiler takes it for, in whichever realm. */
export function isStandard(name: string, value: Loose): boolean {
  if (name === 'NaN' || name === 'Infinity') return Object.is(value, global[name]);
  return GLOBALS.includes(name) && (value === global[name] || (typeof value === 'function' ? value.name === name && isNative(value) : value?.[Symbol.toStringTag] === name));
}

/** An object's prototype, unless that is only what every object or function has. */
export function ownPrototype(object: object): object | undefined {
  const prototype: object | null = Object.getPrototypeOf(object);
  const isRoot = !prototype || (typeof prototype === 'function' ? Object.hasOwn(prototype, 'apply') && isNative(prototype) : !Object.getPrototypeOf(prototype) && Object.hasOwn(prototype, 'hasOwnProperty'));
  return isRoot ? undefined : prototype;
}

/** Whether its elements are numbers in one block of memory, or a texture's. */
export function isBlock(value: unknown): boolean {
  return isTyped(value) || isTexture(value) || value instanceof Input;
}

/** The first thing in nested arrays that is no array, and isn't missing. */
export function firstElement(array: unknown[]): unknown {
  let element: unknown = array;
  for (let depth = 0; depth < 8 && Array.isArray(element) && !isTexture(element); depth++) element = element[0] ?? element.find((it) => it !== undefined && it !== null);
  return element;
}

/** Whether nested arrays hold numbers, as far as their first shows. */
export function holdsNumbers(array: unknown[]): boolean {
  const first = firstElement(array);
  return typeof first === 'object' ? isBlock(first) : typeof first !== 'string' && typeof first !== 'function';
}

/** Whether it is a numeric string, or nested arrays that start with one. */
export function holdsNumerals(value: unknown): boolean {
  return isNumeral(Array.isArray(value) ? firstElement(value) : value);
}

/** Whether an argument or a constant is more than a number, an array of numbers or a picture. */
export function isStructure(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value === 'function' || (typeof value === 'string' && !isNumeral(value));
  if (value === null || isBlock(value)) return false;
  if (Array.isArray(value)) {
    // An array that holds itself has no first element.
    const first = firstElement(value);
    return !isImageList(value) && !Array.isArray(first) && isStructure(first);
  }
  return !isPicture(value) && !isImage(value) && /Object|Module/.test(Object.prototype.toString.call(value).slice(8));
}
