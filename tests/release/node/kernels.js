// The kernels that stored.json holds. `make` ran on the release. `answer` is what plain JavaScript gives for `values`.
'use strict';

const range = (length, element) => Array.from({ length }, (_, at) => element(at));
const picture = { width: 2, height: 2, data: Uint8ClampedArray.of(255, 0, 0, 255, 0, 51, 0, 255, 0, 0, 102, 255, 10, 20, 30, 40) };
const TYPED = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];
const SAMPLES = [-2.5, 300, 70000];

module.exports = {
  'no settings': {
    make: (gpu) => gpu.createKernel(function (a, k) { return a[this.thread.x] * k; }),
    values: [[1, 2, 3], 2],
    answer: [2, 4, 6],
  },
  'an arrow as text, with a default and awkward characters': {
    make: (gpu) => gpu.createKernel('(é, k = 3) => // "quotes", `${ticks}` and \\\n é * k', { output: [1] }),
    values: [5],
    answer: [15],
  },
  'a method, in three dimensions': {
    make: (gpu) => gpu.createKernel({ cell() { const { x, y, z } = this.thread; return x + 10 * y + 100 * z + this.output.y; } }.cell, { output: { x: 2, y: 3, z: 2 } }),
    answer: range(2, (z) => range(3, (y) => range(2, (x) => x + 10 * y + 100 * z + 3))),
  },
  'scalar constants': {
    make: (gpu) => gpu.createKernel(function () {
      const { whole, part, yes, no, text, nan, low, zero } = this.constants;
      return [whole % 1000, part, yes === true ? 1 : 2, no ? 1 : 2, text + 1, isNaN(nan) ? 1 : 2, low < -1e30 ? 1 : 2, 1 / zero < 0 ? 1 : 2][this.thread.x];
    }, { output: [8], precision: 'double', constants: { whole: 4294967295, part: 0.1, yes: true, no: false, text: '5', nan: NaN, low: -Infinity, zero: -0 } }),
    answer: [295, 0.1, 1, 2, 6, 1, 1, 1],
    type: Float64Array,
    modes: ['cpu', 'gpu'],
  },
  'a typed array of each kind': {
    make: (gpu) => gpu.createKernel(`function () { const c = this.constants, x = this.thread.x; return [${TYPED.map((it) => `c.${it.name}[x] % 1000`).join(', ')}][this.thread.y]; }`, {
      output: [3, TYPED.length],
      constants: Object.fromEntries(TYPED.map((it) => [it.name, it.from(SAMPLES)])),
    }),
    answer: TYPED.map((it) => Array.from(it.from(SAMPLES), (value) => value % 1000)),
  },
  'plain arrays of each rank': {
    make: (gpu) => gpu.createKernel(function () {
      const { list, rows, cube, vectors, flags, none } = this.constants, x = this.thread.x;
      return [list[x] + rows[x][2], cube[x][1][0], vectors[0][0][x][1], (flags[x] ? 10 : 20) + none.length];
    }, {
      output: [2],
      constants: { list: [0.5, 1.5], rows: [[1, 2, 3], Int8Array.of(4, 5, 6)], cube: [[[1], [2]], [[3], [4]]], vectors: [[[[5, 6], [7, 8]]]], flags: [true, false], none: [] },
    }),
    answer: [[0.5 + 3, 2, 6, 10], [1.5 + 6, 4, 8, 20]],
  },
  'elements that JSON lacks': {
    make: (gpu) => gpu.createKernel(function () { return 1 / this.constants.odd[this.thread.x]; }, { output: [4], constants: { odd: [NaN, Infinity, -Infinity, -0] } }),
    answer: [NaN, Infinity, -Infinity, -0].map((it) => 1 / it),
    modes: ['cpu'],
  },
  'inputs and textures as constants': {
    make: (gpu, { input }) => gpu.createKernel(function () {
      const { grid, row, kept, pairs } = this.constants, x = this.thread.x;
      return [grid[1][x], row[x] * 2, kept[1][x], pairs[x][1]];
    }, {
      output: [2],
      constants: {
        grid: input(Uint8Array.of(1, 2, 3, 4), [2, 2]),
        row: input([5, 6], [2, 1]),
        kept: gpu.createKernel('function () { return this.thread.x + 10 * this.thread.y; }', { output: [2, 2], pipeline: true })(),
        pairs: gpu.createKernel('function () { return [0, this.thread.x + 7]; }', { output: [2], pipeline: true })(),
      },
    }),
    mode: 'headlessgl',
    answer: [[3, 10, 10, 7], [4, 12, 11, 8]],
  },
  'constants that a later set left out': {
    make(gpu) {
      const kernel = gpu.createKernel(function () { return this.constants.a * this.constants.b[0]; }, { output: [1], constants: { a: 2, b: [3], unused: { an: 'object' } } });
      kernel();
      return kernel.setConstants({ a: 5 });
    },
    answer: [5 * 3],
  },
  'constants that its source can be given again': {
    make: (gpu) => gpu.createKernel(function () {
      const { gain, free, vector, matrix } = this.constants;
      return [gain, free[0], vector[1], matrix[1][0]];
    }, { output: [1], constants: { gain: 2, free: [3], vector: [4, 5], matrix: [[6, 7], [8, 9]] }, constantTypes: { vector: 'Array(2)', matrix: 'Matrix(2)' } }),
    answer: [[2, 3, 5, 8]],
  },
  'helpers of each form': {
    make: (gpu) => gpu
      .addFunction(function twice(x) { return x * 2; }, { argumentTypes: ['Number'], returnType: 'Number' })
      .createKernel('function (a) { return [twice(a), renamed(a), method(a), fromFile(a)]; }', { output: [1], functions: { renamed: (x) => x + 1 } })
      .addFunction({ method(x) { return x * this.constants.gain; } }.method)
      .addFunction('const OFFSET = 100; function fromFile(x) { return twice(x) + OFFSET; }')
      .setConstants({ gain: 7 }),
    values: [3],
    answer: [[6, 4, 21, 106]],
  },
  'built-ins by their bare names, and a helper that hides one': {
    make: (gpu) => gpu.createKernel('function (a) { return [clamp(a, 0, 1), mix(a, 5, 0.5), max(a, 4), step(a)]; }', { output: [1], functions: [function step(x) { return x + 1; }] }),
    values: [3],
    answer: [[1, 4, 4, 4]],
  },
  'native functions in JavaScript': {
    make: (gpu) => gpu.injectNative('function shared(x) { return x + 1; }').addNativeFunction('scaled', 'function scaled(x) { return shared(x) * 3; }')
      .createKernel('function () { return scaled(this.thread.x); }', { output: [3] }),
    mode: 'cpu',
    answer: range(3, (x) => (x + 1) * 3),
  },
  'native functions in GLSL': {
    make: (gpu) => gpu.injectNative('const float GAIN = 3.0;').addNativeFunction('scaled', 'vec2 scaled(float x) { return vec2(x, x * GAIN); }', { returnType: 'Array(2)' })
      .createKernel('function () { return scaled(this.thread.x); }', { output: [3] }),
    mode: 'headlessgl',
    modes: ['gles2', 'gpu'],
    answer: range(3, (x) => [x, x * 3]),
  },
  'a kernel map by name': {
    make: (gpu) => gpu.createKernelMap({ sum: function add(a, b) { return a + b; }, half: (x) => x / 2 }, 'function (a) { return half(add(a[this.thread.x], 1)) * 10; }', { output: [2] }),
    values: [[1, 4]],
    answer: { result: [10, 25], sum: [2, 5], half: [1, 2.5] },
  },
  'a kernel map by position, which gives textures': {
    make: (gpu) => gpu.createKernelMap([function pair(x) { return [x, -1]; }], 'function () { return pair(this.thread.x)[0] + 1; }', { output: [2], pipeline: true }),
    answer: { result: [1, 2], 0: [[0, -1], [1, -1]] },
  },
  'graphical, with a picture as a constant': {
    make: (gpu) => gpu.createKernel(function () {
      const [r, g, b, a] = this.constants.picture[this.thread.y][this.thread.x];
      this.color(1 - r, 1 - g, 1 - b, a);
    }, { output: [2, 2], graphical: true, constants: { picture } }),
    answer: Array.from(picture.data, (byte, at) => (at % 4 === 3 ? byte : 255 - byte)),
    type: Uint8ClampedArray,
  },
  'an immutable pipeline in unsigned precision': {
    make: (gpu) => gpu.createKernel(function (a) { return a[this.thread.x] / 4; }, { output: [2], pipeline: true, immutable: true, precision: 'unsigned' }),
    mode: 'gles2',
    values: [[1, 6]],
    answer: [0.25, 1.5],
  },
  'asynchronous': {
    make: (gpu) => gpu.createKernel(function (a) { return a + this.thread.x; }, { output: [2] }),
    mode: 'async',
    values: [4],
    answer: [4, 5],
  },
  'dynamic sizes, stored after calls and with arguments': {
    make(gpu) {
      const kernel = gpu.createKernel(function (a, on) { return on ? a[this.thread.x] + a.length : 0; }, { output: [1], dynamicOutput: true, dynamicArguments: true });
      kernel([1], true);
      kernel.setOutput([3])([1, 2, 3], false);
      return kernel;
    },
    values: [[5, 6, 7, 8], true],
    answer: [9, 10, 11],
  },
  'a raised loop limit': {
    make: (gpu) => gpu.createKernel(function (n) { let x = 0; while (x < n[0]) x = (x + 1) | 0; return x - 2 ** 24; }, { output: [1], loopMaxIterations: 2 ** 25 }),
    mode: 'cpu',
    modes: ['cpu'],
    values: [Int32Array.of(2 ** 24 + 6)],
    answer: [6],
  },
  'a low loop limit, which cuts nothing short': {
    make: (gpu) => gpu.createKernel(function (n) { let sum = 0; for (let i = 0; i < n; i++) sum += i; return sum; }, { output: [1], loopMaxIterations: 3 }),
    values: [10],
    answer: [45],
  },
  'declared types, which flatten a matrix': {
    make: (gpu) => gpu.createKernel(function (a) { return a[this.thread.x]; }, { output: [4], returnType: 'Number', argumentTypes: { a: 'Array' } }),
    values: [[[1, 2], [3, 4]]],
    answer: [[1, 2], [3, 4]].flat(),
  },
  'a seed': {
    make: (gpu) => gpu.createKernel(function (k) { return Math.floor(Math.random() * k); }, { output: [2], randomSeed: 7 }),
    values: [1],
    answer: [0, 0],
  },
  'the mode `dev`': {
    make: (gpu) => gpu.createKernel(function (a) { return a * this.constants.rows[this.thread.x][1]; }, { output: [2], constants: { rows: [[1, 2], [3, 4]] } }),
    mode: 'dev',
    modes: ['dev', 'cpu'],
    values: [3],
    answer: [6, 12],
  },
  'no `GPU`': {
    make: (gpu, { CPUKernel }) => new CPUKernel(function () { return this.thread.x; }, { output: [2] }),
    answer: [0, 1],
  },
  // CHANGELOG.md: "Whole numbers in plain, float and constant arrays ... are exact". The release stored every digit, and then rounded.
  'whole numbers past 2^24': {
    make: (gpu) => gpu.createKernel(function () { return this.constants.dates[this.thread.x]; }, { output: [2], constants: { dates: [20240101, 1700000000123] } }),
    answer: [20240101, 1700000000123],
    type: Float64Array,
  },
};
