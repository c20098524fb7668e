// What a run gives, before it is shaped for the caller.

import type { Flat, Layout, Resident } from './native';
import type { TypedArray } from './types';

/** A result in JavaScript's memory. */
export interface Fetched extends Flat {
  components: number;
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

/** JavaScript allocates results, because Node is slow to free what an addon allocates. */
export function allocate({ shape, components, isPicture, isDouble }: Layout): Fetched {
  let count = 1;
  for (const length of shape) count *= length;
  const values: TypedArray = isPicture ? new Uint8ClampedArray(count) : isDouble ? new Float64Array(count) : new Float32Array(count);
  return { values, shape, components, isPicture };
}

export function read(resident: Resident): Fetched {
  const fetched = allocate(resident.layout());
  resident.readInto(fetched.values);
  return fetched;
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
