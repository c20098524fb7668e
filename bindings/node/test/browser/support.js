// What the browser's test files share: one Chromium each, and pages in it.
'use strict';
const { after } = require('node:test');

const { launch, withPage } = require('./chromium');

let browser;
after(async () => (await browser)?.close());

/** `withPage`, in this file's browser. */
async function onPage(options, use) {
  return withPage(await (browser ??= launch()), options, use);
}

/** Runs a function in a new page that has the global `GPU`, and gives what it returns. */
function inPage(program, { value, ...options } = {}) {
  return onPage(options, (page) => page.evaluate(program, value));
}

/** Declares the tests in the page, and gives their names and options. */
function declare(mode) {
  globalThis.tests = globalThis.answerTests(new GPU({ mode }));
  return globalThis.tests.map(({ name, options }) => ({ name, options }));
}

/** Runs the tests of a page that has loaded `page-answers.js`, and gives how many there are. */
async function runDeclared(context, page, mode) {
  const tests = await page.evaluate(declare, mode);
  for (const [at, { name, options }] of tests.entries()) await context.test(name, options ?? {}, () => page.evaluate((at) => globalThis.tests[at].body(), at));
  return tests.length;
}

module.exports = { inPage, onPage, runDeclared };
