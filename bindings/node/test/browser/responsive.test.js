// Asynchronous calls on the CPU: in slices of time, and on workers where the page is isolated.
/* global given, isSame, memories, runs, uneven, watched */
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { ISOLATION } = require('./server');
const { inPage } = require('./support');

/** Gives the page some kernels, and a record of its workers' runs and of its memories. */
function prepare() {
  Object.assign(globalThis, { runs: 0, memories: new Set() });
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (message) {
    if (message?.index === 0) globalThis.runs++;
    if (message) globalThis.memories.add(message.memory);
    postMessage.call(this, message);
  };
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(module, imports) {
      super(module, imports);
      if (this.exports.memory) globalThis.memories.add(this.exports.memory);
    }
  };
  // Its first rows are cheap, so that their time says nothing of the others'.
  globalThis.uneven = (output, settings) =>
    new GPU({ mode: 'cpu' }).createKernel(
      `function (a, tiny, repeats) {
        const { x, y, z } = this.thread, table = [0.5, 0.25, 2, 3, 1.5];
        let sum = a[Math.max(x - 1, 0)] + table[(x + y) % 5] + tiny[x & 1];
        for (let i = 0; i < (y < 8 ? 1 : repeats); i++) sum = Math.sqrt(sum + i + z);
        return [sum, x, y + z];
      }`,
      { output, flat: true, ...settings },
    );
  globalThis.given = [Float32Array.from({ length: 512 }, (_, at) => at / 7), Uint8Array.of(3, 9)];
  globalThis.isSame = (a, b) => a.length === b.length && a.every((it, at) => Object.is(it, b[at]));
  /** Counts the timers that fire while it waits for `start`'s promise. */
  globalThis.watched = async (start) => {
    let ticks = 0;
    const [timer, began] = [setInterval(() => ticks++, 1), performance.now()];
    const result = await start().finally(() => clearInterval(timer));
    return { result, ticks, ms: performance.now() - began };
  };
}

/** A slice is 8 ms. The rest is for a busy machine. */
function assertResponsive({ ticks, ms }) {
  assert.ok(ticks >= 3 && ms / ticks < 80, `${ticks} timers fired in ${ms} ms`);
}

async function longCall() {
  const kernel = uneven([203, 61, 3]);
  kernel.build(...given, 8000);
  const { result, ...times } = await watched(() => kernel.exec(...given, 8000));
  const again = await kernel.exec(...given, 8000);
  const expected = kernel(...given, 8000);
  return { ...times, isRight: isSame(result, expected) && isSame(again, expected), runs };
}

const PAGES = {
  'in slices without isolation': { headers: {}, usesWorkers: false },
  'on workers in an isolated page': { headers: ISOLATION, usesWorkers: true },
  'in slices where a policy forbids workers': { headers: { ...ISOLATION, 'Content-Security-Policy': "worker-src 'none'" }, usesWorkers: false },
};

for (const [name, { headers, usesWorkers }] of Object.entries(PAGES)) {
  test(`a long call runs ${name}, with the bits of one that blocks`, async () => {
    const found = await inPage(longCall, { headers, before: prepare });
    assertResponsive(found);
    assert.deepEqual([found.isRight, found.runs], [true, usesWorkers ? 2 : 0]);
  });

  test(`a fault ${name} names its cell, and the next call works`, async () => {
    const run = async () => {
      const source = 'function (bad) { let n = 0.5; for (let i = 0; i < 3000 || this.thread.x + 100 * this.thread.y + 10000 * this.thread.z === bad; i++) n = Math.sqrt(n + 2); return n; }';
      const kernel = new GPU({ mode: 'cpu' }).createKernel(source, { output: [100, 100, 2], flat: true });
      const { kind, message } = await kernel.exec(17_342).catch((error) => error);
      return { kind, message, isRight: isSame(await kernel.exec(-1), kernel(-1)), runs };
    };
    const { kind, message, isRight, runs } = await inPage(run, { headers, before: prepare });
    assert.deepEqual([kind, isRight, runs > 0], ['LoopLimit', true, usesWorkers]);
    assert.match(message, /cell \(42, 73, 1\)/);
  });
}

test('a cancelled run gives its workers up to the next', async () => {
  const run = async () => {
    const kernel = uneven([512, 512]);
    // The package stops jobs only when its host exits. This one would take many minutes.
    const job = kernel.engine.current().addon.start([...given, 4e6], true);
    const ended = job.ended().then(() => job.results());
    while (runs === 0) await new Promise((resolve) => setTimeout(resolve, 10));
    job.stop();
    const { kind } = await ended.catch((error) => error);
    let result;
    while (runs === 1) result = await kernel.exec(...given, 200);
    return [kind, isSame(result, kernel(...given, 200))];
  };
  assert.deepEqual(await inPage(run, { headers: ISOLATION, before: prepare }), ['Cancelled', true]);
});

test('the interpreter takes turns too', async () => {
  const run = async () => {
    const kernel = uneven([40, 40], { checked: true });
    const expected = kernel(...given, 400);
    const { result, ...times } = await watched(() => kernel.exec(...given, 400));
    return { ...times, backend: kernel.backend, isRight: isSame(result, expected) };
  };
  const found = await inPage(run, { before: prepare });
  assertResponsive(found);
  assert.deepEqual([found.backend, found.isRight], ['cpu', true]);
});

test('many short calls, and the steps of a pipeline, share their slices', async () => {
  const run = async () => {
    const gpu = new GPU({ mode: 'cpu' });
    const step = gpu.createKernel('function (a) { let n = a[this.thread.x]; for (let i = 0; i < 200; i++) n = Math.sqrt(n + 1.5); return n; }', { output: [512] });
    const pipeline = gpu.createPipeline((a) => Array.from({ length: 2000 }).reduce((state) => step(state), a));
    await pipeline(given[0]);
    const inTurn = async () => {
      for (let call = 0; call < 2000; call++) await step.exec(given[0]);
    };
    const atOnce = () => Promise.all(Array.from({ length: 60 }, () => step.setOutput([512, 32]).exec(given[0]))).then(() => undefined);
    return [await watched(() => pipeline(given[0]).then(() => undefined)), await watched(inTurn), await watched(atOnce)];
  };
  (await inPage(run, { before: prepare })).forEach(assertResponsive);
});

test('short calls stay on the calling thread, and long ones leave memory flat', async () => {
  const run = async () => {
    const kernel = uneven([256, 256]);
    const bytes = () => [...memories].map((it) => it.buffer.byteLength);
    await uneven([16]).exec(...given, 1);
    const [short, sizes] = [runs, []];
    for (let call = 0; call < 40; call++) {
      await kernel.exec(...given, 400);
      if (call === 9 || call === 39) sizes.push(bytes());
    }
    return { short, long: runs, sizes };
  };
  const { short, long, sizes } = await inPage(run, { headers: ISOLATION, before: prepare });
  assert.equal(short, 0);
  assert.ok(long >= 38, `${long} calls had workers`);
  assert.equal(sizes[0].length, 2);
  assert.deepEqual(sizes[1], sizes[0]);
});

test('a worker of the page shares its long calls too', async () => {
  const worker = `importScripts('/bindings/node/dist/percell-browser.min.js'); (${prepare})(); (${longCall})().then(postMessage);`;
  const run = () => new Promise((resolve, reject) => Object.assign(new Worker('/worker.js'), { onmessage: ({ data }) => resolve(data), onerror: reject }));
  const { isRight, runs } = await inPage(run, { headers: ISOLATION, files: { '/worker.js': worker } });
  assert.deepEqual([isRight, runs], [true, 2]);
});
