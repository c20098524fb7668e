// Puts each kind of argument into a form that the addon can borrow.

import { Malformed, refusal } from './error';
import { imageArgument, isImage, isImageList } from './images';
import { Input, shapeOf } from './input';
import type { Argument, Flat, View } from './native';
import { isStructure } from './outside/kinds';
import { dataOf } from './outside/walk';
import { shaped } from './result';
import { flatten, flipped, holdsVectors, isHalves, isTyped, nest, views } from './rows';
import { isTexture, storeOf } from './texture';
import type { Picture, TextureArrayOutput } from './types';

export function isPicture(value: unknown): value is Picture {
  const { width, height, data } = Object(value) as Partial<Picture>;
  return Number.isInteger(width) && Number.isInteger(height) && isTyped(data) && data.BYTES_PER_ELEMENT === 1;
}

/** Such as a value from a form or a command line. */
export function isNumeral(value: unknown): value is string {
  return typeof value === 'string' && value.trim() !== '' && !Number.isNaN(Number(value));
}

export function isConvertible(value: unknown): boolean {
  if (typeof value === 'number' || typeof value === 'boolean' || isNumeral(value)) return true;
  return Array.isArray(value) || isTyped(value) || isTexture(value) || value instanceof Input || isPicture(value) || isImage(value);
}

/** What a kernel sees of a value, as plain arrays. */
export function plain(value: unknown): unknown {
  if (isStructure(value)) return value;
  if (isNumeral(value)) return Number(value);
  if (value instanceof Input) return value.toArray();
  if (Array.isArray(value) && !isTexture(value) && typeof value[0] === 'object') return value.map(plain);
  if (isTexture(value)) {
    const fetched = storeOf(value).fetch();
    return fetched.isPicture ? channels(fetched.values as Uint8ClampedArray, fetched.shape[1], fetched.shape[0]) : fetched.columns || fetched.strings ? shaped(fetched, false) : nest(fetched);
  }
  if (isImage(value)) {
    const { values, shape } = imageArgument(value);
    return channels(values as Uint8ClampedArray, shape[1], shape[0]);
  }
  return isPicture(value) ? channels(value.data, value.width, value.height) : value;
}

function channels(bytes: Picture['data'], width: number, height: number): TextureArrayOutput {
  if (bytes.length !== width * height * 4) throw new Malformed(`has a picture whose bytes don't fit ${width} by ${height} pixels`);
  const values = Float64Array.from(flipped(bytes, width), (byte) => byte / 255);
  return nest({ values, shape: [height, width, 4] }) as TextureArrayOutput;
}

function lengths(shape: number[]): number[] {
  if (!shape.every((length) => length === length >>> 0)) throw new Malformed('has a size that is not whole numbers');
  return shape;
}

/** Half floats go as a `Float32Array`, which holds each exactly and which the addon can read. */
function seen({ values, shape, view }: Flat, otherwise?: View): Flat {
  return isHalves(values) ? { values: new Float32Array(values), shape, view: 'other' } : { values, shape, view: view ?? otherwise };
}

/** Numbers, in whatever holds them. It throws a `Malformed` if they can't be passed. */
export function arrayArgument(value: unknown, isDouble: boolean): Argument {
  if (isTyped(value) && !(isTexture(value) && storeOf(value).isDescribed)) return isHalves(value) ? seen({ values: value, shape: [value.length] }) : value;
  if (isNumeral(value)) return Number(value);
  if (isTexture(value)) return storeOf(value).argument();
  if (isImageList(value)) return imageArgument(value);
  if (Array.isArray(value)) return seen(flatten(value, isDouble, plain), holdsVectors(value) ? 'vectors' : undefined);
  if (value instanceof Input) {
    const elements = isTyped(value.value) ? { values: value.value } : flatten(value.value, isDouble, plain);
    return seen({ ...elements, shape: lengths(shapeOf(value)) }, views.get(value));
  }
  if (isPicture(value)) {
    const { buffer, byteOffset, length } = value.data;
    return { values: new Uint8Array(buffer, byteOffset, length), shape: lengths([value.height, value.width, 4]), isPicture: true };
  }
  if (isImage(value)) return imageArgument(value);
  const type = typeof value === 'object' ? Object.prototype.toString.call(value).slice(8, -1) : typeof value;
  throw new Malformed(`is ${value === null ? '`null`' : `of type \`${type}\``}, and not a number, a boolean, a string, an array, an object or a picture`);
}

/** `role` and `name` say what an error is about. */
export function convert(value: unknown, isDouble: boolean, role: string, name: string | number): Argument {
  if (typeof value === 'number' || typeof value === 'boolean' || value === undefined) return value;
  try {
    return isStructure(value) ? dataOf(value, isDouble) : arrayArgument(value, isDouble);
  } catch (error) {
    throw error instanceof Malformed ? refusal('Argument', `${role} \`${name}\` ${error.message}`) : error;
  }
}
