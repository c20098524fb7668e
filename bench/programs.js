// Times operations against plain JavaScript, and pipelines against their own steps. It prints Markdown tables.
//   node programs.js [--mode MODE] [--only memory|operations|pipelines|growth]
// Each time is the best of several whole calls, and each result is checked. Build the package with `--release` first.
'use strict';
const { parseArgs } = require('node:util');

const { GPU, input } = require('../bindings/node');
const { chains, unsharp } = require('./js/chains');
const { best, noise, sameNumbers, table } = require('./js/measure');

const { mode = 'simd', only } = parseArgs({ options: { mode: { type: 'string' }, only: { type: 'string' } } }).values;
const gpu = new GPU({ mode });

/** For each operation: percell's call, and the loop that a programmer would write. */
function operations(length) {
  const [floats, bytes] = [noise(Float32Array, length, 1), noise(Uint8Array, length, 256)];
  const [mask, whole] = [bytes.map((it) => it & 1), Float32Array.from(bytes).reverse()];
  return {
    'Sort of floats': [() => gpu.sort(floats), () => floats.slice().sort()],
    'Argsort of floats': [() => gpu.argsort(floats), () => new Uint32Array(length).map((_, at) => at).sort((a, b) => floats[a] - floats[b] || a - b)],
    'Scan of bytes': [() => gpu.scan(bytes), () => {
      const sums = new Float64Array(length);
      for (let at = 0, sum = 0; at < length; at++) sums[at] = sum += bytes[at];
      return sums;
    }],
    'Histogram of bytes': [() => gpu.histogram(bytes, 256), () => {
      const counts = new Uint32Array(256);
      for (let at = 0; at < length; at++) counts[bytes[at]]++;
      return counts;
    }],
    'Scatter to 256 sums': [() => gpu.scatter(bytes, whole, 256, 'sum'), () => {
      const sums = new Float64Array(256);
      for (let at = 0; at < length; at++) sums[bytes[at]] += whole[at];
      return sums;
    }],
    'Filter of half': [() => gpu.filter(floats, mask), () => {
      const kept = new Float32Array(length);
      let count = 0;
      for (let at = 0; at < length; at++) if (mask[at]) kept[count++] = floats[at];
      return kept.slice(0, count);
    }],
  };
}

const parts = {
  // A process's peak can't be reset, so this comes first.
  async memory() {
    const picture = new Float32Array(12e6).fill(0.3);
    const pipeline = gpu.createPipeline(unsharp.steps((source) => gpu.createKernel(source, { output: unsharp.size })), { flat: true });
    const before = process.memoryUsage.rss();
    const { byteLength } = await pipeline(input(picture, unsharp.size));
    console.log(`The unsharp mask's first call takes ${((process.resourceUsage().maxRSS * 1024 - before - byteLength) / 1e6).toFixed(1)} MB beyond its input and output.\n`);
  },

  async operations() {
    const rows = [];
    for (const [name, calls] of Object.entries(operations(2 ** 22))) {
      const [[ours, got], [theirs, expected]] = [await best(calls[0]), await best(calls[1])];
      sameNumbers(got, expected);
      rows.push([name, theirs, ours, theirs / ours]);
    }
    table(['4M elements', 'JavaScript, ms', `${mode}, ms`, 'Ratio'], ...rows);
  },

  async pipelines() {
    const rows = [];
    for (const [name, { size, steps }] of Object.entries(chains)) {
      const picture = input(noise(Float32Array, size.reduce((a, b) => a * b), 1), size);
      const time = (fuse) => {
        const pipeline = gpu.createPipeline(steps((source, output = size) => gpu.createKernel(source, { output }), gpu), { fuse, flat: true });
        return best(() => pipeline(picture));
      };
      const [[apart, expected], [fused, got]] = [await time(false), await time(true)];
      sameNumbers(got, expected);
      rows.push([name, apart, fused, apart / fused]);
    }
    table(['Pipeline', 'Unfused, ms', 'Fused, ms', 'Ratio'], ...rows);
  },

  async growth() {
    const lengths = gpu.report.kind === 'cpu' ? [4e5, 4e6] : [4e4, 4e5];
    const [short, long] = lengths.map(operations);
    const rows = [];
    for (const name of Object.keys(short)) {
      const [[before], [after]] = [await best(short[name][0]), await best(long[name][0])];
      rows.push([name, before, after, after / before]);
    }
    const limit = 10 * (Math.log(lengths[1]) / Math.log(lengths[0])) ** 2;
    table([mode, ...lengths.map((it) => `${it}, ms`), `Ratio (n log² n is ${limit.toFixed(1)})`], ...rows);
  },
};

(async () => {
  for (const name of only ? [only] : Object.keys(parts)) await parts[name]();
})();
