// What a kernel has and plain JavaScript lacks. It is there only while `dev` mode runs a kernel, which keeps the user's own
// function, and so its breakpoints.

import { BUILTINS } from '../builtins';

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
