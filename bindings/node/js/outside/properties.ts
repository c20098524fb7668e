// Which of an object's properties a kernel is given.

import type { Loose } from '../loose';
import { isTyped } from '../rows';
import { isTexture } from '../texture';
import { isNative, ownPrototype } from './kinds';

/** A property that no function names can only be copied into a result, so it is left out if that couldn't hold it. */
const MAX_COPIED = 64;

/** What is left of `room` once a value's numbers are counted. It is negative if they don't fit, or it has anything else. */
function roomAfter(value: unknown, room: number): number {
  if (typeof value !== 'object' || value === null) return typeof value === 'function' ? -1 : room - 1;
  if (isTexture(value)) return -1;
  if (isTyped(value) || Array.isArray(value)) return value.length > room ? -1 : Array.from(value as unknown[]).reduce(next, room - Number(typeof value[0] === 'object'));
  const values = Object.values(Object.getOwnPropertyDescriptors(value));
  return values.length > room || values.some((it) => it.get) ? -1 : values.map((it) => it.value).reduce(next, room - 1);
}

const next = (room: number, value: unknown): number => (room < 0 ? room : roomAfter(value, room));

/** Whether a property that no function names is worth taking, of an object that has so many. */
export function isCopyable(value: unknown, among: number): boolean {
  return among <= MAX_COPIED && roomAfter(value, MAX_COPIED) >= 0;
}

export function isNamed(key: string, words: Set<string>): boolean {
  // A computed index can reach any number.
  return words.has(key) || /^-?\d+$/.test(key);
}

/** Whether a prototype's or a class's property is an accessor that depends on the object that it is called with. */
export function isAccessor({ get, set }: PropertyDescriptor): boolean {
  return Boolean(get ?? set) && /\b(this|super)\b/.test(`${get}${set}`);
}

/** Whether a getter must be called here, since it is the engine's own or reads a private field. */
function isSealed(getter: () => unknown): boolean {
  return isNative(getter) || getter.toString().includes('.#');
}

/** The named getters of a prototype's instances that a kernel can't run itself. Their values become properties. */
export function sealedGetters(prototype: object | undefined, words: Set<string>): string[] {
  const keys: string[] = [];
  for (let link = prototype; link; link = ownPrototype(link)) {
    for (const key of Object.getOwnPropertyNames(link)) {
      const getter: Loose = words.has(key) && Object.getOwnPropertyDescriptor(link, key)?.get;
      if (getter && isSealed(getter)) keys.push(key);
    }
  }
  return keys;
}
