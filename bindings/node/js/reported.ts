// What GPU.js reports of a call, in its terms. None of it decides what a kernel computes.

import { isPicture, plain } from './convert';
import { Input } from './input';
import type { Kernel } from './kernel';
import { flatten, isTyped } from './rows';
import { isTexture } from './texture';

function typeName(value: unknown, strictIntegers: boolean): string {
  if (typeof value === 'boolean') return 'Boolean';
  if (typeof value !== 'object') return strictIntegers && Number.isInteger(value) ? 'Integer' : 'Float';
  if (isTexture(value)) return value.type;
  if (value instanceof Input) return 'Input';
  return Array.isArray(value) || isTyped(value) ? 'Array' : isPicture(value) ? 'ImageData' : 'Unknown';
}

/** Fills in the types that weren't declared, from a call whose cells have `components` numbers. */
export function inferTypes(kernel: Kernel, values: unknown[], components: number): void {
  const name = (value: unknown): string => typeName(value, kernel.strictIntegers);
  kernel.argumentTypes = values.map((value, at) => kernel.argumentTypes?.[at] ?? name(value));
  const constants = Object.entries(kernel.constants ?? {}).map(([key, value]) => [key, name(value)]);
  kernel.constantTypes = { ...Object.fromEntries(constants), ...kernel.constantTypes };
  kernel.precision ??= 'single';
  if (!kernel.graphical) kernel.returnType ??= components > 1 ? `Array(${components})` : 'Number';
}

/** A result as GPU.js lays it out in a texture: four floats for each cell, or one float's bytes. */
export function texels({ output, precision, optimizeFloatMemory }: Pick<Kernel, 'output' | 'precision' | 'optimizeFloatMemory'>, result: unknown): Float32Array | Uint8Array {
  const rows = plain(result) as Float32Array | unknown[];
  const values = new Float32Array(isTyped(rows) ? rows : flatten(rows, false, plain).values);
  const cells = output?.reduce((product, length) => product * length) ?? values.length;
  const components = values.length / cells;
  if (components === 1 && precision === 'unsigned') return new Uint8Array(values.buffer);
  if (components === 1 && optimizeFloatMemory) return values;
  const padded = new Float32Array(cells * 4);
  values.forEach((value, at) => (padded[Math.floor(at / components) * 4 + (at % components)] = value));
  return padded;
}
