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

const bytes = (seed, ...shape) => ({ values: Uint8Array.from(noise(seed, 0, 256, ...shape).values), shape });

module.exports = { noise, rounded, bytes };
