// Values whose number of dimensions is up to the kernel that indexes them.

import { Input } from './input';
import type { Argument, Flat, Resident } from './native';
import { isTyped } from './rows';
import { isTexture } from './texture';

/** An empty array's shape at its deepest. */
const EMPTY = [0, 0, 0, 4];

/** How many of a grid's lengths, outermost first, are ones that `rank` indices don't need. */
function spare(lengths: number[], rank: () => number): number {
  let count = 0;
  while (lengths[count] === 1 && count + 1 < lengths.length && lengths.length - count > (rank() || Infinity)) count++;
  return count;
}

/**
 * A value that has been `converted`, for a kernel that indexes it `rank` deep, or 0 if that is unknown.
 * The height or depth of 1 of an `Input` or a texture is no dimension unless it is indexed, and an empty
 * array has as many as are. `rank` is slow, and called only for these.
 */
export function fitted(value: unknown, converted: Argument, rank: () => number): Argument {
  if (typeof converted !== 'object' || isTyped(converted)) return converted;
  if (isTexture(value) && value.output[value.output.length - 1] !== 1) return converted;
  const isFlat = 'values' in converted;
  const { shape, isPicture } = isFlat ? converted : (converted as Resident).layout();
  if (isPicture) return converted;
  if (isTexture(value) || value instanceof Input) {
    const dropped = spare(isTexture(value) ? shape.slice(0, value.output.length) : shape, rank);
    if (dropped === 0) return converted;
    return isFlat ? { values: converted.values, shape: shape.slice(dropped) } : { resident: converted as Resident, dropped };
  }
  if (shape[shape.length - 1] !== 0 || shape.length >= rank()) return converted;
  return { values: (converted as Flat).values, shape: [...shape, ...EMPTY.slice(shape.length, rank())] };
}
