// The tests of `../answers.js`, in a page.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { SCRIPT } = require('./chromium');
const { SETUPS } = require('./setups');
const { onPage, runDeclared } = require('./support');

const scripts = [SCRIPT, '/bindings/node/test/browser/page-answers.js', '/bindings/node/test/answers.js'];

for (const { name, mode, before } of SETUPS) {
  test(`ordinary programs in ${name}`, async (context) => assert.ok((await onPage({ scripts, before }, (page) => runDeclared(context, page, mode))) > 25));
}

test('the mode `auto` has doubles and checks', async () => {
  const program = () => {
    const gpu = new GPU();
    const tenths = gpu.createKernel(function () { return (this.thread.x + 1) / 10; }, { output: [2], precision: 'double', pipeline: true })();
    const sines = gpu.createKernel(function (a) { return Math.sin(a[this.thread.x]); }, { precision: 'double' })([0.1, 0.2, 0.3, 0.4, 0.5]);
    try {
      return gpu.createKernel(function (a) { return a[this.thread.x + 1] * 2; }, { checked: true })([1, 2]);
    } catch ({ kind }) {
      return [gpu.reduce(tenths, 'sum'), sines.every((it, at) => Math.abs(it - Math.sin((at + 1) / 10)) < 1e-16), kind];
    }
  };
  assert.deepEqual(await onPage({}, (page) => page.evaluate(program)), [0.1 + 0.2, true, 'Check']);
});
