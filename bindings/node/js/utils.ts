// Small tools that GPU.js exports.

import { plain } from './convert';
import { getMinifySafeName } from './functions';
import { flatten, isTyped, nest } from './rows';
import type { TypedArray } from './types';

function erect(values: TypedArray, ...size: number[]): unknown {
  return nest({ values: values.subarray(0, size.reduce((product, length) => product * length)), shape: size.reverse() });
}

export const utils = {
  getMinifySafeName,

  /** Copies a nested array's elements to the start of `target`. */
  flattenTo(array: TypedArray | unknown[], target: TypedArray): void {
    target.set(isTyped(array) ? array : flatten(array, true, plain).values);
  },

  /** Rows of `length` that share the array's memory. */
  splitArray<Values extends TypedArray>(array: Values, length: number): Values[] {
    return Array.from({ length: Math.ceil(array.length / length) }, (_, at) => array.subarray(at * length, (at + 1) * length) as Values);
  },

  erectMemoryOptimizedFloat: (array: Float32Array, width: number) => erect(array, width) as Float32Array,
  erectMemoryOptimized2DFloat: (array: Float32Array, width: number, height: number) => erect(array, width, height) as Float32Array[],
  erectMemoryOptimized3DFloat: (array: Float32Array, width: number, height: number, depth: number) =>
    erect(array, width, height, depth) as Float32Array[][],
};
