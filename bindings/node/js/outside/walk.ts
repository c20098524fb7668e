// Turns objects, functions and all that they reach into structures.

import type { Variable } from '../closure';
import { arrayArgument } from '../convert';
import { Malformed } from '../error';
import type { Loose } from '../loose';
import type { Argument, Flat, Structured } from '../native';
import { isTyped } from '../rows';
import type { Callable } from '../scope/variable';
import { matches, snapshot } from '../snapshot';
import { isTexture } from '../texture';
import { Columns } from './columns';
import { builtinPath, firstElement, holdsNumbers, isBlock, isNative, ownPrototype, whyOpaque } from './kinds';
import { type Needs, readSafely, restored, Unreadable } from './needs';
import { isWord, Parts } from './parts';
import { isAccessor, isCopyable, isNamed, sealedGetters } from './properties';

/** Limits on a structure. What lies beyond one is an error only for a kernel that goes there. */
const MAX_PARTS = 50_000;
const MAX_DEPTH = 200;
/** The longest array whose elements may all differ in kind. */
const MAX_TUPLE = 64;
/** What a method's scope calls the object that it belongs to, for `super`. */
const HOME = '[[HomeObject]]';

/** Named variables, as an object. */
export class Variables {
  constructor(readonly entries: [string, Variable][]) {}
}

/** One look at the values of a call. */
export class Walk {
  /** Tests that all pass while its structures still hold. There are none if that would take as long as another walk. */
  guards?: (() => boolean)[] = [];
  readonly functions = new Set<Callable>();
  /** The properties that were left out, and the strings that could name one. */
  readonly skipped = new Set<string>();
  readonly strings = new Set<string>();
  /** Whether an object has occurred twice. */
  hasAliases = false;
  parts = new Parts();
  #seen = new Map<unknown, number>();
  /** An object is described again as a prototype, since its getters then have another `this`. */
  #prototypes = new Map<unknown, number>();
  #depth = 0;
  #isConstant = false;
  readonly #identities = new Map<unknown, number>();
  readonly #columns: [objects: unknown[], numbers: Uint32Array][] = [];

  /** Without `needs` it takes every property but functions, and numbers objects from `firstIdentity` if it has one. */
  constructor(
    readonly needs: Needs | undefined,
    readonly isDouble: boolean,
    readonly firstIdentity = needs ? 1 : 0,
  ) {}

