// The project's conformance cases, in a page.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { SCRIPT } = require('./chromium');
const { SETUPS } = require('./setups');
const { inPage } = require('./support');

const scripts = [SCRIPT, '/bindings/node/test/browser/cases.js'];

for (const { name, mode, before } of SETUPS) {
  test(`every case holds in ${name}`, async () => {
    const run = async (mode) => {
      const cases = await (await fetch('/testsuite/cases.json')).json();
      return { count: cases.length, failures: await runCases(new GPU({ mode }), cases) };
    };
    const { count, failures } = await inPage(run, { value: mode, scripts, before });
    assert.deepEqual(failures, []);
    assert.ok(count > 300);
  });
}
