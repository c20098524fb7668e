// What a page can see of a function's outer variables, without the plugin.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { SCRIPT } = require('./chromium');
const { CLOSURE, CLOSURE_TEXT } = require('./closure-script');
const { onPage } = require('./support');

/** `see(fn, ...names)` gives each name's value, or why it has none. */
const SEE = `function see(fn, ...names) {
  const found = closure.variablesOf(fn, names);
  return names.map((it) => (found.has(it) ? found.get(it).read() : closure.hides(fn, it) ? 'hidden' : 'unknown'));
}`;

/** Opens a page with this body, and gives its `outcome`. */
function outcomeOf(body, { files, headers, first = [SCRIPT] } = {}) {
  const head = [...first, CLOSURE].map((it) => `<script src="${it}"></script>`).join('');
  const options = { scripts: [], body: head + body, headers, files: { [CLOSURE]: `${CLOSURE_TEXT}\n${SEE}`, ...files } };
  return onPage(options, (page) => page.evaluate(() => globalThis.outcome));
}

const inline = (text) => outcomeOf(`<script>${text}</script>`);
const external = (text, options) => outcomeOf('<script src="/app.js"></script>', { ...options, files: { '/app.js': text } });

for (const [name, run] of Object.entries({ inline, external })) {
  test(`an ${name} script's globals are seen, as they are now`, async () => {
    const [before, after, plain] = await run(`const a = 1; let b = 2; var c = 3; window.d = 4; class E {} function f() {} const length = 7, Node = 8;
      const kernel = () => [a, b, c, d, E.name, f.name, length, Node];
      const copy = rebuilt(closure, () => [a, b, c, d, length, Node]), before = copy();
      b = c = d = 9;
      var outcome = [before, copy(), [a, b, c, d, length, Node], see(kernel, 'E', 'f')[0] === E];`);
    assert.deepEqual([before, after], [[1, 2, 3, 4, 7, 8], plain]);
  });

  test(`in an ${name} script, a global is not taken for a function's variable`, async () => {
    // `K` stands for a kernel that reads `size`, which is 1 where it is the global.
    const CASES = [
      'K',
      '(function (size) { return K; })(2)',
      '(function (a, size = 2) { return K; })()',
      '(({ a: [size] }) => K)({ a: [2] })',
      '(({ size }) => { return K; })({ size: 2 })',
      '(size => K)(2)',
      '((...size) => K)(2)',
      '({ make(size) { return K; } }).make(2)',
      '(() => { const a = [1, 2], size = 2; return K; })()',
      '(() => { const { a, size } = { size: 2 }; return K; })()',
      '(() => { const kernel = K; let size = 2; return kernel; })()',
      '(() => { if (true) { var size = 2; } return K; })()',
      '(() => { for (const size of [2]) return K; })()',
      '(() => { for (let size = 2; ; ) { return K; } })()',
      '(() => { try { throw 2; } catch (size) { return K; } })()',
      '(() => { function size() {} return K; })()',
      `(() => { const a = '}', b = /[}"]/, c = \`\${1}}\`, size = 2; /* } */ return K; })()`,
      '(() => { { const size = 2; } return K; })()',
      '(() => { for (const size of []) {} return K; })()',
      '(() => { function other(size) {} const more = size => size, most = (size) => { }; return K; })()',
      '(() => { const a = { size: 2 }, b = { size }, c = [size, size], d = a.size; Math.max(size, size); return K; })()',
      '(() => { if (size) { return K; } })()',
      "(() => { /* const size */ 'let size'; return K; })()",
    ];
    const kernels = CASES.map((it, at) => it.replace('K', `function () { return [size, ${at}][0]; }`));
    const outcome = await run(`const size = 1; var outcome = [${kernels.join(',\n')}].map((it) => [see(it, 'size')[0], it() === 1 ? 1 : 'hidden']);`);
    outcome.forEach(([seen, expected], at) => assert.equal(seen, expected, CASES[at]));
  });
}

test("the browser's globals and elements are not seen", async () => {
  const names = ['name', 'length', 'top', 'status', 'innerWidth', 'blur', 'Range', 'event', 'gain', 'toString'];
  const outcome = await outcomeOf(`<input id="gain"><script>var outcome = see(function () { return 1; }, ...${JSON.stringify(names)});</script>`);
  assert.deepEqual(outcome, names.map(() => 'unknown'));
});

test("a module's variables are known to be hidden, and a script's globals are seen from it", async () => {
  const files = {
    '/main.js': "import kernel from './kernel.js'; kernel();",
    '/kernel.js': `import { clamp, other as mod } from './tools.js'; import * as fract from './tools.js';
      const size = 2; function step() {}
      export default () => (globalThis.outcome = see(() => step(size, shared), 'size', 'step', 'clamp', 'mod', 'fract', 'mix', 'shared'));`,
    '/tools.js': 'export const clamp = 1, other = 2;',
  };
  const globals = '<script>var size = 1; const shared = 3;</script>';
  assert.deepEqual(await outcomeOf(`${globals}<script type="module" src="/main.js"></script>`, { files }), [...Array(5).fill('hidden'), 'unknown', 3]);
  const module = "const size = 2; globalThis.outcome = see(() => size + shared, 'size', 'shared');";
  assert.deepEqual(await outcomeOf(`${globals}<script type="module">${module}</script>`), ['hidden', 3]);
});

test("if its script can't be read, a function sees globals only in a page of classic scripts", async () => {
  const script = "<script>var size = 1, outcome = see(new Function('return size'), 'size', 'NaN');</script>";
  assert.deepEqual(await outcomeOf(script), [1, NaN]);
  assert.deepEqual(await outcomeOf(script, { first: [] }), ['unknown', NaN]);
  assert.deepEqual(await outcomeOf(`<script type="module"></script>${script}`), ['unknown', NaN]);
});

test('a script may have its own variable of a standard name', async () => {
  assert.deepEqual(await inline("const Int8Array = 5; var outcome = see(() => Int8Array, 'Int8Array');"), [5]);
});

test("a worker's scripts have globals too", async () => {
  const files = { '/worker.js': `importScripts('${CLOSURE}'); const size = 1, gain = 1; postMessage(((gain) => see(() => size * gain, 'size', 'gain'))(2));` };
  const body = "<script>var outcome = new Promise((resolve) => (new Worker('/worker.js').onmessage = ({ data }) => resolve(data)));</script>";
  assert.deepEqual(await outcomeOf(body, { files }), [1, 'hidden']);
});

test('without eval, `var` and functions are seen, and only other names cause a report', async () => {
  const program = `const a = 1; var b = 2; let reports = 0;
    document.addEventListener('securitypolicyviolation', () => reports++);
    const step = (...names) => new Promise((resolve) => { const seen = see(() => a + b, ...names); setTimeout(() => resolve([seen, reports]), 200); });
    var outcome = (async () => [await step('NaN', 'undefined', 'Infinity', 'b'), (await step('Math', 'Float32Array'))[1], await step('a', 'clamp')])();`;
  const headers = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };
  assert.deepEqual(await external(program, { headers }), [[[NaN, undefined, Infinity, 2], 0], 0, [['unknown', 'unknown'], 1]]);
});
