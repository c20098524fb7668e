// What the package needs of Node, besides its addon.

import { Buffer } from 'node:buffer';
import { randomInt } from 'node:crypto';
import { getHeapStatistics } from 'node:v8';

import type { Loose } from './loose';
import type { ResultType, TypedArray } from './types';

/** With fewer elements, clearing an array takes less time than a detour through `Buffer`. */
const WORTH_NOT_CLEARING = 2 ** 14;

/** The backend that the environment asks for in place of `auto`. */
export function preferredBackend(): string | undefined {
  // Without this permission Deno would ask the user, or throw.
  const permission = (globalThis as Loose).Deno?.permissions.querySync({ name: 'env', variable: 'PERCELL_BACKEND' });
  return !permission || permission.state === 'granted' ? process.env.PERCELL_BACKEND : undefined;
}

export function randomSeed(): number {
  return randomInt(2 ** 47);
}

/** How many more bytes the engine's heap can hold. */
export function freeHeap(): number {
  return getHeapStatistics().total_available_size;
}

export function onExit(listener: () => void): void {
  process.once('exit', listener);
}

/** An array whose elements may be anything. */
export function unwrittenArray(Type: ResultType, count: number): TypedArray {
  if (count < WORTH_NOT_CLEARING) return new Type(count);
  const { buffer } = Buffer.allocUnsafeSlow(count * Type.BYTES_PER_ELEMENT);
  return new (Type as Loose)(buffer);
}