  structure(value: unknown, isConstant = false): Structured {
    [this.parts, this.#seen, this.#prototypes, this.#isConstant] = [new Parts(), new Map(), new Map(), isConstant];
    this.part(value);
    return this.parts.finish();
  }

  /** Numbers the objects in arrays. The others come first, so that their numbers don't depend on any length. */
  finish(): void {
    for (const [objects, numbers] of this.#columns) objects.forEach((it, at) => (numbers[at] = this.#identity(it)));
  }

  /** How many objects it has met. */
  get count(): number {
    return this.#identities.size;
  }

  #identity(object: unknown): number {
    let number = this.#identities.get(object);
    if (number === undefined) this.#identities.set(object, (number = this.firstIdentity + this.#identities.size));
    else this.hasAliases = true;
    return number;
  }

  /** The numbers that tell these objects from others, if a kernel may compare them. They are filled in by `finish`. */
  identities(objects: unknown[]): Uint32Array | undefined {
    if (this.needs && !this.needs.compares) return undefined;
    const numbers = new Uint32Array(objects.length);
    this.#columns.push([objects, numbers]);
    return this.firstIdentity ? numbers : undefined;
  }

  /** The part that an object already is. */
  known(object: unknown): number | undefined {
    return this.#seen.get(object);
  }

  /** Whether a property is taken. `sample` is its value, and `among` is how many its object has. */
  takes(key: string, sample: unknown, among: number): boolean {
    const isTaken = isWord(key) && (this.needs ? isNamed(key, this.needs.words) || isCopyable(sample, among) : typeof sample !== 'function');
    if (!isTaken) this.skipped.add(key);
    return isTaken;
  }

  /** `home` is the object that the value is a property of. */
  part(value: unknown, home?: object): number {
    const { parts } = this;
    if (typeof value === 'number' || typeof value === 'boolean') return parts.add('leaf', parts.leaf(value));
    if (value === undefined || value === null) return parts.add(String(value));
    if (typeof value === 'string') {
      this.strings.add(value);
      return isWord(value) ? parts.add('string', value) : parts.opaque('is a string with a NUL, or with half of a character');
    }
    if (typeof value !== 'object' && typeof value !== 'function') return parts.opaque(`is of type \`${typeof value}\``);
    return this.#seen.get(value) ?? this.nested((part) => this.#seen.set(value, part) && this.#reference(part, value, home));
  }

  /** A new part that has others inside it. */
  nested(describe: (part: number) => void): number {
    const part = this.parts.add();
    if (this.#depth === MAX_DEPTH || this.parts.count > MAX_PARTS) return this.parts.opaque('lies too deep among too many objects: put like objects in an array, and refer to them by index', part);
    this.#depth++;
    try {
      describe(part);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.parts.opaque(error.message, part);
    } finally {
      this.#depth--;
    }
    return part;
  }

  #reference(part: number, value: object, home?: object): number {
    const [{ parts }, path] = [this, builtinPath(value)];
    if (path) return parts.set(part, ['builtin', path]);
    const why = value instanceof Unreadable ? value.why : whyOpaque(value);
    if (why) return parts.opaque(why, part);
    if (value instanceof Variables) return parts.object(part, { fields: value.entries.map(([name, it]) => [name, this.part(this.#read(it))]) });
    if (isBlock(value) || Array.isArray(value)) return this.#array(part, value as unknown[]);
    if (typeof value !== 'function') return this.#object(part, value, false);
    if (!this.needs || isNative(value)) return parts.opaque(this.needs ? "is one of the engine's own functions, or a bound one, and has no source" : 'is a function, which an upload has no room for', part);
    const { source, text, variables } = this.needs.outer(value);
    this.functions.add(value);
    const own: [string, Variable][] = home && text.includes('super') ? [[HOME, { read: () => home }]] : [];
    return parts.set(part, ['function', source, this.part(new Variables([...variables, ...own])), this.nested((it) => this.#object(it, value, true))]);
  }

  #read(variable: Variable): unknown {
    const value = readSafely(variable);
    this.guards?.push(value instanceof Unreadable ? () => (readSafely(variable) as Loose)?.why === value.why : () => Object.is(readSafely(variable), value));
    return value;
  }

  /** A prototype keeps its accessors, which are called with an instance. Any other object's getters are called now. */
  #prototype(prototype: object): number {
    if (typeof prototype === 'function') return this.part(prototype);
    return this.#prototypes.get(prototype) ?? this.nested((part) => {
      this.#prototypes.set(prototype, part);
      this.#seen.set(prototype, part);
      this.#object(part, prototype, true);
    });
  }

  prototypeOf(object: object): number | undefined {
    const prototype = ownPrototype(object);
    return prototype && this.needs && this.#prototype(prototype);
  }

  #object(part: number, object: Loose, isShared: boolean): number {
    const [{ parts, needs }, listed, fields] = [this, Object.keys(object), [] as [string, number][]];
    const words = needs?.words ?? new Set<string>();
    const hidden = [...Object.getOwnPropertyNames(object).filter((it) => words.has(it)), ...(isShared ? [] : sealedGetters(ownPrototype(object), words))];
    const isPrototype = (key: string): boolean => key === 'prototype' && typeof object === 'function';
    let isPartial = false;
    for (const key of new Set([...listed, ...hidden, ...(Object.hasOwn(object, 'prototype') ? ['prototype'] : [])])) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key) ?? ({} as Loose);
      if (isPrototype(key) && Object(value) === value) {
        fields.push([key, this.#prototype(value)]);
      } else if (!this.takes(key, get ?? value, isShared || !this.#isWorthCopying(value) ? Infinity : listed.length)) {
        isPartial = true;
      } else if ((isShared || restored.has(get)) && isAccessor({ get, set })) {
        fields.push([key, parts.add('accessor', ...[get, set].map((it) => (it ? this.part(it, object) : '')))]);
      } else {
        fields.push([key, this.part(this.#read({ read: () => object[key] }), object)]);
      }
    }
    const identity = this.#identity(object);
    // A module's namespace can't gain a property.
    if (!isShared && Object.isExtensible(object)) this.guards?.push(() => Object.keys(object).length === listed.length);
    return parts.object(part, { fields, prototype: this.prototypeOf(object), identity: this.firstIdentity ? identity : undefined, isPartial });
  }

  /** A constant's strings are compiled in, so one that nothing names must not cause a compilation whenever it changes. */
  #isWorthCopying(value: unknown): boolean {
    return !this.#isConstant || typeof value !== 'string' || ['keys', 'values', 'entries'].some((it) => this.needs?.words.has(it));
  }

  #array(part: number, array: unknown[]): number {
    const { parts } = this;
    const isShort = !isBlock(array) && array.length <= MAX_TUPLE;
    const tuple = (): number => {
      const { length } = array;
      this.guards?.push(() => array.length === length);
      return parts.set(part, ['tuple', length, ...Array.from(array, (_, at) => this.part(this.#read({ read: () => array[at] })))]);
    };
    if (!isBlock(array) && !holdsNumbers(array)) {
      if (isShort && typeof firstElement(array) !== 'object') return tuple();
      this.guards = undefined;
      return new Columns(this).array(part, [array], []);
    }
    try {
      const leaf = this.#numbers(array);
      return isShort && (leaf as Flat).view === 'coerced' ? tuple() : parts.set(part, ['leaf', parts.leaf(leaf)]);
    } catch (error) {
      if (isShort && error instanceof Malformed) return tuple();
      throw error;
    }
  }

  /** A typed array is passed as it is, so it is never stale. Any other is a copy, or may be deleted. */
  #numbers(array: unknown[]): Argument {
    const isSmall = this.#isConstant && Array.isArray(array) && array.length <= MAX_TUPLE && typeof array[0] === 'number';
    const leaf = arrayArgument(array, this.isDouble || isSmall);
    if (leaf === (array as unknown)) return leaf;
    const copy = isTexture(array) || isTyped(array) || !this.guards ? array : snapshot(array);
    if (copy === array) this.guards = undefined;
    this.guards?.push(() => matches(array, copy));
    return leaf;
  }
}

/** The identities of uploaded objects lie above those of any call. */
const FIRST_UPLOADED = 2 ** 28;
let uploaded = 0;

/** All the data in a value, for whichever kernel takes it. */
export function dataOf(value: unknown, isDouble: boolean): Structured {
  const take = (walk: Walk): Structured => {
    walk.guards = undefined;
    const structure = walk.structure(value);
    walk.finish();
    return structure;
  };
  const first = new Walk(undefined, isDouble);
  const structure = take(first);
  if (!first.hasAliases) return structure;
  const second = new Walk(undefined, isDouble, FIRST_UPLOADED + uploaded);
  uploaded = (uploaded + first.count) % FIRST_UPLOADED;
  return take(second);
}
