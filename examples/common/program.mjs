// What the JavaScript programs share.

import percell from '../../bindings/node/dist/index.js';

export const { GPU, input } = percell;

/** The command line's mode, and its size if it has one. */
export const [mode, size] = [process.argv[2], Number(process.argv[3]) || undefined];

/** Numbers from 0 to 1 that are the same on every run. */
export function randomNumbers(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/** Throws unless every number is within `tolerance` of plain JavaScript's. */
export function check(what, got, expected, tolerance) {
  const worst = expected.reduce((worst, it, at) => Math.max(worst, Math.abs(got[at] - it)), 0);
  if (got.length !== expected.length || !(worst <= tolerance)) throw new Error(`${what} differs from plain JavaScript by ${worst}`);
  console.log(`${what} agrees with plain JavaScript, to ${worst.toPrecision(2)}`);
}

/** Throws unless at least this `share` of the numbers are within `tolerance` of plain JavaScript's. */
export function checkMost(what, got, expected, tolerance, share) {
  const near = expected.filter((it, at) => Math.abs(got[at] - it) <= tolerance).length / expected.length;
  const found = `${(100 * near).toFixed(1)}% of its numbers are within ${tolerance}`;
  if (got.length !== expected.length || !(near >= share)) throw new Error(`${what} differs from plain JavaScript: only ${found}`);
  console.log(`${what} agrees with plain JavaScript: ${found}`);
}
