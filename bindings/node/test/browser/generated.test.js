// The WebAssembly that backend `simd` generates, against the reference interpreter.
/* global withCase */
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const CASES = require('../../../../testsuite/cases.json');
const { trial } = require('../../../../testsuite/random/trial');
const { SCRIPT } = require('./chromium');
const OPERATIONS = require('./operations');
const { inPage, onPage } = require('./support');

const scripts = [SCRIPT, '/bindings/node/test/browser/cases.js'];
/** The variable `PERCELL_SEEDS=FIRST,COUNT` picks other random kernels. */
const [FIRST_SEED, SEEDS] = (process.env.PERCELL_SEEDS ?? '1,90').split(',').map(Number);

/** Keeps a weak reference to each instance that the page makes, and lets a test move the clock. */
function watch() {
  globalThis.instances = [];
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(module, imports) {
      super(module, imports);
      if (this.exports.run) globalThis.instances.push(new WeakRef(this));
    }
  };
  let time = 0;
  const now = performance.now.bind(performance);
  performance.now = () => now() + (time += globalThis.tick ?? 0);
}

/** Each case's first call seems to take seconds, so its second gets code for the interior. */
async function compare(cases) {
  const [reference, generating] = [new GPU({ mode: 'simd-portable' }), new GPU({ mode: 'cpu' })];
  const outcome = async (call) => call().catch((error) => [error.kind]);
  const found = { devices: [reference.report.device, generating.report.device], differences: [], interiors: 0 };
  for (const it of cases) {
    const expected = await withCase(reference, it, outcome);
    await withCase(generating, it, async (call) => {
      globalThis.tick = 1000;
      const [general, before] = [await outcome(call), globalThis.instances.length];
      globalThis.tick = 0;
      for (const [routine, got] of Object.entries({ general, interior: await outcome(call) })) {
        const at = expected.findIndex((want, at) => !Object.is(got[at], want));
        if (at >= 0 || got.length !== expected.length) found.differences.push(`${it.name}, ${routine}: value ${at} is ${got[at]}, and not ${expected[at]}`);
      }
      found.interiors += globalThis.instances.length - before;
      if (typeof expected[0] === 'string') found.differences.push(`${it.name}: ${expected[0]}`);
    });
  }
  return found;
}

async function assertSameBits(cases, leastInteriors) {
  const { devices, differences, interiors } = await inPage(compare, { value: cases, scripts, before: watch });
  assert.deepEqual(devices, ['scalar interpreter', 'SIMD128 machine code']);
  assert.deepEqual(differences, []);
  assert.ok(interiors >= leastInteriors, `only ${interiors} of ${cases.length} cases had code for their interior`);
}

test("the conformance cases have the interpreter's bits", () => assertSameBits(CASES.filter((it) => !it.error), 100));

test("each operation and each kind of load has the interpreter's bits", () => assertSameBits(OPERATIONS, OPERATIONS.length));

test("random kernels have the interpreter's bits", () => {
  const families = ['language', 'grids', 'floats', 'grids', 'doubles', 'javascript'];
  const seeds = Array.from({ length: SEEDS }, (_, at) => FIRST_SEED + at);
  return assertSameBits(seeds.flatMap((seed) => JSON.parse(trial(families[seed % families.length], seed).line())), SEEDS / 2);
});

function squares() {
  const gpu = new GPU({ mode: 'cpu' });
  const kernel = gpu.createKernel('function (a) { return a[this.thread.x] * a[this.thread.x]; }', { output: [5] });
  return { report: gpu.report, result: Array.from(kernel([1, 2, 3, 4, 0.5])) };
}

test('an engine without SIMD128 interprets, and the report says why', async () => {
  const { report, result } = await inPage(squares, { before: () => (WebAssembly.validate = () => false) });
  assert.deepEqual(result, [1, 4, 9, 16, 0.25]);
  assert.equal(report.device, 'scalar interpreter');
  assert.match(report.details['no machine code'], /lacks SIMD128/);
});

test('a routine that the engine refuses is interpreted', async () => {
  const before = () => {
    WebAssembly.Module = class extends WebAssembly.Module {
      constructor(bytes) {
        super(bytes);
        if (WebAssembly.Module.exports(this).some((it) => it.name === 'run')) throw (globalThis.refusal = new WebAssembly.CompileError('too large'));
      }
    };
  };
  const [{ result }, hasRefused] = await onPage({ before }, async (page) => [await page.evaluate(squares), await page.evaluate('Boolean(refusal)')]);
  assert.deepEqual([result, hasRefused], [[1, 4, 9, 16, 0.25], true]);
});

test('a kernel with the largest local array is interpreted', async () => {
  const run = () => {
    const source = 'function (n) { const a = new Float32Array(65536); for (let i = 0; i < 65536; i += n) a[i] = i + 0.5; return a[n * this.thread.x]; }';
    return [Array.from(new GPU({ mode: 'cpu' }).createKernel(source, { output: [3] })(7)), globalThis.instances.length];
  };
  assert.deepEqual(await inPage(run, { before: watch }), [[0.5, 7.5, 14.5], 0]);
});

test('a kernel with more constants and values than an engine has locals is compiled', async () => {
  const run = () => {
    const lines = Array.from({ length: 9000 }, (_, at) => `h = (Math.imul(h ^ (h >>> 13), ${2 * at + 3}) + (h << 7) + ${at}) | 0;`);
    const source = `function () { let h = this.thread.x; ${lines.join('\n')} return h; }`;
    return { source, result: Array.from(new GPU({ mode: 'cpu' }).createKernel(source, { output: [6] })()), routines: globalThis.instances.length };
  };
  const { source, result, routines } = await inPage(run, { before: watch });
  const plain = new Function(`return ${source}`)();
  assert.deepEqual(result, [0, 1, 2, 3, 4, 5].map((x) => plain.call({ thread: { x } })));
  assert.ok(routines > 0);
});

test("a destroyed kernel's routines are freed", () =>
  onPage({ before: watch }, async (page) => {
    await page.evaluate(() => {
      const gpu = new GPU({ mode: 'cpu' });
      for (let at = 0; at < 20; at++) gpu.createKernel(`function () { return this.thread.x * ${at}; }`, { output: [8] })();
      gpu.kernels.slice(1).forEach((it) => it.destroy());
      globalThis.kept = gpu;
    });
    await page.requestGC();
    assert.deepEqual(await page.evaluate(() => [globalThis.instances.length, globalThis.instances.filter((it) => it.deref()).length]), [20, 1]);
  }));
