// What a run gives, before it is shaped for the caller.

import { refusal } from './error';
import { unwrittenArray } from './host';
import type { Flat, Layout, Resident } from './native';
import { objectsOf } from './objects';
import { nest, type Rows, vectorLengths } from './rows';
import type { ResultType, TypedArray } from './types';

/** The typed arrays, by the addon's names for them. */
export const RESULT_TYPES: Record<string, ResultType> = {
  i8: Int8Array,
  u8: Uint8Array,
  'clamped-u8': Uint8ClampedArray,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
};

/** The addon's name for the setting `resultType`. A constructor from another realm has the same `name`. */
export function resultTypeName(Type: ResultType | null): string | undefined {
  const name = Object.keys(RESULT_TYPES).find((it) => typeof Type === 'function' && RESULT_TYPES[it].name === Type.name);
  if (name || (Type ?? null) === null) return name;
  throw refusal('Argument', "`resultType` must be a typed array's constructor, such as `Uint8Array`, `Int32Array` or `Float32Array`");
}

/** A result in JavaScript's memory. */
export interface Fetched extends Flat {
  components: number;
  /** Each property, if it holds objects. It then has no values of its own. */
  columns?: [string, Fetched][];
  /** What its values are positions in. */
  strings?: string[];
  holdsBooleans?: boolean;
}

export type Result = Fetched | Resident;

/** What a result holds, wherever it is. */
export type Outline = Omit<Fetched, 'values'>;

export function isFetched(result: Result): result is Fetched {
  return 'values' in result;
}

export function outlineOf(result: Result): Outline {
  return isFetched(result) ? result : result.layout();
}

export function countOf(shape: number[]): number {
  return shape.reduce((count, length) => count * length, 1);
}

/** A result whose numbers are, or will be, in an array. */
export function inArray({ shape, components, isPicture }: Layout, values: TypedArray): Fetched {
  return { values, shape, components, isPicture, view: components > 1 && !isPicture ? 'vectors' : undefined };
}

function allocateBy(layout: Layout, make: (Type: ResultType, count: number) => TypedArray): Fetched {
  const [Type, count] = [layout.isPicture ? Uint8ClampedArray : RESULT_TYPES[layout.resultType], countOf(layout.shape)];
  try {
    return inArray(layout, make(Type, count));
  } catch (cause) {
    throw Object.assign(refusal('OutOfMemory', `out of memory allocating ${count * Type.BYTES_PER_ELEMENT} bytes for a result of shape [${layout.shape.join(', ')}]`), { cause });
  }
}

/** A result of zeros. JavaScript allocates results, because Node is slow to free what an addon allocates. */
export function allocate(layout: Layout): Fetched {
  return allocateBy(layout, (Type, count) => new Type(count));
}

/** Like `allocate`, but it may hold anything. No caller may see it until all of it has been written. */
export function allocateUnwritten(layout: Layout): Fetched {
  return allocateBy(layout, unwrittenArray);
}

export function holdsNumbers({ fields, strings }: Layout): boolean {
  return !fields && !strings;
}

export function read(resident: Resident): Fetched {
  const layout = resident.layout();
  const { fields, strings, holdsBooleans } = layout;
  if (strings) return { ...take(resident.column()), strings };
  if (fields) return { ...inArray(layout, new Float32Array()), columns: fields.map((name) => [name, take(resident.column(name))]) };
  const fetched = allocateUnwritten(layout.isPicture || layout.resultType === 'f32' ? layout : { ...layout, resultType: resident.exactType() });
  resident.readInto(fetched.values);
  return holdsBooleans ? { ...fetched, holdsBooleans, view: 'booleans' } : fetched;
}

/** What `use` makes of a result's elements, or a promise of that if they can be read only asynchronously. */
export function whenRead<Made>(resident: Resident, use: (fetched: Fetched) => Made): Made | Promise<Made> {
  return resident.fetch ? resident.fetch().then((copy) => use(take(copy))) : use(read(resident));
}

/** A result as its caller gets it: one typed array, or rows. Rows of vectors are marked as such, for later kernels. */
export function shaped(result: Fetched, isFlat: boolean): Rows {
  if (result.columns || result.strings || result.holdsBooleans) return objectsOf(result, isFlat) as Rows;
  if (isFlat) return result.values;
  if (result.view === 'vectors') vectorLengths.set(result.values.buffer, result.components);
  return nest(result);
}

/** Reads a result, and frees it on its device. */
export function take(result: Result): Fetched {
  if (isFetched(result)) return result;
  try {
    return read(result);
  } finally {
    result.release();
  }
}

export function release(result: Result | undefined): void {
  if (result && !isFetched(result)) result.release();
}

/** A picture's RGBA bytes, top row first. They are its own if it is fetched. */
export function pixelsOf(picture: Result): Uint8ClampedArray {
  return (isFetched(picture) ? picture : read(picture)).values as Uint8ClampedArray;
}
