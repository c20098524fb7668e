// Ordinary programs get what plain JavaScript gives, under default settings. These tests run in Node and in a
// page, and await every result, so that they suit an asynchronous mode too.
'use strict';

const floats = (...values) => Float32Array.from(values);
const range = (length, element = (at) => at) => Array.from({ length }, (_, at) => element(at));
const elements = (value) => (typeof value === 'object' ? Array.from(value).flatMap(elements) : [Number(value)]);
const numbers = async (result) => elements(await result);

const CONTAINERS = [Array, Float64Array, Float32Array, Int32Array, Uint32Array, Uint16Array, Uint8Array];

/** The containers that hold these values as they are. */
const containers = (values) => CONTAINERS.map((Type) => Type.from(values)).filter((it) => it.every((value, at) => Object.is(value, values[at])));

/** Declares the tests for a `GPU`. `test` is like Node's, and `deepEqual` is like that of its strict assertions. */
module.exports = function declareAnswers({ test, deepEqual, input }, gpu) {
  const { mode } = gpu;
  const isCpu = ['cpu', 'simd-portable'].includes(mode);

  const same = async (result, expected) => deepEqual(await result, expected);

  async function refused(action, kind, words) {
    const error = await Promise.resolve().then(() => action()).then(() => ({ message: 'there was no error' }), (it) => it);
    deepEqual([error.kind, words.test(error.message)], [kind, true], error.message);
  }

  /** Checks a kernel against the function itself, to a relative `tolerance`. */
  async function agrees(source, [width, height = 1], values = [], { tolerance = 0, ...settings } = {}) {
    const self = (at) => ({ thread: { x: at % width, y: Math.floor(at / width), z: 0 }, output: { x: width, y: height, z: 1 }, ...settings });
    const expected = elements(range(width * height, (at) => source.apply(self(at), values)));
    const got = await numbers(gpu.createKernel(source, { output: height > 1 ? [width, height] : [width], ...settings })(...values));
    const isNear = (it, at) => it === expected[at] || Math.abs(it - expected[at]) <= tolerance * Math.abs(expected[at]);
    deepEqual(got.map((it, at) => (isNear(it, at) ? expected[at] : it)), expected, String(source));
  }

  test('whole numbers are exact in every container', async () => {
    for (const codes of containers([112, 101, 114, 99, 101, 108, 108, 33])) {
      await agrees(function (a) { let h = 0; for (let i = 0; i < a.length; i++) h = (h * 31 + a[i]) | 0; return [h, h & 255]; }, [1], [codes]);
    }
    for (const dates of containers([20240101, 20251231])) await agrees(function (a) { return [a[this.thread.x] % 100, Math.floor(a[this.thread.x] / 100)]; }, [2], [dates]);
    for (const times of [[1717000000, 1717000060], [1717000000000, 1717000001001], [-(2 ** 53) + 1, -(2 ** 53) + 4]].flatMap(containers)) {
      await agrees(function (t) { return [t[1] - t[0], (t[1] - t[0]) * 0.5, Math.max(t[0], t[1]), t[0] < t[1]]; }, [1], [times]);
    }
    for (const edge of containers([2 ** 24, 1, 2 ** 24])) await agrees(function (a) { return a[0] + a[1] - a[2] === 1; }, [1], [edge]);
    for (const sides of containers([5001, 5003])) await agrees(function (a) { return a[0] * a[1]; }, [1], [sides]);
    await agrees(function (ids, id) { return ids[this.thread.x] === id; }, [9], [range(9, (i) => 100000096 + i), 100000100]);
    await agrees(function (ids, id) { return ids[0] === id; }, [1], [floats(100000096), 100000100]);
    await agrees(function () { return this.constants.table[this.thread.x] & 255; }, [2], [], { constants: { table: [0x428a2f98, 0xb5c0fbcf] } });
    await agrees(function (a) { let n = a[0], steps = 0; while (n > 1) { n = n % 2 ? 3 * n + 1 : n / 2; steps++; } return steps; }, [1], [[20895]]);
  });

  test('whole numbers are exact beside fractions', async () => {
    const rows = [[1717000000, 1.5], [1717000061, 2.25]];
    await agrees(function (t) { const [time, value] = t[this.thread.x]; return [time - t[0][0], time % 60, time, value * 2]; }, [2], [rows]);
    for (const mixed of containers([20, 0.5])) await agrees(function (a) { return (a[0] * 1000003) % 7; }, [1], [mixed]);
    await agrees(function (a) { return a[this.thread.x] > 0.3 ? a[this.thread.x] : 0.25; }, [3], [[0.125, 0.5, 20240101]]);
  });

  test('a short constant holds doubles, and so does a plain array that is reduced', async () => {
    await agrees(function () { return this.constants.times[1] - this.constants.times[0]; }, [1], [], { constants: { times: [1700000000.5, 1700000060.5] } });
    await same(gpu.reduce([1700000000.5, 1700000001.5], 'argmax'), 1);
  });

  test('whole powers are exact', async () => {
    await agrees(function (n) { return (this.thread.x + 25) ** 5 % n; }, [8], [97]);
    await agrees(function (n) { return [Math.floor(n / 10 ** this.thread.x) % 10, 3 ** (2 * this.thread.x)]; }, [13], [1234567890123]);
  });

  test('arithmetic on scalars is done in doubles', async () => {
    await agrees(function (now, start) { return (now - start) / 1000 + this.thread.x; }, [2], [1717000005000, 1717000000000]);
    await agrees(function (now, start) { return (now > start ? now - start : 0) + this.thread.x; }, [2], [1717000005000.75, 1717000000000.25]);
    await agrees(function (k) { return Math.floor((k + this.constants.c) * 10) + Math.ceil(Math.log2(k * 80)); }, [1], [0.1], { constants: { c: 0.7 } });
    await agrees(function (n) { return this.thread.x < n * 0.1; }, [5], [30]);
  });

  test('a loop with a fractional step runs as often as in JavaScript', async () => {
    await agrees(function () { let n = 0; for (let t = 0; t < 1; t += 0.01) n++; return n; }, [1]);
    for (const values of [[0, 1, 0.1], [0.3, 7, 0.07], [-1, 1, 1 / 3], [0, 5, 1], [2, 1, 0.5]]) {
      await agrees(function (from, to, step) {
        let [up, down, ahead] = [0, 0, 0];
        for (let t = from; t <= to; t += step) up++;
        for (let t = to; t > from; t -= step) down++;
        for (let t = from; t + step <= to && ahead < 99 + this.thread.x; t += step) ahead++;
        return [up, down, ahead];
      }, [1], values);
    }
    await agrees(function (rate) { let n = 0; for (let size = 1; size > 0.001; size *= rate) n++; return n; }, [1], [0.1]);
  });

  test('a loop on scalars alone runs as often as in JavaScript, whatever its test', async () => {
    await agrees(function () { let n = 0; for (let i = 0; i * 0.3 < 0.9; i++) n++; return n; }, [1]);
    await agrees(function () { let n = 0; for (let u = 0; u < 1; u += 0.1) for (let v = u; v < 1; v += 0.1) n++; return n; }, [1]);
    await agrees(function () { let n = 0; for (let a = 0, b = 1; a < b; a += 0.1, b -= 0.1) n++; return n; }, [1]);
    await agrees(function () { let n = 0; for (let t = 0; t * t < 1 && n < 5 + 9 * this.thread.x; t += 0.1) n++; return n; }, [2]);
    await agrees(function () { let n = 0; for (let t = 0, step = 0.1; t < 3; t += step) { if (t >= 1) step = 0.2; n++; } return n; }, [1]);
    for (const values of [[0.3, 0.9], [0.1, 1], [1, 4]]) {
      await agrees(function (step, end) {
        let [i, t, turns] = [0, 0, 0];
        while (i * step < end) i++;
        for (;; turns++, t += step) if (Math.max(t, -t) - end >= 0) break;
        return [i, turns];
      }, [1], values);
    }
    await agrees(function (n) { let root = n, steps = 0; do { root = (root + n / root) / 2; steps++; } while (Math.abs(root * root - n) > 1e-12); return steps; }, [1], [2]);
    await agrees(function (rate) { let owed = 1000, months = 0; while (owed > 0) { owed = owed * (1 + rate) - 100.1; months++; } return months; }, [1], [0.01]);
  });

  test('a fractional counter is rounded as in JavaScript', async () => {
    await agrees(function () { let s = 0; for (let t = 0; t < 1; t += 0.1) s += Math.floor(t * 10); return s; }, [1]);
    await agrees(function (a, step) {
      const s = [0, 0, 0];
      for (let t = 0; t < 1; t += step) { s[0] += a[(t * 10) | 0]; s[1] += Math.ceil(t / step); s[2] += Math.round(t * 5); }
      return s;
    }, [1], [range(11, (i) => i * i), 0.1]);
  });

  test('a sum of whole quotients is exact', async () => {
    await agrees(function () { let s = 0; for (let i = 1; i <= 1000; i++) s += i * (i + 1) / 2; return s; }, [1]);
    await agrees(function (n) { let s = 0; for (let i = 1; i <= n; i++) s -= 3 * (i * (i + 1) * (2 * i + 1) / 6) + 1; return s; }, [1], [300]);
    for (const halved of [[18000002, 18000004, 18000008], [18000001, 18000003, 18000002]]) {
      await agrees(function (a) { let s = 0; for (const v of a) s += v / 2; return s; }, [1], [halved]);
    }
    await agrees(function (n) { let s = 0; for (let d = 1; d * d < n; d++) if (n % d === 0) s += d + n / d; return s; }, [1], [14414400]);
  });

  test('a column that a scalar picks is exact if it is whole', async () => {
    const kernel = gpu.createKernel(function (m, c) { let s = 0; for (const row of m) s += row[c]; return s; }, { output: [1] });
    const rows = [[9000001, 0.5, 7], [9000002, 0.25, 9000000], [9000004, 0.5, 9000000]];
    for (const c of [1, 0, 2, 1]) await same((await kernel(rows, c))[0], rows.reduce((sum, row) => sum + row[c], 0));
  });

  test('a texture gives what its array gives', async () => {
    const [rows, halves] = [[[1234567, 0.5], [7654321, 0.25]], [1234.5, 777.5]];
    const copy = gpu.createKernel(function (p) { return p[this.thread.y][this.thread.x]; }, { pipeline: true });
    const double = gpu.createKernel(function (a) { return a[this.thread.x] * 2; }, { pipeline: true });
    const scale = gpu.createKernel(function (p) { return p[this.thread.x][0] * 1001; });
    const hash = gpu.createKernel(function (a) { return a[this.thread.x] * 1000003 % 1009; });
    for (const call of [(kernel, value) => kernel.exec(value), (kernel, value) => kernel(value)]) {
      await same(numbers(call(scale, await copy(rows))), rows.map(([n]) => n * 1001));
      await same(numbers(call(hash, await double(halves))), halves.map((it) => it * 2 * 1000003 % 1009));
    }
  });

  test("an integer's -0 shows in an angle", { skip: ['gles2', 'webgl'].includes(mode) && 'OpenGL ES 2.0 promises no -0' }, async () => {
    await agrees(function () { return Math.atan2(-(this.thread.x - 1), -1); }, [3], [], { tolerance: 2e-5 });
  });

  test('an integer result is never rounded, and is floats while they hold it', async () => {
    await agrees(function (a) { return a[0]; }, [1], [Int32Array.of(20240101)]);
    await agrees(function () { return (0xff000000 | (this.thread.x * 0x010203)) >>> 0; }, [64]);
    await agrees(function () { let f = 1; for (let i = 2; i <= this.thread.x; i++) f *= i; return f; }, [19]);
    const times = gpu.createKernel(function (a, k) { return (a[this.thread.x] * k) | 0; });
    await same(times([0.5], 255), floats(127));
    await same(times([3], 5592407), Float64Array.of(16777221));
  });

  test('a result stays exact for the next kernel and for reductions', async () => {
    for (const [source, cell] of [['Math.imul(x + 1, 0x9e3779b1)', (x) => Math.imul(x + 1, 0x9e3779b1)], ['1717000000000 + x', (x) => 1717000000000 + x]]) {
      const kept = await gpu.createKernel(`function () { const { x } = this.thread; return ${source}; }`, { output: [40], pipeline: true })();
      const expected = range(40, cell);
      await same(numbers(gpu.createKernel(function (h) { return h[this.thread.x] & 255; })(kept)), expected.map((it) => it & 255));
      await same(Promise.all(['sum', 'min', 'argmax'].map((how) => gpu.reduce(kept, how))), [expected.reduce((a, b) => a + b), Math.min(...expected), expected.indexOf(Math.max(...expected))]);
    }
    await same(gpu.reduce(range(10, (i) => 1717000000 + i), 'argmax'), 9);
    await same(gpu.reduce(Int32Array.of(16777216, 1, 1, 1), 'sum'), 16777219);
    await same(gpu.reduceRows([[16777216, 1], [2, 3]], 'sum'), Float64Array.of(16777217, 5));
    await same(gpu.reduce(Float64Array.of(0.1, 0.2), 'sum'), 0.1 + 0.2);
  });

  test('a result type converts as its typed array does', async () => {
    const cell = (x) => [-100, 50.5, 201.5, 350, 2 ** 32 + 5, 2 ** 31 + 1][x];
    for (const Type of [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array]) {
      const kernel = gpu.createKernel(function (a) { return a[this.thread.x]; }, { resultType: Type });
      await same(kernel(range(6, cell)), Type.from(range(6, cell)));
    }
    await refused(() => gpu.createKernel(() => 1, { resultType: Array }), 'Argument', /resultType/);
  });

  test('`flat` gives one typed array', async () => {
    const source = function () { return [this.thread.x, this.thread.y]; };
    const expected = floats(0, 0, 1, 0, 0, 1, 1, 1);
    const kernel = gpu.createKernel(source, { output: [2, 2], flat: true });
    await same([await kernel(), await kernel.exec(), await gpu.createPipeline(() => kernel())()], [expected, expected, expected]);
    const kept = await gpu.createKernel(source, { output: [2, 2], flat: true, pipeline: true })();
    await same(kept.toArray(), expected);
    await same(gpu.createKernel(function (p) { return p[1][this.thread.x][0]; })(kept), floats(0, 1));
  });

  test("long sums don't drift", async () => {
    // Mesa's software drivers end a loop after 65,535 iterations.
    const [count, side] = isCpu ? [1e7, 3000] : [6e4, 240];
    const near = { tolerance: 1e-4 };
    await agrees(function (a) { let s = 0; for (let i = 0; i < a.length; i++) s += a[i]; return s; }, [1], [new Int32Array(count / 10).fill(9999)]);
    await agrees(function (a) { let s = 0; for (let i = 0; i < a.length; i++) s += a[i]; return s / a.length; }, [1], [new Int32Array(count / 10).fill(999)], near);
    await agrees(function (n) { let s = 0; for (let i = 0; i < n; i++) s += 4 / (1 + ((i + 0.5) / n) ** 2); return s / n; }, [1], [count], near);
    await agrees(function (n, a) { let s = 0; for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) if (j > 0) s -= a[0]; return s; }, [1], [side, [0.1]], near);
    if (isCpu) await agrees(function (n, a) { const s = new Array(5).fill(0); for (let i = 0; i < n; i++) s[i % 5] += a[0]; return s[3]; }, [1], [count, [0.1]], near);
  });

  test("a short sum keeps the bits of plain floats, and so does a kernel's own compensation", { skip: !isCpu && 'a GPU may reorder floats' }, async () => {
    const [f, tenth] = [Math.fround, Math.fround(0.1)];
    const plain = gpu.createKernel(function (a, counts) { let s = 0; for (let i = 0; i < counts[0]; i++) s += a[0]; return s; }, { output: [1] });
    await same((await plain([0.1], Int32Array.of(4096)))[0], range(4096).reduce((s) => f(s + tenth), 0));
    const kahan = gpu.createKernel(function (a, n) {
      let [s, c] = [0, 0];
      for (let i = 0; i < n; i++) { const y = a[0] - c, t = s + y; c = t - s - y; s = t; }
      return [s, c];
    }, { output: [1] });
    const step = ([s, c]) => [f(s + f(tenth - c)), f(f(f(s + f(tenth - c)) - s) - f(tenth - c))];
    await same(numbers(kahan([0.1], 50000)), range(50000).reduce(step, [0, 0]));
  });

  test('a missing element is undefined', async () => {
    await agrees(function (a) { const v = a[this.thread.x + 1]; return [v ?? 9, v === undefined, v == null, Number.isFinite(v)]; }, [2], [[5, 7]]);
    await agrees(function (a) { const or = (v = 4) => v; return or(a[this.thread.x - 1]); }, [2], [[0]]);
    await agrees(function (a) { let s = 0, n = 0; for (let d = -1; d < 2; d++) { const v = a[this.thread.x + d]; if (v !== undefined) { s += v; n++; } } return s / n; }, [3], [[9, 9, 9]]);
    await agrees(function () { const [short, long] = [[1, 0], new Float32Array(9)]; return [short[this.thread.x] ?? 5, long[this.thread.x + 7] ?? 6]; }, [3]);
  });

  test('a local array that would grow is an error only where that shows', async () => {
    const run = (source) => () => gpu.createKernel(source, { output: [1] })();
    await agrees(function () { const f = [1, 1]; for (let i = 2; i < 10; i++) f[i] = f[i - 1] + f[i - 2]; return f[9]; }, [1]);
    await refused(run(function () { const f = [1, 2, 3, 4, 5]; f[5 + this.thread.x] = 6; return f.length; }), 'Kernel', /can't grow/);
    await agrees(function (a) { const h = new Array(8).fill(0); for (const v of a) h[Math.floor(v * 8)]++; return h[this.thread.x]; }, [8], [[0, 0.5, 1, 1]]);
  });

  test('booleans, nulls and clamped bytes are what they are', async () => {
    await agrees(function (a) { return [a[this.thread.x] === true, a[this.thread.x] === 1, a[this.thread.x] + 1]; }, [2], [[true, false]]);
    await agrees(function (a) { return a[this.thread.x] + 1; }, [3], [[3, null, true]]);
    await refused(() => gpu.createKernel(function (a) { return a[this.thread.x] ?? -1; })([3, null]), 'Argument', /null/);
    for (const Type of [Uint8ClampedArray, Uint8Array, Float32Array, Array]) await agrees(function (a) { return a.map((v) => v * 100003)[0]; }, [1], [Type.of(201)]);
    const mixed = [Uint8ClampedArray.of(200, 3), Uint8Array.of(200, 3)];
    await refused(() => gpu.createKernel(function (a) { return a[this.thread.x].map((v) => v * 2)[0]; })(mixed), 'Kernel', /rows of other types/);
    await agrees(function (a) { return Array.from(a[this.thread.x], (v) => v * 2)[0]; }, [2], [mixed]);
  });

  test("a picture's channel gives back its byte", async () => {
    const picture = { width: 256, height: 1, data: Uint8ClampedArray.from(range(1024, (i) => i >> 2)) };
    const bytes = (source, ...values) => numbers(gpu.createKernel(source, { output: [256] })(...values));
    await same(bytes(function (p) { return Math.floor(p[0][this.thread.x][0] * 255); }, picture), range(256));
    await same(bytes(function (p, k) { let v = 0; for (let i = 0; i < k; i++) v = Math.max(v, p[0][this.thread.x][i % 4]); return Math.floor(v * 255); }, picture, 300), range(256));
    await same(bytes(function (p, k) { return Math.ceil(p[0][this.thread.x].g * k); }, picture, 255), range(256));
  });

  test('methods and spreads of long arrays are loops', async () => {
    await agrees(function (a) {
      const [r, g, b] = [new Array(256).fill(0), new Array(256).fill(0), new Array(256).fill(0)];
      for (let i = 0; i < a.length; i++) { r[a[i]]++; g[255 - a[i]] += 2; b[a[i] >> this.thread.x]++; }
      return [Math.max(...r), Math.max(...g), Math.max(...b)];
    }, [2], [range(300, (i) => (i * i) % 256)]);
    await agrees(function (a) {
      let state = [7, ...a.slice(5), ...a, this.thread.x];
      for (let round = 0; round < 3; round++) state = state.map((v, i) => (v + (state[i + 1] ?? 1)) % 101);
      return state.fill(2, 3, 50).reduce((sum, v, i) => sum + v * i);
    }, [2], [range(40)]);
    if (isCpu) await agrees(function (a) { return [a.reduce((sum, v) => sum + v, 0), Math.min(...a)]; }, [1], [range(100000, (i) => 5 + i)]);
  });

  test('a batch of one keeps its dimension', async () => {
    const batch = await gpu.createKernel(function () { return 10 + this.thread.x; }, { output: [3, 1], pipeline: true })();
    const run = (source, output) => numbers(gpu.createKernel(source, { output })(batch));
    await same(run(function (b) { return b.length; }, [1]), [1]);
    await same(run(function (b) { return b[this.thread.x]; }, [1]), [10, 11, 12]);
    await same(run(function (b) { return b[this.thread.x] + b.length; }, [3]), [13, 14, 15]);
  });

  test('a default output follows the axes that the kernel uses', async () => {
    const m = [[1, 2], [3, 4], [5, 6]];
    const run = (source, ...values) => gpu.createKernel(source)(...values);
    await same(run(function (p) { const [x, y] = p[this.thread.x]; return [x + 1, y]; }, m), [floats(2, 2), floats(4, 4), floats(6, 6)]);
    await same(run(function (a) { let s = 0; for (const row of a) s += row[this.thread.x]; return s; }, m), floats(9, 12));
    await same(run(function (a) { return a[this.thread.x][this.thread.y]; }, m), [floats(1, 3, 5), floats(2, 4, 6)]);
    await same(run(function (a, b) { return a[this.thread.y] * b[this.thread.x]; }, [1, 2], [3, 4, 5]), [floats(3, 4, 5), floats(6, 8, 10)]);
    await refused(() => gpu.createKernel(function () { return this.thread.x; }, { dimensions: [4] })(), 'Output', /output size/);
    await refused(() => run(function (a, w) { return a[this.thread.y * w + this.thread.x]; }, [1, 2, 3, 4], 2), 'Output', /this\.thread\.y/);
    await refused(() => run(function (a) { return a.length + this.thread.z; }, m), 'Output', /this\.thread\.z/);
    await same(run('function (a) { const { x, y, z } = this.thread; return a[x]; }', [1, 2]), floats(1, 2));
    await same(run(function (a, b) { return a.length * b[this.thread.y][this.thread.x]; }, [0], m), m.map((it) => floats(...it)));
  });

  test("a vector of a kernel's result is no number", async () => {
    for (const pipeline of [true, false]) {
      const vectors = await gpu.createKernel(function () { return [this.thread.x, 2, 3]; }, { output: [2], pipeline })();
      const add = gpu.createKernel(function (a) { return a[this.thread.x] + a[0]; }, { output: [2] });
      for (const list of pipeline ? [vectors] : [vectors, vectors.slice(), [vectors[1], vectors[0]]]) await refused(() => add(list), 'Kernel', /vector/);
    }
  });

  test('a changed constant takes effect', async () => {
    const kernel = gpu.createKernel(function () { return this.constants.g * this.constants.m[0][1]; }, { output: [1], constants: { g: 1, m: [[0, 2]] } });
    const pipeline = gpu.createPipeline(() => kernel());
    const both = async () => [(await kernel())[0], (await pipeline())[0]];
    await same(both(), [2, 2]);
    kernel.constants.g = 3;
    await same(both(), [6, 6]);
    kernel.constants.m[0][1] = 5;
    await same(both(), [15, 15]);
    kernel.constants.m = input([0, 7], [2, 1]);
    await same(both(), [21, 21]);
  });

  test('assigning a large constant again takes effect', async () => {
    const a = new Float32Array(70000);
    const make = (constants) => gpu.createKernel(function () { return this.constants.a[0]; }, { output: [1], constants });
    const kernel = make({ a });
    const [twin, pipeline] = [make(kernel.constants), gpu.createPipeline(() => kernel())];
    for (const value of [0, 30, 31]) {
      a[0] = value;
      kernel.constants.a = a;
      await same([(await pipeline())[0], (await kernel())[0], (await twin())[0]], [value, value, value]);
    }
    a[0] = 32;
    kernel.constants = { a };
    await same((await kernel())[0], 32);
    await same(kernel.constants, { a });
  });

  test('scans, sorts, filters, histograms and scatters', async () => {
    const [keys, bins] = [floats(2.5, -1, 2.5, 0.25, 7, -3, 0.5, 1.5, 4, 2.5, -1), Int32Array.of(2, 0, 2, 9, -1, 1, 2, 0, 0, 3, 2)];
    const inBin = (bin) => keys.filter((_, at) => bins[at] === bin);
    await same(gpu.sort(keys), keys.slice().sort());
    await same(gpu.argsort(keys, { descending: true }), floats(...range(11).sort((a, b) => keys[b] - keys[a])));
    await same(gpu.filter(bins, bins.map((it) => it % 2)), bins.filter((it) => it % 2));
    await same(gpu.scatter(bins, keys, 3, 'sum'), floats(...range(3, (bin) => inBin(bin).reduce((a, b) => a + b))));
    const counts = await gpu.histogram(await gpu.upload(bins), 3, { pipeline: true });
    await same(gpu.scan(counts, { exclusive: true }), floats(0, 3, 4));
    await refused(() => gpu.filter(keys, bins.subarray(1)), 'Argument', /shape \[11\] and `mask` of shape \[10\]/);
  });

  test('a pipeline fuses its steps, stops early and keeps its results', async () => {
    const halve = gpu.createKernel(function (a) { return a[this.thread.x] / 2; });
    const shrink = gpu.createPipeline((start) => gpu.repeat(100, start, (values) => {
      const next = halve(halve(values));
      gpu.stopIf(gpu.reduce(next, 'max'), '<', 1);
      return next;
    }), { pipeline: true });
    const values = Float32Array.from(range(5000, (at) => (at % 40) + 0.5));
    deepEqual(await numbers((await shrink(values)).toArray()), Array.from(values, (it) => it / 64));
    deepEqual(shrink.fused, [0, 3, 6].map((first) => ({ steps: [first, first + 1], band: null })));
  });

  test('an unknown precision is an error', async () => {
    await refused(() => gpu.createKernel(() => 0.1, { output: [1], precision: 'f64' }), 'Argument', /precision/);
    await refused(Object.assign(gpu.createKernel(() => 0.1, { output: [1] }), { precision: 'half' }), 'Argument', /precision/);
  });
};
