// A kernel's outer scope, and its constants that are objects, as `toJSON` stores them: a list of values that refer to each
// other by position. A function is its text and its variables, and comes back without being evaluated.

import { refusal } from '../error';
import { restore, store, type Stored } from '../json';
import type { AnyFunction, Loose } from '../loose';
import { builtinPath, holdsNumbers, isBlock, isNative, ownPrototype, whyOpaque } from './kinds';
import { type Needs, readSafely, restored, Unreadable } from './needs';
import { isAccessor, isCopyable, isNamed, sealedGetters } from './properties';
import { Variables } from './walk';

type Positions = Record<string, number>;

export interface StoredValue {
  kind: 'undefined' | 'null' | 'string' | 'numbers' | 'array' | 'object' | 'function' | 'builtin' | 'unreadable';
  /** A string, a function's source, a built-in's path, or why it is unreadable. */
  text?: string;
  numbers?: Stored;
  elements?: number[];
  properties?: Positions;
  accessors?: Record<string, { get?: number; set?: number }>;
  prototype?: number;
  variables?: Positions;
}

/** The first value is `root`. `needs` must have seen a walk of it. */
export function storeValues(root: unknown, needs: Needs): StoredValue[] {
  const [values, positions] = [[root], new Map<unknown, number>([[root, 0]])];
  const [prototypes, pending] = [new Set<unknown>(), [0]];
  const position = (value: unknown): number => {
    if (!positions.has(value) || value === 0) {
      positions.set(value, values.length);
      pending.push(values.push(value) - 1);
    }
    return positions.get(value) as number;
  };
  /** A prototype keeps its accessors. So an object that turns out to be one is stored again. */
  const prototypePosition = (prototype: unknown): number => {
    if (positions.has(prototype) && !prototypes.has(prototype)) pending.push(position(prototype));
    prototypes.add(prototype);
    return position(prototype);
  };
  const variables = ({ entries }: Variables): Positions => Object.fromEntries(entries.map(([name, it]) => [name, position(readSafely(it))]));
  const members = (object: Loose): Omit<StoredValue, 'kind'> => {
    const [prototype, properties, accessors] = [ownPrototype(object), {} as Positions, {} as NonNullable<StoredValue['accessors']>];
    const isShared = typeof object === 'function' || prototypes.has(object);
    const [listed, sealed] = [Object.keys(object), isShared ? [] : sealedGetters(prototype, needs.words)];
    for (const key of [...Object.getOwnPropertyNames(object), ...sealed].filter((it) => it !== '__proto__')) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key) ?? ({} as Loose);
      if (key !== 'prototype' && !isNamed(key, needs.words) && !(listed.includes(key) && isCopyable(get ?? value, listed.length))) continue;
      if (key === 'prototype' && typeof object === 'function') properties[key] = prototypePosition(value);
      else if (isShared && isAccessor({ get, set })) accessors[key] = { get: get && position(get), set: set && position(set) };
      else properties[key] = position(readSafely({ read: () => object[key] }));
    }
    return { properties, accessors, prototype: prototype && prototypePosition(prototype) };
  };
  const stored = (value: unknown): StoredValue => {
    if (value === undefined || value === null) return { kind: value === null ? 'null' : 'undefined' };
    if (typeof value === 'string') return { kind: 'string', text: value };
    const why = value instanceof Unreadable ? value.why : whyOpaque(Object(value));
    if (why) return { kind: 'unreadable', text: why };
    if (value instanceof Variables) return { kind: 'object', properties: variables(value) };
    if (builtinPath(value)) return { kind: 'builtin', text: builtinPath(value) };
    if (Array.isArray(value) && !isBlock(value) && !(holdsNumbers(value) && value.every((it) => typeof it === 'number'))) return { kind: 'array', elements: Array.from(value, position) };
    if (Array.isArray(value) && !isBlock(value)) return { kind: 'array', numbers: store('scope', value) };
    if (typeof value === 'number' || typeof value === 'boolean' || isBlock(value)) return { kind: 'numbers', numbers: store('scope', value) };
    if (typeof value === 'object') return { kind: 'object', ...members(value) };
    if (typeof value !== 'function' || isNative(value)) return { kind: 'unreadable', text: 'could not be stored' };
    const outer = needs.outer(value);
    return { kind: 'function', text: outer.text, variables: variables(new Variables(outer.variables)), ...members(value) };
  };
  const all: StoredValue[] = [];
  for (const at of pending) all[at] = stored(values[at]);
  return all;
}

/** A function that kernels take for one with this text and these variables. */
export function standIn(text: string, variables: Record<string, unknown>): AnyFunction {
  const fn = function (): never {
    throw refusal('Unsupported', "a stored function is only text, which only a compiled kernel can call: for `dev` mode, create the kernel from its function");
  };
  restored.set(fn, { text, variables });
  return Object.defineProperty(fn, 'toString', { value: () => text });
}

export function restoreValues(all: StoredValue[]): Loose {
  const empty = ({ kind, text = '', numbers }: StoredValue): unknown => {
    switch (kind) {
      case 'undefined': return undefined;
      case 'null': return null;
      case 'string': return text;
      case 'numbers': return restore(numbers as Stored);
      case 'array': return numbers ? Array.from(restore(numbers) as Float64Array) : [];
      case 'object': return {};
      case 'builtin': return text.split('.').reduce((it: Loose, key) => it?.[key], globalThis);
      case 'unreadable': return new Unreadable(text);
      case 'function': return standIn(text, {});
      default: throw refusal('Argument', `a stored value has the unknown kind \`${String(kind)}\``);
    }
  };
  const values: Loose[] = all.map(empty);
  const named = (positions: Positions = {}): [string, unknown][] => Object.entries(positions).map(([name, at]) => [name, values[at]]);
  all.forEach(({ kind, text = '', elements, properties, accessors = {}, prototype, variables }, at) => {
    if (kind !== 'array' && kind !== 'object' && kind !== 'function') return;
    const value = values[at];
    elements?.forEach((it) => value.push(values[it]));
    for (const [key, it] of named(properties)) Object.defineProperty(value, key, key === 'prototype' ? { value: it } : { value: it, enumerable: true, writable: true });
    for (const [key, { get, set }] of Object.entries(accessors)) Object.defineProperty(value, key, { get: values[get ?? -1], set: values[set ?? -1] });
    if (prototype !== undefined) Object.setPrototypeOf(value, values[prototype]);
    if (kind === 'function') restored.set(value, { text, variables: Object.fromEntries(named(variables)) });
  });
  return values[0];
}
