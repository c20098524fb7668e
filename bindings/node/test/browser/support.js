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

module.exports = { inPage, onPage };
