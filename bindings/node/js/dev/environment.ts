// What a kernel has and plain JavaScript lacks. It is there only while `dev` mode runs a kernel, which keeps the user's own
// function, and so its breakpoints.

import type { Loose } from '../loose';

const clamp = (x: number, low: number, high: number): number => Math.min(Math.max(x, low), high);

const BUILTINS = {
  ...Object.fromEntries(Object.getOwnPropertyNames(Math).map((name) => [name, (Math as Loose)[name]]).filter(([, it]) => typeof it === 'function')),
  clamp,
  mix: (a: number, b: number, t: number): number => a * (1 - t) + b * t,
  mod: (a: number, b: number): number => (a % b !== 0 && a < 0 !== b < 0 ? (a % b) + b : a % b),
  fract: (x: number): number => x - Math.floor(x),
  step: (edge: number, x: number): number => (x < edge ? 0 : 1),
  smoothstep(low: number, high: number, x: number): number {
    const t = clamp((x - low) / (high - low), 0, 1);
    return t * t * (3 - 2 * t);
  },
};

/** `.r` or `.x`, and so on, for an array's first four elements. */
const COMPONENTS: PropertyDescriptorMap = Object.fromEntries([...'xyzwrgba'].map((name, at) => [name, {
  get(this: number[]): number {
    return this[at % 4];
  },
  set(this: number[], value: number): void {
    this[at % 4] = value;
  },
}]));

/** Runs `work` with the built-ins and these `globals`, wherever those names mean nothing yet. */
export function inEnvironment<Answer>(globals: Record<string, unknown>, work: () => Answer): Answer {
  const values = Object.fromEntries(Object.entries({ ...BUILTINS, ...globals }).map(([name, value]) => [name, { value, writable: true }]));
  const additions: [object, PropertyDescriptorMap][] = [[globalThis, values], [Array.prototype, COMPONENTS], [Object.getPrototypeOf(Int8Array.prototype), COMPONENTS]];
  const added = additions.flatMap(([object, all]) => Object.keys(all).filter((name) => !(name in object) && Reflect.defineProperty(object, name, { ...all[name], configurable: true })).map((name) => [object, name] as const));
  try {
    return work();
  } finally {
    added.forEach(([object, name]) => Reflect.deleteProperty(object, name));
  }
}
