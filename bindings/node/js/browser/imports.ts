// What `bindings/wasm` imports as `percell:imports`.

import type { Loose } from '../loose';
import { RESULT_TYPES } from '../result';
import type { TypedArray } from '../types';

const TYPES = Object.values(RESULT_TYPES);
const TYPE_INDICES = new Map(TYPES.map((Type, at) => [Type.name, at]));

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

/** Some bytes of the module's memory, as the type of `array`. Asking a small array for its own `buffer` is slow. */
function viewLike(array: TypedArray, { buffer, byteOffset, length }: Uint8Array): TypedArray {
  const Type: Loose = TYPES[typeIndex(array)];
  return new Type(buffer, byteOffset, length / Type.BYTES_PER_ELEMENT);
}

export function copyFrom(array: TypedArray, to: Uint8Array): void {
  viewLike(array, to).set(array);
}

export function copyTo(array: TypedArray, from: Uint8Array): void {
  array.set(viewLike(array, from));
}

export function copyFlippedTo(array: TypedArray, from: Uint8Array, rowBytes: number): void {
  const rows = viewLike(array, from);
  for (let at = 0; at < rows.length; at += rowBytes) array.set(rows.subarray(at, at + rowBytes), rows.length - rowBytes - at);
}
