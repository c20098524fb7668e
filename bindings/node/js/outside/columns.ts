// Turns arrays of objects into columns. Objects of one class share theirs, and a choice tells the classes apart.

import { arrayArgument } from '../convert';
import { Malformed } from '../error';
import type { Loose } from '../loose';
import type { Flat } from '../native';
import { isTyped } from '../rows';
import { isTexture } from '../texture';
import { holdsNumbers, ownPrototype } from './kinds';
import type { Rows } from './parts';
import { sealedGetters } from './properties';
import type { Walk } from './walk';

/** An array has up to four dimensions. */
const MAX_RANK = 4;
/** Objects inside each other, in one array. More is probably a ring of references. */
const MAX_NESTING = 6;
/** Strings, and kinds of anything else, in one column. Each takes code of its own. */
const MAX_OPTIONS = 256;
const MAX_SHAPES = 16;

/** In a column, the place of a property that its object lacks, and that of an element of another kind. */
const ABSENT = Symbol('absent');
const OTHER = Symbol('other');
const KINDS = { number: Symbol('number'), boolean: Symbol('boolean'), object: Symbol('object') };

export class Columns {
  #nesting = 0;
  /** A symbol for each length, since a number or a string would be a value of its own. */
  readonly #lengths = new Map<number, symbol>();

  constructor(private readonly walk: Walk) {}

  /** Arrays that all have one length, and lie in so many dimensions. */
  array(part: number, arrays: unknown[], outer: number[]): number {
    const { parts, isDouble } = this.walk;
    const sample = arrays.find((it) => it !== OTHER) as unknown[];
    const filled = arrays.map((it) => (it === OTHER ? sample : it)) as unknown[][];
    if (outer.length > 0 && (isTyped(sample) || holdsNumbers(sample))) {
      const { shape, ...elements } = arrayArgument(filled, isDouble) as Flat;
      if (outer.length + shape.length - 1 > MAX_RANK) throw new Malformed(`has more than ${MAX_RANK} dimensions, with those of the arrays around it`);
      return parts.set(part, ['leaf', parts.leaf({ ...elements, shape: [...outer, ...shape.slice(1)] })]);
    }
    const shape = [...outer, sample.length];
    if (shape.length > MAX_RANK) throw new Malformed(`has more than ${MAX_RANK} dimensions, with those of the arrays around it`);
    const elements = filled.length === 1 ? Array.from(filled[0]) : filled.flatMap((it) => Array.from(it));
    // No shader reads this leaf. It is there for its lengths.
    const leaf = parts.leaf({ values: new Uint8Array(elements.length), shape });
    return parts.set(part, ['array', leaf, outer.length, this.#column(elements, shape, [leaf, shape.length])]);
  }

  /** What tells a value from those that need other columns. */
  #kindOf(value: unknown): unknown {
    if (typeof value === 'number') return KINDS.number;
    if (typeof value === 'boolean') return KINDS.boolean;
    if (typeof value !== 'object' || value === null || isTexture(value) || this.walk.known(value) !== undefined) return value;
    if (!Array.isArray(value) && !isTyped(value)) return Object.getPrototypeOf(value) ?? KINDS.object;
    if (!this.#lengths.has(value.length)) this.#lengths.set(value.length, Symbol('array'));
    return this.#lengths.get(value.length);
  }

  #column(values: unknown[], shape: number[], rows: Rows): number {
    const { walk } = this;
    const samples = new Map<unknown, unknown>();
    let last: unknown = OTHER;
    for (const value of values) {
      const kind = this.#kindOf(value);
      if (kind !== last && kind !== OTHER && !samples.has((last = kind))) samples.set(kind, value);
      if (samples.size > MAX_OPTIONS) return walk.parts.opaque(`has more than ${MAX_OPTIONS} different strings or functions`);
    }
    if (samples.size <= 1) return this.#like(values, shape, rows, ...([...samples][0] ?? []));
    if ([...samples].filter(([kind, sample]) => kind !== sample).length > MAX_SHAPES) {
      return walk.parts.opaque(`has more than ${MAX_SHAPES} different classes or lengths`);
    }
    // Strings are sorted, so that the order of the elements doesn't change the program.
    const kinds = [...samples.keys()].sort((a, b) => (typeof a !== 'string' ? Number(typeof b === 'string') : typeof b !== 'string' || a < b ? -1 : 1));
    const positions = new Map(kinds.map((kind, at) => [kind, at]));
    const selector = Uint8Array.from(values, (it) => positions.get(this.#kindOf(it)) ?? 0);
    const own = (kind: unknown, at: number): unknown[] => (kind === samples.get(kind) ? [] : values.map((it, index) => (selector[index] === at ? it : OTHER)));
    const options = kinds.map((kind, at) => this.#like(own(kind, at), shape, rows, kind, samples.get(kind)));
    return walk.parts.add('choice', walk.parts.leaf({ values: selector, shape }), options.length, ...options);
  }

  /** Values of one kind. */
  #like(values: unknown[], shape: number[], rows: Rows, kind?: unknown, sample?: unknown): number {
    const { walk } = this;
    if (kind === sample) return sample === ABSENT ? walk.parts.add('absent') : walk.part(sample);
    if (typeof sample !== 'object') {
      const elements = arrayArgument(values.includes(OTHER) ? values.map((it) => (it === OTHER ? sample : it)) : values, walk.isDouble) as Flat;
      return walk.parts.add('leaf', walk.parts.leaf({ ...elements, shape }));
    }
    return walk.nested((part) => (Array.isArray(sample) || isTyped(sample) ? this.array(part, values, shape) : this.#objects(part, values, shape, rows, sample as object)));
  }

  #objects(part: number, objects: Loose[], shape: number[], rows: Rows, sample: object): number {
    const { walk } = this;
    if (this.#nesting === MAX_NESTING) throw new Malformed('lies too deep in an array of objects: refer to other elements by index');
    // Each key, with the first object that has it.
    const owners = new Map<string, Loose>();
    let before: string[] = [];
    for (const object of objects) {
      const keys = object === OTHER ? before : Object.keys(object);
      if (keys.length !== before.length || keys.some((it, at) => it !== before[at])) (before = keys).forEach((it) => owners.has(it) || owners.set(it, object));
    }
    const sealed = walk.needs ? sealedGetters(ownPrototype(sample), walk.needs.words) : [];
    const hidden = Object.getOwnPropertyNames(sample).filter((it) => walk.needs?.words.has(it));
    const keys = [...owners.keys()].filter((it) => walk.takes(it, owners.get(it)[it], owners.size));
    const column = (key: string): unknown[] => {
      const isSealed = sealed.includes(key);
      return objects.map((it) => (it === OTHER ? OTHER : isSealed || Object.hasOwn(it, key) ? it[key] : ABSENT));
    };
    this.#nesting++;
    const fields = [...new Set([...keys, ...hidden, ...sealed])].map((key): [string, number] => [key, this.#column(column(key), shape, rows)]);
    this.#nesting--;
    const numbers = walk.identities(objects.includes(OTHER) ? objects.map((it) => (it === OTHER ? {} : it)) : objects);
    const identities = numbers && walk.parts.leaf({ values: numbers, shape });
    return walk.parts.object(part, { rows, fields, prototype: walk.prototypeOf(sample), identities, isPartial: keys.length < owners.size });
  }
}
