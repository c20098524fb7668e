// Random kernels in everyday JavaScript give what the function itself does. `PERCELL_SEEDS=FIRST,LAST` picks other ones.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { faultOf, shrunk, trial } = require('../../../testsuite/random/everyday/trial');
const { EVERY_MODE, inModes, range } = require('./support');

/** A driver takes long to compile, so the GPU modes get few. */
const QUICK_COUNTS = { cpu: 500, 'simd-portable': 100, gles2: 15, gles3: 15, gles31: 15, wgpu: 15 };
const MAX_REFUSED_SHARE = 0.1;
/** In a small batch, chance alone may give this many refusals more. */
const SPARE_REFUSALS = 2;
const MAX_SHRUNK = 5;

/** In the quick batch, each mode has seeds of its own. */
function seedsOf(mode) {
  const start = 1000 * EVERY_MODE.indexOf(mode);
  const [first, last = first] = process.env.PERCELL_SEEDS?.split(',').map(Number) ?? [start, start + QUICK_COUNTS[mode] - 1];
  assert.ok(first <= last, 'PERCELL_SEEDS is FIRST,LAST');
  return range(last - first + 1, (at) => first + at);
}

inModes(EVERY_MODE, (gpu, mode) => {
  test(`random kernels on ${mode}`, async (context) => {
    const [seeds, refused, failed, reports] = [seedsOf(mode), [], [], []];
    for (const seed of seeds) {
      const tried = trial(seed);
      const fault = faultOf(gpu, tried);
      if (!fault) continue;
      (fault.isLimit ? refused : failed).push(seed);
      if (!fault.isLimit && reports.length < MAX_SHRUNK) reports.push(`Seed ${seed}, shrunk:\n${await shrunk(gpu, tried, fault)}`);
    }
    context.diagnostic(`${refused.length} of ${seeds.length} kernels passed a limit`);
    assert.ok(failed.length === 0, [`These seeds fail: ${failed.join(', ')}`, ...reports].join('\n\n'));
    assert.ok(refused.length <= MAX_REFUSED_SHARE * seeds.length + SPARE_REFUSALS, `Too many seeds pass a limit: ${refused.join(', ')}`);
  });
});

test('a failure is shrunk to little more than its cause', async () => {
  const failing = { createKernel: (source) => assert.fail(`${source}`.includes('.reduce(') ? 'it reduces' : 'it is fine') };
  const tried = range(100, trial).find(({ source }) => source.length > 2000 && source.split('const kernel')[1].includes('.reduce('));
  const report = await shrunk(failing, tried, faultOf(failing, tried));
  assert.ok(report.includes('.reduce(') && report.length < tried.source.length / 2, report);
});
