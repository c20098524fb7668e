// The functions that a kernel may call by a bare name, and that plain JavaScript lacks.

import type { Loose } from './loose';

const clamp = (x: number, low: number, high: number): number => Math.min(Math.max(x, low), high);

export const BUILTINS = {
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
