// Between flat elements and nested arrays.

import type { Loose } from './loose';
import type { Flat } from './native';
import type { TypedArray } from './types';

export type Rows = TypedArray | Rows[];

type View = new (buffer: ArrayBufferLike, offset: number, length: number) => TypedArray;

export function isTyped(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && 'length' in value;
}

/** Arrays of typed rows, which share the elements' memory. */
export function nest({ values, shape }: Flat): Rows {
  if (shape.length === 1) return values;
  const { buffer, BYTES_PER_ELEMENT } = values;
  const View: View = typeOf(values) as Loose;
  const width = shape[shape.length - 1];
  let offset = values.byteOffset;
  const level = (depth: number): Rows => {
    if (depth === shape.length - 1) {
      offset += width * BYTES_PER_ELEMENT;
      return new View(buffer, offset - width * BYTES_PER_ELEMENT, width);
    }
    const rows = new Array<Rows>(shape[depth]);
    for (let at = 0; at < rows.length; at++) rows[at] = level(depth + 1);
    return rows;
  };
  return level(0);
}

/**
 * The elements of a nested array, copied only if they don't lie side by side.
 * `open` gives the rows of an element that stands for an array. The message of an error ends a
 * sentence about the array.
 */
export function flatten(array: unknown[], isDouble: boolean, open: (item: unknown) => unknown): Flat {
  const shape: number[] = [];
  const rows: (TypedArray | unknown[])[] = [];
  const path: number[] = [];
  let rank = 0;
  const ragged = (): Error => new Error(`is ragged: element [${path.join('][')}] is not shaped like the first`);
  const walk = (item: unknown): void => {
    const row = Array.isArray(item) || isTyped(item) ? item : open(item);
    if (!Array.isArray(row) && !isTyped(row)) throw ragged();
    if ((shape[path.length] ??= row.length) !== row.length) throw ragged();
    if (typeof row[0] !== 'object' || row[0] === null) {
      if ((rank ||= path.length + 1) !== path.length + 1) throw ragged();
      rows.push(row);
      return;
    }
    if (path.length === 3) throw new Error('has more than three dimensions of vectors');
    for (let at = 0; at < row.length; at++) {
      path.push(at);
      walk(row[at]);
      path.pop();
    }
  };
  walk(array);
  return { values: join(rows, isDouble), shape };
}

function join(rows: (TypedArray | unknown[])[], isDouble: boolean): TypedArray {
  const [first] = rows;
  const count = rows.length * first.length;
  const isUniform = isTyped(first) && rows.every((row) => isTyped(row) && row[Symbol.toStringTag] === first[Symbol.toStringTag]);
  const Type: Loose = isUniform ? typeOf(first) : isDouble ? Float64Array : Float32Array;
  if (isUniform) {
    const { buffer, byteOffset, byteLength } = first;
    const follows = (row: TypedArray, at: number): boolean => row.byteOffset === byteOffset + at * byteLength && row.buffer === buffer;
    if ((rows as TypedArray[]).every(follows)) return new Type(buffer, byteOffset, count);
  }
  const values: TypedArray = new Type(count);
  rows.forEach((row, at) => (isTyped(row) ? values.set(row, at * first.length) : copy(row, values, at * first.length)));
  return values;
}

/** The built-in type, also of a subclass such as Node's `Buffer`. */
export function typeOf(values: TypedArray): new (length: number) => TypedArray {
  return globalThis[values[Symbol.toStringTag]];
}

function copy(row: unknown[], values: TypedArray, start: number): void {
  for (let at = 0; at < row.length; at++) {
    const element = row[at];
    if (typeof element === 'object' && element !== null) throw new Error('is ragged: a row has both numbers and arrays');
    values[start + at] = element as number;
  }
}

/** A picture's bytes with its rows in the other order. */
export function flipped(bytes: TypedArray, width: number): Uint8ClampedArray {
  const [other, stride] = [new Uint8ClampedArray(bytes.length), width * 4];
  for (let at = 0; at < bytes.length; at += stride) other.set(bytes.subarray(at, at + stride), bytes.length - stride - at);
  return other;
}
