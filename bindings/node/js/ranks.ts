// Values whose number of dimensions is up to the kernel that indexes them.

import { Input } from './input';
import type { Argument, Depth, Flat, Layout, Resident } from './native';
import { isTyped } from './rows';
import { isTexture } from './texture';

/** The lengths that an empty array is given, for as many dimensions as the kernel indexes. */
const EMPTY = [0, 0, 0, 0, 4];

/** The depth of a value whose use the source alone doesn't show. */
export const UNKNOWN_DEPTH: Depth = { rank: 0, reachesNumbers: false, several: [] };

/** How many leading lengths of 1 to drop, so that the kernel neither takes a row for a number nor indexes past the only row. */
function spare(lengths: number[], depth: () => Depth): number {
  let count = 0;
  const misses = (): boolean => depth().reachesNumbers || depth().several.some((it, at) => it && lengths[count + at] === 1);
  while (lengths[count] === 1 && count + 1 < lengths.length && misses() && lengths.length - count > depth().rank) count++;
  return count;
}

/**
 * A value that has been `converted`, for a kernel that indexes it to some `depth`. An `Input` or a texture
 * loses a height or depth of 1 only if the kernel would compute with its rows, and an empty array has as
 * many dimensions as are indexed. `depth` is slow, and called only for these.
 */
export function fitted(value: unknown, converted: Argument, depth: () => Depth): Argument {
  if (typeof converted !== 'object' || isTyped(converted) || 'leaves' in converted) return converted;
  if (isTexture(value) && value.output[value.output.length - 1] !== 1) return converted;
  const isFlat = 'values' in converted;
  const { shape, isPicture, fields, strings }: Partial<Layout> & Pick<Layout, 'shape'> = isFlat ? converted : (converted as Resident).layout();
  if (isPicture || fields || strings) return converted;
  if (isTexture(value) || value instanceof Input) {
    const dropped = spare(isTexture(value) ? shape.slice(0, value.output.length) : shape, depth);
    if (dropped === 0) return converted;
    return isFlat ? { ...converted, shape: shape.slice(dropped) } : { resident: converted as Resident, dropped };
  }
  if (shape[shape.length - 1] !== 0 || shape.length >= depth().rank) return converted;
  return { values: (converted as Flat).values, shape: [...shape, ...EMPTY.slice(shape.length, depth().rank)] };
}
