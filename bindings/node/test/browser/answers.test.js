// The tests of `../answers.js`, in a page.
'use strict';
const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { test } = require('node:test');

const { SCRIPT } = require('./chromium');
const { SETUPS } = require('./setups');
const { onPage } = require('./support');

const files = { '/answers.js': `const module = {};\n${readFileSync(require.resolve('../answers'), 'utf8')}` };

/** Declares the tests in the page, and gives their names and options. */
function declare(mode) {
  const shown = (it) => (typeof it !== 'object' ? (Object.is(it, -0) ? '-0' : String(it)) : `${it.constructor.name}(${Object.values(it).map(shown)})`);
  const deepEqual = (got, expected, message = '') => {
    if (shown(got) !== shown(expected)) throw new Error(`${shown(got).slice(0, 500)} is not ${shown(expected).slice(0, 500)}\n${message}`);
  };
  const tests = (globalThis.tests = []);
  const test = (name, ...rest) => tests.push({ name, body: rest.pop(), options: rest[0] });
  module.exports({ test, deepEqual, input: GPU.input }, new GPU({ mode }));
  return tests.map(({ name, options }) => ({ name, options }));
}

for (const { name, mode, before } of SETUPS) {
  test(`ordinary programs in ${name}`, (context) =>
    onPage({ scripts: [SCRIPT, '/answers.js'], files, before }, async (page) => {
      const tests = await page.evaluate(declare, mode);
      assert.ok(tests.length > 25);
      for (const [at, { name, options }] of tests.entries()) await context.test(name, options ?? {}, () => page.evaluate((at) => globalThis.tests[at].body(), at));
    }));
}
