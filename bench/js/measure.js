// What programs.js and objects.js share.
'use strict';
const assert = require('node:assert/strict');

function noise(Type, length, scale) {
  let seed = 1;
  return new Type(length).map(() => (scale * (seed = (seed * 48271) % 2147483647)) / 2147483647);
}

/** The least time in ms, and the result. */
async function best(call) {
  const times = [];
  let result = await call();
  for (let spent = 0; times.length < 2 || (spent < 800 && times.length < 50); spent += times.at(-1)) {
    const start = performance.now();
    result = await call();
    times.push(performance.now() - start);
  }
  return [Math.min(...times), result];
}

function table(...rows) {
  const shown = (it) => (typeof it === 'number' ? Number(it.toPrecision(3)) : it);
  rows.splice(1, 0, rows[0].map(() => '---'));
  console.log(`${rows.map((row) => `| ${row.map(shown).join(' | ')} |`).join('\n')}\n`);
}

const sameNumbers = (a, b) => assert.ok(a === b || (a.length === b.length && a.every((it, at) => it === b[at])), 'the results differ');

module.exports = { noise, best, table, sameNumbers };
