// The tests of `../answers.js`, in a page.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { SCRIPT } = require('./chromium');
const { SETUPS } = require('./setups');
const { onPage } = require('./support');

const scripts = [SCRIPT, '/bindings/node/test/browser/page-answers.js', '/bindings/node/test/answers.js'];

/** Declares the tests in the page, and gives their names and options. */
function declare(mode) {
  globalThis.tests = globalThis.answerTests(new GPU({ mode }));
  return globalThis.tests.map(({ name, options }) => ({ name, options }));
}

for (const { name, mode, before } of SETUPS) {
  test(`ordinary programs in ${name}`, (context) =>
    onPage({ scripts, before }, async (page) => {
      const tests = await page.evaluate(declare, mode);
      assert.ok(tests.length > 25);
      for (const [at, { name, options }] of tests.entries()) await context.test(name, options ?? {}, () => page.evaluate((at) => globalThis.tests[at].body(), at));
    }));
}
