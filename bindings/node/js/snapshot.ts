// Notices a change to the elements of a constant array.

import { isPicture } from './convert';
import { Input } from './input';
import { isTyped } from './rows';
import { isTexture } from './texture';

/** Comparing more elements than this at each call would cost more than many kernels do. */
const MAX_ELEMENTS = 2 ** 16;

/** A value that isn't an array, or the snapshots of an array's elements. */
export type Snapshot = unknown;

function elementsOf(value: unknown): ArrayLike<unknown> | undefined {
  if (typeof value !== 'object' || isTexture(value)) return undefined;
  if (Array.isArray(value) || isTyped(value)) return value;
  return value instanceof Input ? value.value : isPicture(value) ? value.data : undefined;
}

class Copy {
  constructor(readonly elements: Snapshot[]) {}
}

/** A copy of a value, to compare with later. An array that is too large for that is compared only by identity. */
export function snapshot(value: unknown): Snapshot {
  let left = MAX_ELEMENTS;
  const copy = (it: unknown, depth: number): Snapshot => {
    const elements = depth < 4 ? elementsOf(it) : undefined;
    if (!elements || (left -= elements.length) < 0) return it;
    return new Copy(Array.from(elements, (element) => copy(element, depth + 1)));
  };
  const copied = copy(value, 0);
  return left < 0 ? value : copied;
}

/** Whether a snapshot is of an array whose elements it doesn't have. */
export function isBlind(copy: Snapshot): boolean {
  return typeof copy === 'object' && !(copy instanceof Copy) && (isTexture(copy) || elementsOf(copy) !== undefined);
}

export function matches(value: unknown, before: Snapshot): boolean {
  if (!(before instanceof Copy)) return Object.is(value, before);
  const [now, then] = [elementsOf(value), before.elements];
  if (now?.length !== then.length) return false;
  for (let at = 0; at < then.length; at++) if (now[at] !== then[at] && !matches(now[at], then[at])) return false;
  return true;
}
