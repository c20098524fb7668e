import { refusal } from './error';
import { flatten, isTyped, nest } from './rows';
import type { OutputDimensions, TextureArrayOutput, TypedArray } from './types';

/** @internal A size as a list that starts with the width. */
export function lengthsOf(size: OutputDimensions): number[] {
  if ('length' in size) return Array.from(size);
  return size.z ? [size.x, size.y ?? 1, size.z] : size.y ? [size.x, size.y] : [size.x];
}

/** Flat elements, seen as rows: with size `[w, h]`, a kernel's `a[y][x]` is `value[y * w + x]`. */
export class Input {
  value: number[] | TypedArray;
  size: number[];

  constructor(value: number[] | TypedArray, size: OutputDimensions) {
    this.value = value;
    this.size = lengthsOf(size);
    const needed = shapeOf(this).reduce((product, length) => product * length, 1);
    if (value.length !== needed) {
      throw refusal('Argument', `an input of size [${this.size.join(', ')}] needs ${needed} elements, and has ${value.length}`);
    }
  }

  toArray(): TextureArrayOutput {
    const [values, shape] = [this.value, shapeOf(this)];
    const rows = shape.length === 1 ? values : nest({ values: isTyped(values) ? values : flatten(values, false, (it) => it).values, shape });
    return rows as TextureArrayOutput;
  }
}

/** @internal Its lengths, outermost first. A height or depth of 0 stands for none. */
export function shapeOf({ size }: Input): number[] {
  const shape = [size[0]];
  for (let axis = 1; axis < size.length && size[axis]; axis++) shape.unshift(size[axis]);
  return shape;
}

export function input(value: number[] | TypedArray, size: OutputDimensions): Input {
  return new Input(value, size);
}
