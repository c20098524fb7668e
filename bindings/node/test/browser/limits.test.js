// What a browser limits: its stack, WebAssembly's memory, and a page's Content-Security-Policy.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { SCRIPT } = require('./chromium');
const { inPage } = require('./support');

/** Kernels that nest `n` deep, and give `a[x] + n` for small numbers. */
const NESTINGS = {
  brackets: (n) => `function (a) { return ${'(1 + '.repeat(n)}a[this.thread.x]${')'.repeat(n)}; }`,
  calls: (n) => `function (a) { const f = (v) => v + 1; return ${'f('.repeat(n)}a[this.thread.x]${')'.repeat(n)}; }`,
  blocks: (n) => `function (a) { let v = a[this.thread.x]; ${'{ v++; '.repeat(n)}${'}'.repeat(n)} return v; }`,
  branches: (n) => `function (a) { let v = a[this.thread.x]; ${'if (v < 1e6) { v++; '.repeat(n)}${'}'.repeat(n)} return v; }`,
  loops: (n) => `function (a) { let v = a[this.thread.x]; ${'for (let i = 0; i < a[0]; i++) { v++; '.repeat(n)}${'}'.repeat(n)} return v; }`,
  closures: (n) => `function (a) { return ${'(() => 1 + '.repeat(n)}a[this.thread.x]${')()'.repeat(n)}; }`,
  helpers: (n) => `function f0(v) { return v; } ${Array.from({ length: n }, (_, i) => `function f${i + 1}(v) { return f${i}(v) + 1; }`).join(' ')}
    function kernel(a) { return f${n}(a[this.thread.x]); }`,
  chain: (n) => `function (a) { return a[this.thread.x]${' + 1'.repeat(n)}; }`,
};
const DEPTHS = [10, 30, 60, 90, 120, 190, 250, 390, 500, 1500, 20000];

/** For each source, its result or its error's kind and whether the engine's stack ran out, and then a plain kernel's result. */
function outcomes({ sources, mode }) {
  const gpu = new GPU({ mode });
  const run = (source) => {
    try {
      return [...gpu.createKernel(source, { output: [2] })([1, 2.5])];
    } catch ({ kind, cause }) {
      return cause ? `${kind}, from ${cause}` : kind;
    }
  };
  return [...sources, 'function (a) { return a[this.thread.x] * 2; }'].map(run);
}

function inWorker({ program, script, ...value }) {
  const source = `importScripts('${location.origin}${script}'); onmessage = ({ data }) => postMessage((${program})(data));`;
  const worker = new Worker(URL.createObjectURL(new Blob([source])));
  worker.postMessage(value);
  return new Promise((resolve, reject) => Object.assign(worker, { onmessage: ({ data }) => resolve(data), onerror: ({ message }) => reject(new Error(message)) }));
}

for (const [name, nested] of Object.entries(NESTINGS)) {
  test(`${name} that nest too deeply are refused before a worker's stack runs out`, async () => {
    const got = await inPage(inWorker, { value: { program: String(outcomes), script: SCRIPT, sources: DEPTHS.map(nested), mode: 'cpu' } });
    assert.deepEqual(got, [...DEPTHS.map((n, at) => (n > 30 && got[at] === 'Limit' ? 'Limit' : [1 + n, 2.5 + n])), [2, 5]]);
  });
}

test('a call with little stack left is an error, and the library still works', async () => {
  const program = (source) => {
    const [gpu, kinds] = [new GPU({ mode: 'cpu' }), new Set()];
    const run = () => [...gpu.createKernel(source, { output: [2] })([1, 2.5])];
    const at = (depth) => (depth > 0 ? [at(depth - 1)][0] : run());
    const room = (depth = 0) => {
      try {
        return room(depth + 1);
      } catch {
        return depth;
      }
    };
    run();
    for (let depth = room() >> 1, isOver = false; !isOver; depth += 200) {
      try {
        at(depth);
      } catch (error) {
        isOver = !error.kind;
        kinds.add(error.kind);
      }
    }
    return { hadLimit: kinds.has('Limit'), after: run() };
  };
  assert.deepEqual(await inPage(program, { value: NESTINGS.helpers(90) }), { hadLimit: true, after: [91, 92.5] });
});

test("a result too large for WebAssembly's memory is an error, and the library still works", async () => {
  const program = async () => {
    const gpu = new GPU({ mode: 'cpu' });
    const kinds = [];
    const sources = ['return this.thread.x / 2', 'return [this.thread.x / 2, 1, 2, 3]', 'return this.thread.x * 1e9'];
    for (const [at, source] of sources.entries()) {
      for (const settings of [{}, { pipeline: true }, { asyncMode: true }, { resultType: Float64Array }]) {
        const kernel = gpu.createKernel(`function () { ${source}; }`, { output: [2 ** 15, at === 1 ? 2 ** 13 : 2 ** 15], flat: true, ...settings });
        kinds.push(await Promise.resolve().then(() => kernel()).then(() => 'no error', (error) => error.kind));
      }
    }
    return { kinds: [...new Set(kinds)], after: [...gpu.createKernel((a) => a * 2)(4)] };
  };
  assert.deepEqual(await inPage(program), { kinds: ['OutOfMemory'], after: [8] });
});

const underPolicy = (policy, program) => {
  // Playwright's own evaluation is exempt from the policy, so the program is a script of the page's.
  const files = { '/program.js': `globalThis.outcome = (${program})();` };
  return inPage(() => globalThis.outcome, { scripts: [SCRIPT, '/program.js'], files, headers: { 'Content-Security-Policy': policy } });
};

test('a page that forbids WebAssembly is told what to allow', async () => {
  const { kind, message } = await underPolicy("default-src 'self'", () => {
    try {
      return new GPU().createKernel(() => 1)();
    } catch ({ kind, message }) {
      return { kind, message };
    }
  });
  assert.equal(kind, 'Unavailable');
  assert.match(message, /Content-Security-Policy.*'wasm-unsafe-eval'/);
});

test('nothing needs `unsafe-eval`', async () => {
  const program = async () => {
    const results = [];
    for (const mode of ['cpu', 'webgl', 'webgl2', 'webgpu', 'dev']) {
      const gpu = new GPU({ mode });
      const functions = mode === 'dev' ? [] : [GPU.alias('twice', (v) => v * 2)];
      const source = mode === 'dev' ? (a) => a * 2 : 'a => twice(a)';
      results.push((await gpu.createKernel(source, { output: [1], functions }).exec(4))[0]);
    }
    return results;
  };
  assert.deepEqual(await underPolicy("default-src 'self'; script-src 'self' 'wasm-unsafe-eval'", program), [8, 8, 8, 8, 8]);
});
