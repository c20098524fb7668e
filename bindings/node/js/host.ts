// What the package needs of Node, besides its addon.

import { randomInt } from 'node:crypto';
import { getHeapStatistics } from 'node:v8';

/** The backend that the environment asks for in place of `auto`. */
export function preferredBackend(): string | undefined {
  return process.env.PERCELL_BACKEND;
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
