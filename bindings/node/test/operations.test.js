// Operations on whole arrays, and pipelines of them. `answers.js` has more, which run in browsers too.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { GPU, Texture, input } = require('..');
const { inModes, floats, numbers, range, refused } = require('./support');

inModes(['cpu', 'headlessgl'], (gpu) => {
  test('results keep their type, and plain arrays are doubles', () => {
    assert.deepEqual(gpu.sort(Uint8ClampedArray.of(3, 1, 2)), Uint8ClampedArray.of(1, 2, 3));
    assert.deepEqual(gpu.sort([0.3, 0.1, 10, 9]), Float64Array.of(0.1, 0.3, 9, 10));
    assert.deepEqual(gpu.scan([0.1, 0.2]), Float64Array.of(0.1, 0.1 + 0.2));
    assert.deepEqual(gpu.scan(Int32Array.of(2 ** 24, 1)), Float64Array.of(2 ** 24, 2 ** 24 + 1));
    assert.deepEqual(gpu.filter([1, 2, 3], [true, false, true]), floats(1, 3));
    assert.deepEqual(gpu.filter([0.1, 0.2, 1e300], gpu.upload([1, 0, 1])), Float64Array.of(0.1, 1e300));
    assert.deepEqual(gpu.filter(floats(1, 2), new Uint8Array(2)), floats());
    assert.deepEqual([gpu.scan([]), gpu.histogram([], 2), gpu.reduce([], 'sum')], [floats(), floats(0, 0), 0]);
  });

  test('rows, vectors and components', () => {
    const rows = [floats(3, 1, 2), floats(6, 5, 4)];
    assert.deepEqual(gpu.sort(rows), [floats(1, 2, 3), floats(4, 5, 6)]);
    assert.deepEqual(gpu.scan(rows, { flat: true }), floats(3, 4, 6, 6, 11, 15));
    assert.deepEqual(gpu.reduce(rows, 'mean', { byComponent: true }), floats(4.5, 3, 3));
    const vectors = gpu.createKernel(function () { return [this.thread.x, 10]; }, { output: [3] })();
    assert.deepEqual(gpu.scan(vectors), [floats(0, 10), floats(1, 20), floats(3, 30)]);
  });

  test('an upload is a texture that kernels read as they would the array', () => {
    const flags = gpu.upload([true, false]);
    assert.ok(flags instanceof Texture);
    assert.deepEqual(gpu.createKernel(function (a) { return a[this.thread.x] === true ? 5 : 7; })(flags), floats(5, 7));
    assert.deepEqual(gpu.upload(input(Int16Array.of(1, 2, 3, -4), [2, 2])).toArray(), [Int16Array.of(1, 2), Int16Array.of(3, -4)]);
  });

  test('a function gives the same as a pipeline and as it stands', async () => {
    const relax = gpu.createKernel(function (a, mean, round) { return (a[this.thread.x] + mean) / 2 + round; });
    const steps = (start) => {
      const { values, mean } = gpu.repeat(50, { values: start, mean: 0 }, ({ values }, round) => {
        const mean = gpu.reduce(values, 'mean');
        gpu.stopIf(round, '>=', 2);
        return { values: relax(values, mean, round), mean };
      });
      return { sorted: gpu.sort(values, { descending: true }), mean };
    };
    const expected = { sorted: floats(7.5, 6.5), mean: 5 };
    assert.deepEqual(steps(floats(0, 8)), expected);
    assert.deepEqual(await gpu.createPipeline(steps)(floats(0, 8)), expected);
  });

  test("a loop's body is ordinary JavaScript, and its limit may be an argument", async () => {
    const add = gpu.createKernel(function (a, b) { return a[this.thread.x] + b; });
    const steps = (start, limit, step) => gpu.repeat(9, { at: { values: start }, rounds: 0, isOdd: false, names: [], step }, ({ at, rounds, isOdd, names, step }, round) => {
      const values = gpu.repeat(2, at.values, (it) => add(it, round === 0 ? 10 : round));
      gpu.stopIf(gpu.reduce(values, 'sum'), '>', limit);
      return { step, rounds: rounds + 1, at: { values }, isOdd: !isOdd, names: [...names, `round ${round}`] };
    });
    const pipeline = gpu.createPipeline(steps);
    const stopped = { step: 0.1, rounds: 3, at: { values: floats(27, 28) }, isOdd: true, names: ['round 0', 'round 1', 'round 2'] };
    assert.deepEqual(await pipeline([1, 2], 50, 0.1), stopped);
    assert.deepEqual(await pipeline([1, 2], 1e6, 0.1), steps([1, 2], 1e6, 0.1));
    const outer = gpu.createPipeline((start) => add(pipeline(start, 50, 0).at.values, 1));
    assert.deepEqual(await outer([1, 2]), floats(28, 29));
  });

  test('what would go wrong in a recording is refused', async () => {
    const add = gpu.createKernel(function (a) { return a[this.thread.x] + 1; });
    const max = (a) => gpu.reduce(a, 'max');
    const step = (a) => (gpu.stopIf(max(a), '>', 3), add(a));
    const fails = (steps, words) => assert.rejects(gpu.createPipeline(steps)([1, 2]), words);
    await fails((a) => gpu.repeat(9, a, (b) => (gpu.stopIf(max(b) === 4), add(b))), /must do the test itself/);
    await fails((a) => { let k = 0; return [gpu.repeat(9, a, (b) => (k++, step(b))), k]; }, /changes `k`/);
    await fails((a) => { const all = []; return gpu.repeat(9, a, (b) => (all.push(b), step(b))); }, /changes `all`/);
    await fails((a) => (gpu.repeat(9, { a, k: 0 }, (s) => ({ a: step(s.a), k: s.k + 1 })).k === 9 ? a : add(a)), /`k` of the loop's state depends on when the loop stops/);
    await fails((a) => gpu.repeat(9, a, (b, round) => (round < 4 ? step(b) : max(step(b)))), /same form each time/);
    await fails((a) => gpu.repeat(9, a, async (b) => step(b)), /can't be `async`/);
    await fails((a) => gpu.repeat(9, a, (b) => (gpu.stopIf(max(b), '>'), b)), /give a limit/);
    await fails((a, limit) => gpu.repeat(9, a, (b) => (gpu.stopIf(max(b), '>', limit), add(b))), /wasn't given/);
  });

  test('mistakes are named', async () => {
    refused(() => gpu.scan([1], { exlusive: true }), 'Argument', /no option `exlusive`/);
    refused(() => gpu.histogram([1], 2.5), 'Argument', /`bins` of `histogram` must be a whole number/);
    refused(() => gpu.scatter([1], [1], 2, 'first'), 'Argument', /`first` is not one of sum, min, max and last/);
    refused(() => gpu.sort('cba'), 'Argument', /`keys`/);
    refused(() => gpu.stopIf(1), 'Argument', /outside any `repeat`/);
    const fails = (steps, words) => assert.rejects(gpu.createPipeline(steps)([1], false), words);
    await fails((a, exclusive) => gpu.scan(a, { exclusive }), /the option `exclusive` must be known when the pipeline is recorded/);
    await fails((a) => gpu.repeat(2, a, (b) => gpu.stopIf(b)), /must return the next state/);
    await fails((a) => gpu.repeat(1000, a, () => gpu.repeat(1000, a, (b) => b)), /may repeat 100000 times/);
  });
});

test('a large call sees its arguments as they were, and draws its random numbers once, wherever it runs', async () => {
  const gpu = new GPU({ mode: 'cpu' });
  const source = function (a, rounds) {
    let sum = a[this.thread.x];
    for (let i = 0; i < rounds; i++) sum = Math.sin(sum) + 0.5;
    return sum + Math.random();
  };
  const [alone, step] = [0, 1].map(() => gpu.createKernel(source, { randomSeed: 3 }));
  const pipeline = gpu.createPipeline((a, rounds) => step(step(a, 0), rounds));
  // The long call starts on this thread, and moves off it.
  for (const rounds of [0, 0, 0, 40, 0, 0]) {
    const values = Float32Array.from(range(2 ** 18, (at) => at / 7));
    const [expected, promised] = [alone(alone(values, 0), rounds), pipeline(values, rounds)];
    values.fill(0);
    assert.deepEqual(await promised, expected);
  }
});

test('a long scan or sort has the same numbers and type whichever memory it is written to', () => {
  const gpu = new GPU({ mode: 'cpu' });
  const noise = (Type, length, scale, shift = 0) => new Type(length).map((_, at) => (((at * 7919) % 10007) * scale) / 10007 + shift);
  const scans = [
    noise(Uint8Array, 2 ** 18 + 1025, 256),
    noise(Uint8Array, 2 ** 17, 2),
    noise(Int16Array, 2 ** 16 + 1, 2000, -1000),
    noise(Int32Array, 1024, 2 ** 20),
    new Uint8Array(2 ** 18).fill(128),
    new Float32Array(2 ** 18).fill(-255),
  ];
  for (const values of scans) {
    for (const exclusive of [false, true]) {
      let sum = 0;
      const sums = Float64Array.from(values, (it) => (sum += it) - (exclusive ? it : 0));
      const expected = sums.every((it) => Math.fround(it) === it) ? Float32Array.from(sums) : sums;
      assert.deepEqual(gpu.scan(values, { exclusive }), expected);
      assert.deepEqual(gpu.scan(values, { exclusive, pipeline: true }).toArray(), expected);
    }
  }
  for (const Type of [Float32Array, Float64Array, Int32Array, Int16Array]) {
    const keys = noise(Type, 2 ** 18 + 2, 999, -300);
    keys.set([NaN, -0, Infinity, 0]);
    assert.deepEqual(gpu.sort(keys), keys.slice().sort());
    const rows = [keys.slice(0, keys.length / 2), keys.slice(keys.length / 2)];
    assert.deepEqual(gpu.sort(rows, { descending: true }), rows.map((it) => it.sort().reverse()));
  }
});

test('a stencil chain runs in bands, unless that is turned off', async () => {
  const gpu = new GPU({ mode: 'cpu' });
  const blur = gpu.createKernel(function (p) { return (p[this.thread.y - 1][this.thread.x] + p[this.thread.y + 1][this.thread.x]) / 2; }, { flat: true });
  const picture = input(new Float32Array(2e6).fill(0.5), [500, 4000]);
  for (const fuse of [true, false]) {
    const pipeline = gpu.createPipeline((p) => blur(blur(blur(p))), { fuse });
    const result = await pipeline(picture);
    assert.deepEqual([result[0], result[1e6], numbers(pipeline.fused.map((it) => it.steps))], [0.1875, 0.5, fuse ? [0, 1, 2] : []]);
  }
});
