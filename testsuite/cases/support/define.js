// What the files of cases are written with.
'use strict';
const { typed, complete } = require('./oracle');

const cases = [];

function group(prefix) {
  const add = (name, ...rest) => cases.push(complete(`${prefix}/${name}`, ...rest));
  const refuse = (name, source, line, mentions, args = {}) => add(name, source, [2], { args, error: { line, mentions } });
  return { add, refuse };
}

/** A kernel as text, for one that can't be written as a function. Its first line is the one below the backtick. */
function code(strings, ...values) {
  const text = String.raw({ raw: strings }, ...values);
  const margin = /^\n */.exec(text)[0];
  return text.replaceAll(margin, '\n').trim();
}

const range = (n, f = i => i) => Array.from({ length: n }, (_, i) => f(i));
const grid = (h, w, f) => range(h, y => range(w, x => f(y, x)));

/** A few roundings to f32. */
const NEAR = { tolerance: 2e-6 };
/** What a GPU's `Math` functions may be off by. */
const MATH = { tolerance: 2e-5 };

module.exports = { cases, group, code, typed, range, grid, NEAR, MATH };
