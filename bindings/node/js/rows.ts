// Between flat elements and nested arrays.

import { Malformed, refusal } from './error';
import { freeHeap } from './host';
import type { Loose } from './loose';
import type { Flat, View } from './native';
import type { TypedArray } from './types';

export type Rows = TypedArray | Rows[];

type RowType = new (buffer: ArrayBufferLike, offset: number, length: number) => TypedArray;

/** The views of `Input`s that can't be told from their elements. */
export const views = new WeakMap<object, View>();

/** The memory of results whose cells are vectors, with their length. It marks them in any list that they are put in. */
export const vectorLengths = new WeakMap<ArrayBufferLike, number>();

/** About what a typed array takes of the engine's heap, with its place in an array. */
const ROW_BYTES = 128;
/** Fewer rows than this aren't worth asking about the heap for. */
const FEW_ROWS = 2 ** 16;

export function isTyped(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && 'length' in value;
}

export function isHalves(values: TypedArray): boolean {
  return values.BYTES_PER_ELEMENT === 2 && (values[Symbol.toStringTag] as string) === 'Float16Array';
}

/** Whether the innermost rows of a nested array are the vectors of a result. */
export function holdsVectors(array: unknown[]): boolean {
  let [first] = array;
  while (Array.isArray(first)) [first] = first;
  return isTyped(first) && vectorLengths.get(first.buffer) === first.length;
}

/** Throws if the rows wouldn't fit the heap, because the engine aborts the process when that runs out. */
export function checkHeap(rows: number, shape: number[]): void {
  if (rows < FEW_ROWS || rows * ROW_BYTES < freeHeap()) return;
  const cause = `a result of shape [${shape.join(', ')}] would be ${rows} typed arrays, which JavaScript's heap can't hold`;
  throw refusal('OutOfMemory', `${cause}: give the kernel the setting \`flat: true\` to get one`);
}

/** Arrays of typed rows, which share the elements' memory. */
export function nest({ values, shape }: Flat): Rows {
  if (shape.length === 1) return values;
  const { buffer, BYTES_PER_ELEMENT } = values;
  const Row: RowType = typeOf(values) as Loose;
  const width = shape[shape.length - 1];
  checkHeap(values.length / (width || 1), shape);
  let offset = values.byteOffset;
  const level = (depth: number): Rows => {
    if (depth === shape.length - 1) {
      offset += width * BYTES_PER_ELEMENT;
      return new Row(buffer, offset - width * BYTES_PER_ELEMENT, width);
    }
    const rows = new Array<Rows>(shape[depth]);
    for (let at = 0; at < rows.length; at++) rows[at] = level(depth + 1);
    return rows;
  };
  return level(0);
}

/**
 * The elements of a nested array, copied only if they don't lie side by side.
 * `open` gives the rows of an element that stands for an array.
 */
export function flatten(array: unknown[], isDouble: boolean, open: (item: unknown) => unknown): Flat {
  const shape: number[] = [];
  const rows: (TypedArray | unknown[])[] = [];
  const path: number[] = [];
  let rank = 0;
  const ragged = (): Error => new Malformed(`is ragged: element [${path.join('][')}] is not shaped like the first`);
  const walk = (item: unknown): void => {
    const row = Array.isArray(item) || isTyped(item) ? item : open(item);
    if (!Array.isArray(row) && !isTyped(row)) throw ragged();
    if ((shape[path.length] ??= row.length) !== row.length) throw ragged();
    if (typeof row[0] !== 'object' || row[0] === null) {
      if ((rank ||= path.length + 1) !== path.length + 1) throw ragged();
      rows.push(row);
      return;
    }
    if (path.length === 4) throw new Malformed('has more than four dimensions of vectors');
    for (let at = 0; at < row.length; at++) {
      path.push(at);
      walk(row[at]);
      path.pop();
    }
  };
  walk(array);
  return { ...join(rows, isDouble), shape };
}

function join(rows: (TypedArray | unknown[])[], isDouble: boolean): Omit<Flat, 'shape'> {
  const [first] = rows;
  const count = rows.length * first.length;
  if (!isTyped(first) || !rows.every((row) => isTyped(row) && row[Symbol.toStringTag] === first[Symbol.toStringTag])) {
    const joined = (isDouble ? undefined : copy(rows, new Float32Array(count))) ?? (copy(rows, new Float64Array(count)) as Flat);
    const converts = (row: unknown): boolean => isTyped(row) && !['Float32Array', 'Float64Array'].includes(row[Symbol.toStringTag]);
    return joined.view === 'plain' && rows.some(converts) ? { ...joined, view: 'other' } : joined;
  }
  const [{ buffer, byteOffset, byteLength }, Type] = [first, typeOf(first) as Loose];
  const follows = (row: TypedArray, at: number): boolean => row.byteOffset === byteOffset + at * byteLength && row.buffer === buffer;
  if ((rows as TypedArray[]).every(follows)) return { values: new Type(buffer, byteOffset, count) };
  const values: TypedArray = new Type(count);
  rows.forEach((row, at) => values.set(row as TypedArray, at * first.length));
  return { values };
}

/** The built-in type, also of a subclass such as Node's `Buffer`. */
export function typeOf(values: TypedArray): new (lengthOrElements: number | TypedArray) => TypedArray {
  return globalThis[values[Symbol.toStringTag]] as Loose;
}

/** Fills `values` with the rows' elements, unless that would round a whole number. */
function copy(rows: (TypedArray | unknown[])[], values: Float32Array | Float64Array): Omit<Flat, 'shape'> | undefined {
  let [next, booleans, others] = [0, 0, 0];
  for (const row of rows) {
    for (let at = 0; at < row.length; at++, next++) {
      let element = row[at] as number;
      if (typeof element !== 'number') {
        if (typeof element === 'boolean') booleans++;
        else others++;
        element = coerced(element);
      }
      values[next] = element;
      if (Math.abs(element) > 2 ** 24 && values[next] !== element && Number.isSafeInteger(element)) return undefined;
    }
  }
  return { values, view: booleans + others === 0 ? 'plain' : booleans === next ? 'booleans' : 'coerced' };
}

function coerced(element: unknown): number {
  if (typeof element === 'object' && element !== null) throw new Malformed(Array.isArray(element) || isTyped(element) ? 'is ragged: a row has both numbers and arrays' : 'mixes numbers with objects');
  if (!['boolean', 'string', 'undefined', 'object'].includes(typeof element)) throw new Malformed(`has an element of type \`${typeof element}\``);
  return Number(element);
}

/** A picture's bytes with its rows in the other order. */
export function flipped(bytes: TypedArray, width: number): Uint8ClampedArray {
  const [other, stride] = [new Uint8ClampedArray(bytes.length), width * 4];
  for (let at = 0; at < bytes.length; at += stride) other.set(bytes.subarray(at, at + stride), bytes.length - stride - at);
  return other;
}
