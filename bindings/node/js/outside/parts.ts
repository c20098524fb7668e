// Writes a structure for the addon. `signature/src/structure.rs` says what its parts mean.

import type { Argument, Structured } from '../native';

type Word = string | number | boolean;

/** The arrays that a part lies in: the leaf that has their lengths, and how many they are. */
export type Rows = [leaf: number, depth: number];

export interface ObjectPart {
  rows?: Rows;
  fields: [string, number][];
  prototype?: number;
  /** Its own number, or the leaf that has each element's. */
  identity?: number;
  identities?: number;
  isPartial?: boolean;
}

/** Whether a text can be a word. A NUL ends one, and half of a surrogate pair wouldn't reach the addon. */
export function isWord(text: string): boolean {
  return !/[\0\p{Surrogate}]/u.test(text);
}

export class Parts {
  readonly #parts: Word[][] = [];
  readonly leaves: Argument[] = [];

  get count(): number {
    return this.#parts.length;
  }

  /** The number of a new part, which `set` can describe later. */
  add(...words: Word[]): number {
    return this.#parts.push(words) - 1;
  }

  set(part: number, words: Word[]): number {
    this.#parts[part] = words;
    return part;
  }

  leaf(value: Argument): number {
    return this.leaves.push(value) - 1;
  }

  /** `why` ends a sentence about the value. */
  opaque(why: string, part = this.add()): number {
    return this.set(part, ['opaque', why]);
  }

  object(part: number, { rows = [0, 0], fields, prototype, identity, identities, isPartial = false }: ObjectPart): number {
    return this.set(part, ['object', ...rows, prototype ?? '', identity ?? '', identities ?? '', isPartial, fields.length, ...fields.flat()]);
  }

  finish(): Structured {
    return { structure: `${this.#parts.map((it) => it.join('\0')).join('\0')}\0`, leaves: this.leaves };
  }
}
