// Random kernels in everyday JavaScript give what the function itself does. `PERCELL_SEEDS=FIRST,LAST` picks other ones.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { faultOf, shrunk, trial } = require('../../../testsuite/random/everyday/trial');
const { EVERY_MODE, inModes, range } = require('./support');

const QUICK_COUNTS = { cpu: 600, 'simd-portable': 150, gles2: 8, gles3: 15, gles31: 15, wgpu: 15 };
/** A driver takes long to compile, so a quick batch on one has only the shortest of these many seeds. */
const DRIVER_CANDIDATES = 40;
const MAX_REFUSED_SHARE = 0.1;
/** In a small batch, chance alone may give this many refusals more. */
const SPARE_REFUSALS = 2;
const MAX_SHRUNK = 5;

/** Each mode has seeds of its own. */
function quickSeeds(mode) {
  const seeds = range(Math.max(QUICK_COUNTS[mode], DRIVER_CANDIDATES), (at) => 1000 * EVERY_MODE.indexOf(mode) + at);
  const sizes = new Map(seeds.map((seed) => [seed, trial(seed).source.length]));
  return seeds.sort((a, b) => sizes.get(a) - sizes.get(b)).slice(0, QUICK_COUNTS[mode]).sort((a, b) => a - b);
}

function seedsOf(mode) {
  if (!process.env.PERCELL_SEEDS) return quickSeeds(mode);
  const [first, last = first] = process.env.PERCELL_SEEDS.split(',').map(Number);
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
