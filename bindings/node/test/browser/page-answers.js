// Lets a page load `../answers.js` or `../language.js` by a script tag after this one.
'use strict';

globalThis.module = {};

/** Gives the tests for a `GPU`, each with a `name`, a `body` and perhaps `options`. */
globalThis.answerTests = function (gpu) {
  const shown = (it) => (typeof it !== 'object' || it === null ? (Object.is(it, -0) ? '-0' : String(it)) : `${it.constructor.name}(${Object.keys(it).sort().map((key) => `${key}: ${shown(it[key])}`)})`);
  const deepEqual = (got, expected, message = '') => {
    if (shown(got) !== shown(expected)) throw new Error(`${shown(got).slice(0, 500)} is not ${shown(expected).slice(0, 500)}\n${message}`);
  };
  const tests = [];
  const test = (name, ...rest) => tests.push({ name, body: rest.pop(), options: rest[0] });
  module.exports({ test, deepEqual, input: GPU.input }, gpu);
  return tests;
};
