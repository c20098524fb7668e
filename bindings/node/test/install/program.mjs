// What install.test.js runs in a project that has installed percell, under any runtime. Its argument lists the modes.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';

const require = createRequire(import.meta.url);
const modes = process.argv[2].split(',');

// At first only workers have the package, so Node would unload the addon with each, under its threads.
for (let round = 0; round < 3; round++) {
  const worker = new Worker(new URL('./worker.mjs', import.meta.url));
  const [[sum]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  assert.equal(sum, 999 * 500 * 1000);
}

const { GPU, input } = await import('percell');
assert.equal(require('percell').GPU, GPU);
globalThis.GPU = require('percell');
require('./cases.js');
const cases = JSON.parse(readFileSync('cases.json', 'utf8'));

for (const mode of modes) {
  const gpu = new GPU({ mode });
  assert.deepEqual(await globalThis.runCases(gpu, cases), [], mode);

  const kept = gpu.createKernel(function (k) { return k; }, { output: [1024, 1024], pipeline: true });
  const before = process.memoryUsage().rss;
  for (let call = 0; call < 400; call++) kept(call);
  const megabytes = (process.memoryUsage().rss - before) / 2 ** 20;
  assert.ok(megabytes < 600, `1,600 MB of abandoned textures still take ${megabytes} MB in mode ${mode}`);
}

const tests = [];
require('./answers.js')({ test: (...parts) => tests.push(parts.at(-1)), deepEqual: assert.deepEqual, input }, new GPU({ mode: 'cpu' }));
assert.ok(tests.length > 30);
for (const test of tests) await test();

let refusal;
try {
  new GPU({ mode: 'headlessgl' });
} catch (error) {
  refusal = error.message;
}
console.log(JSON.stringify({ report: JSON.stringify(new GPU().report), refusal }));
