// What `bindings/wasm` imports as `percell:imports`.

import { RESULT_TYPES } from '../result';
import type { TypedArray } from '../types';

const TYPE_INDICES = new Map(Object.values(RESULT_TYPES).map((Type, at) => [Type.name, at]));

/** The kind and the message of the error that the next trap stands for. */
let comingTrap: [string, string] | undefined;

export function notePanic(message: string): void {
  comingTrap = ['Internal', `percell has a bug, which you can report: ${message}`];
}

export function noteOutOfMemory(): void {
  comingTrap = ['OutOfMemory', "WebAssembly's memory ran out"];
}

export function takeComingTrap(): [string, string] | undefined {
  const noted = comingTrap;
  comingTrap = undefined;
  return noted;
}

function bytesOf({ buffer, byteOffset, byteLength }: TypedArray): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Its place in `RESULT_TYPES`, or -1 if it has none, or -2 if its buffer is detached. */
export function typeIndex(array: TypedArray): number {
  try {
    // Not every browser has `detached`, but none can make a view of such a buffer.
    if (array.length === 0) bytesOf(array);
  } catch {
    return -2;
  }
  return TYPE_INDICES.get(array[Symbol.toStringTag]) ?? -1;
}

export function copyFrom(array: TypedArray, to: Uint8Array): void {
  to.set(bytesOf(array));
}

export function copyTo(array: TypedArray, from: Uint8Array): void {
  bytesOf(array).set(from);
}
