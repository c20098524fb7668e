// What the package needs of a browser, besides its WebAssembly module.

import type { ResultType, TypedArray } from './types';

/** Chrome's limit on a desktop is 2 to 4 GB. No other browser tells its own. */
const LIKELY_HEAP = 2 ** 31;

export function preferredBackend(): string | undefined {
  return undefined;
}

export function randomSeed(): number {
  const [high, low] = crypto.getRandomValues(new Uint32Array(2));
  return (high >>> 17) * 2 ** 32 + low;
}

export function freeHeap(): number {
  const { memory } = performance as { memory?: { jsHeapSizeLimit: number; usedJSHeapSize: number } };
  return memory ? memory.jsHeapSizeLimit - memory.usedJSHeapSize : LIKELY_HEAP;
}

/** A browser stops a page's work itself. */
export const onExit: (listener: () => void) => void = () => undefined;

/** A browser clears every array. */
export function unwrittenArray(Type: ResultType, count: number): TypedArray {
  return new Type(count);
}
