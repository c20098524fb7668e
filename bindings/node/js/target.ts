// A caller's own array, as the place for a result.

import { refusal } from './error';
import type { Argument, Layout } from './native';
import { countOf, type Fetched } from './result';
import { isTyped } from './rows';
import type { TypedArray } from './types';

export function checkTarget(target: unknown): void {
  if (isTyped(target) && !target[Symbol.toStringTag].startsWith('Big')) return;
  throw refusal('Argument', 'the first argument of `runInto` must be a typed array of numbers, such as a `Float32Array`');
}

/** Whether a result of floats can be computed straight into an array. */
export function takesFloats(target: TypedArray, { shape }: Layout): boolean {
  return target[Symbol.toStringTag] === 'Float32Array' && target.length === countOf(shape);
}

function isShared({ buffer }: TypedArray): boolean {
  return buffer[Symbol.toStringTag] === 'SharedArrayBuffer';
}

/** Whether writing to an array could change an argument. Two shared buffers may be the same memory. */
export function overlaps(argument: Argument, target: TypedArray): boolean {
  if (typeof argument === 'object' && 'leaves' in argument) return argument.leaves.some((it) => overlaps(it, target));
  const values: unknown = typeof argument === 'object' && !isTyped(argument) && 'values' in argument ? argument.values : argument;
  if (!isTyped(values) || (values.buffer !== target.buffer && !(isShared(values) && isShared(target)))) return false;
  return values.byteOffset < target.byteOffset + target.byteLength && target.byteOffset < values.byteOffset + values.byteLength;
}

/** Puts a result in an array, unless it was computed there. */
export function store<Target extends TypedArray>({ values, shape, columns }: Fetched, target: Target): Target {
  if (columns) throw refusal('Output', "`runInto` fills one array, which can't hold objects");
  if (values.length !== target.length) {
    throw refusal('Output', `a result of shape [${shape.join(', ')}] has ${values.length} numbers, but the array for it has ${target.length}`);
  }
  if (values !== target) target.set(values);
  return target;
}
