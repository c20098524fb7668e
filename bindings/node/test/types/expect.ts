// Checks that a value has a type, both for the compiler and at run time.

import assert from 'node:assert/strict';

import type { CastTargets } from 'percell';

type IsAny<Type> = 0 extends 1 & Type ? true : false;
type Matches<Actual, Expected> =
  IsAny<Actual> extends true ? IsAny<Expected>
  : IsAny<Expected> extends true ? false
  : [Actual, Expected & CastTargets] extends [Expected, Actual] ? true
  : false;

/** `is<Float32Array>()(value)` compiles only if that is the value's type. */
export function is<Expected>() {
  return <Actual>(value: Actual, ...mismatch: Matches<Actual, Expected> extends true ? [] : [never]): Actual => mismatch[0] ?? value;
}

/** The classes of a value, its first element, and so on, such as `Array Float32Array Number`. */
function classesOf(value: unknown): string {
  const name = Object(value).constructor.name;
  return typeof value === 'object' && value && 0 in value ? `${name} ${classesOf(value[0])}` : name;
}

export function holds(value: unknown, classes: string): void {
  assert.equal(classesOf(value), `${classes} Number`);
}

/** For code that is compiled and must not run. */
export function compiles(code: () => unknown): void {
  assert.equal(typeof code, 'function');
}
