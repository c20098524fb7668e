// Makes array arguments. One is `{ values, shape }`, with the outermost length first.
'use strict';

function noise(seed, low, high, ...shape) {
  const values = new Float32Array(shape.reduce((a, b) => a * b));
  for (let i = 0; i < values.length; i++) {
    seed = (Math.imul(seed, 1664525) + 1013904223) | 0;
    values[i] = low + ((seed >>> 8) / 2 ** 24) * (high - low);
  }
  return { values, shape };
}

const rounded = ({ values, shape }) => ({ values: values.map(Math.round), shape });

/** A plain array. Rust takes its numbers as the doubles that they are. */
const plain = ({ values, shape }) => ({ values: Float64Array.from(values), shape });

const bytes = (seed, ...shape) => ({ values: Uint8Array.from(noise(seed, 0, 256, ...shape).values), shape });

const integers = (seed, low, high, ...shape) => ({ values: Int32Array.from(noise(seed, low, high - 1, ...shape).values), shape });

/** An array as nested rows, each of which `row` makes from a typed array. */
function rows({ values, shape: [length, ...inner] }, row = it => it) {
  const size = values.length / length;
  const part = (_, at) => rows({ values: values.subarray(at * size, (at + 1) * size), shape: inner }, row);
  return inner.length ? Array.from({ length }, part) : row(values);
}

module.exports = { noise, rounded, plain, bytes, integers, rows };
