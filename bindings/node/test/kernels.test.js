// Kernels, their settings and their results.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const percell = require('..');
const { MODES, inModes, floats, refused, inProcess } = require('./support');

const { GPU, alias, utils, input } = percell;

const rebuilt = (kernel, constants) => new Function(`return ${kernel.toString()}`)()({ constants });

inModes([...MODES, 'dev'], (gpu) => {
  test('results have the shape of the output', () => {
    const kernel = gpu.createKernel(function () { return this.thread.x + this.thread.y * 10 + this.thread.z * 100; });
    assert.deepEqual(kernel.setOutput([2])(), floats(0, 1));
    assert.deepEqual(kernel.setOutput({ x: 1, y: 2 })(), [floats(0), floats(10)]);
    assert.deepEqual(kernel.setOutput([2, 1, 2])(), [[floats(0, 1)], [floats(100, 101)]]);
    assert.deepEqual(gpu.createKernel('function () { return [this.thread.x, 7]; }', { output: [2, 1] })(), [[floats(0, 7), floats(1, 7)]]);
  });

  test('constants change after a call', () => {
    const constants = { k: 2, table: [1, 2] };
    const kernel = gpu.createKernel(function () { return this.constants.table[1] * this.constants.k; }, { output: [1], constants });
    assert.deepEqual(kernel(), floats(4));
    constants.table[1] = 5;
    assert.deepEqual(kernel.setConstants(constants)(), floats(10));
    assert.deepEqual(kernel.setConstants({ table: input([0, 3], [2]), k: 0.5, more: 1 })(), floats(1.5));
  });

  test('a kernel map gives each sub-kernel under its key', () => {
    function sum(a, b) { return a + b; }
    const source = 'function (a) { return this.thread.x ? twice(sum(a[0], a[1]))[1] : 9; }';
    const byKey = gpu.createKernelMap({ total: sum, twice: (v) => [v, 2 * v] }, source, { output: [2] });
    assert.deepEqual(byKey([1, 2]), { result: floats(9, 6), total: floats(0, 3), twice: [floats(0, 0), floats(3, 6)] });
    const listed = gpu.createKernelMap([sum], function () { return sum(1, 2) * sum(3, 4); }).setOutput([1]);
    assert.deepEqual(listed(), { result: floats(21), 0: floats(7) });
  });

  test('a graphical kernel gives pixels, top row first', () => {
    const draw = gpu.createKernel(function () { this.color(this.thread.y, 0.2, 0); }).setOutput([1, 2]).setGraphical(true);
    assert.deepEqual(draw.getPixels(), new Uint8ClampedArray(8));
    refused(gpu.createKernel('() => 1', { output: [2], graphical: true }), 'Output', /a width and a height/);
    assert.equal(draw(), undefined);
    assert.deepEqual(draw.getPixels(), Uint8ClampedArray.of(255, 51, 0, 255, 0, 51, 0, 255));
    assert.deepEqual(draw.getPixels(true), Uint8ClampedArray.of(0, 51, 0, 255, 255, 51, 0, 255));
    const red = gpu.createKernel('function (p) { return p[1][0][0]; }', { output: [1] });
    assert.deepEqual(red(draw.setPipeline(true)()), floats(1));
  });

  test('helpers come in every form', () => {
    const own = new GPU({ mode: gpu.mode, functions: [function one$1() { return 1; }] });
    own.addFunction('function broken() { return "text" + ; }').addFunction((x) => x * 2, { name: 'double' });
    own.addFunction(alias('three', function other() { return 3; })).addFunction({ four() { return 4; } }.four);
    const kernel = own.createKernel('function () { return double(one$1()) + three() + four() + five() + six(); }', {
      output: [1],
      functions: { five: function () { return 5; } },
    });
    assert.deepEqual(kernel.addFunction({ source: 'function six() { return 6; }', returnType: 'Number' })(), floats(20));
  });

  test('combined kernels give plain results', () => {
    const add = gpu.createKernel(function (a, b) { return a[this.thread.x] + b[this.thread.x]; }, { output: [2] });
    const negate = gpu.createKernel(function (a) { return -a[this.thread.x]; }, { output: [2] });
    assert.deepEqual(gpu.combineKernels(add, negate, (a, b) => negate(add(a, b)))([1, 2], [3, 4]), floats(-4, -6));
    assert.deepEqual(negate([1, 2]), floats(-1, -2));
  });

  test('a kernel is rebuilt from its JSON and from its source', () => {
    const constants = { big: -Infinity, bits: Uint32Array.of(0xffffffff), rows: [[1, 2.5]], k: 1 };
    const source = 'function (a) { const c = this.constants; return f(Math.max(c.big, a) + (c.bits[0] & 1) + c.rows[0][1] * c.k); }';
    const kernel = gpu.createKernelMap({ f: (v) => v * 2 }, source, { output: [1], constants });
    const expected = (value) => ({ result: floats(value), f: floats(value) });
    assert.deepEqual(gpu.createKernel(JSON.parse(JSON.stringify(kernel)))(1), expected(9));
    assert.deepEqual(rebuilt(kernel, { rows: [[0, 7.5]] })(1), expected(19));
  });

  test('exported source takes new arrays, and keeps its scalars and declared vectors', () => {
    const source = 'function () { const c = this.constants; return [c.k, c.on ? 1 : 0, c.vector[0], c.array[0]]; }';
    const constants = { k: 1, on: true, vector: [1, 0], array: [1, 0] };
    const kernel = gpu.createKernel(source, { output: [1], constants, constantTypes: { vector: 'Array(2)' } });
    assert.deepEqual(rebuilt(kernel, { k: 2, on: false, vector: [2, 0], array: [2, 0] })(), [floats(1, 1, 1, 2)]);
  });

  test('a constant that a later set leaves out is still exported', () => {
    const kernel = gpu.createKernel('function () { return this.constants.a + this.constants.b; }', { output: [1], constants: { a: 1, b: 2 } });
    kernel();
    kernel.setConstants({ a: 5 });
    for (const it of [gpu.createKernel(kernel.toJSON()), rebuilt(kernel), kernel]) assert.deepEqual(it(), floats(7));
  });
});

inModes(MODES, (gpu) => {
  test("an error shows the kernel's line", () => {
    const kernel = gpu.createKernel('function (a) {\n  return a * gain;\n}', { output: [1] });
    assert.throws(() => kernel(1), { kind: 'Kernel', line: 2, column: 14, message: /unknown name `gain`[^]*return a \* gain;/ });
    refused(() => gpu.createKernel('() => 1', { output: [0] })(), 'Output', /empty/);
    refused(() => gpu.createKernel('() => 1', { output: [NaN] })(), 'Output', /whole/);
    refused(() => gpu.createKernel('() => 1', { output: [1e6, 1e6] })(), 'Output', /more than/);
  });

  test('a constant is at fault only if it is read, and one that is left out stays', () => {
    const constants = { a: 1, b: 2, rows: [[1], [2, 3]], s: 'text' };
    const kernel = gpu.createKernel('function () { return this.constants.a + this.constants.b; }', { output: [1.5], constants });
    assert.deepEqual([kernel(), kernel.setConstants({ a: 5 })()], [floats(3), floats(7)]);
    refused(gpu.createKernel('function () { return this.constants.rows[0][0]; }', { constants }), 'Argument', /`rows` is ragged/);
  });

  test('loopMaxIterations never cuts a loop short', () => {
    const kernel = gpu.createKernel('n => { let s = 0; for (let i = 0; i < n; i++) s += 2; return s; }', { loopMaxIterations: 10 });
    assert.deepEqual(kernel(3000), floats(6000));
  });

  test('a seed gives the same numbers in every mode, and setting it starts again', () => {
    const noise = (gpu) => gpu.createKernel(() => Math.random(), { output: [4], randomSeed: 9 });
    const kernel = noise(gpu);
    const first = kernel();
    assert.deepEqual(first, noise(new GPU({ mode: 'simd-portable' }))());
    assert.notDeepEqual(kernel(), first);
    assert.deepEqual(kernel.setRandomSeed(9)(), first);
  });

  test("compiling again doesn't disturb the random numbers", () => {
    const noise = () => gpu.createKernel('function () { return Math.random(); /* k */ }', { output: [4], randomSeed: 9 });
    const [steady, kernel] = [noise(), noise()];
    const changes = [() => {}, () => kernel.addFunction('function f() {}'), () => kernel.setLoopMaxIterations(2 ** 25), () => kernel.setConstants({ k: 1 }), kernel.destroy];
    for (const change of changes) {
      change();
      assert.deepEqual(kernel(), steady());
    }
  });

  test('a refused helper matters only to a kernel that reaches it', () => {
    const functions = ['function size() { throw 1; }', 'function log() { return "a" + ; }', 'function f() { return lost; }', 'function g() { return size(); }'];
    const run = (source) => gpu.createKernel(source, { output: [1], constants: { size: 2 }, functions })();
    assert.deepEqual(run('function () { /* g */ return this.constants.size + Math.log(1); }'), floats(2));
    assert.deepEqual(run('function () { const f = () => 1, g = () => 2; function size() { return 4; } return f() + g() + size(); }'), floats(7));
    for (const source of ['() => size()', '() => g()']) refused(() => run(source), 'Kernel', /function size\(\) \{ throw 1/);
  });

  test("a variable that can't be called doesn't hide a helper", () => {
    const functions = ['function twice(v) { return 2 * v; }', 'function outer(twice) { return twice(twice); }'];
    const doubling = [
      'function (a) { const twice = twice(a[0]); return twice; }',
      'function (a) { var twice = twice(a[0]); return twice; }',
      'function (twice) { return twice(twice[0]); }',
      'function twice(a) { return twice(a[0]); }',
      'function (a) { return outer(a[0]); }',
      'function (a) { const twice = (v) => v + 3; return twice(a[0]); }',
    ];
    for (const source of doubling) assert.deepEqual(gpu.createKernel(source, { output: [1], functions })([3]), floats(6), source);
    assert.deepEqual(gpu.createKernel('function () { const twice = (v) => v; return twice(3); }', { output: [1], functions })(), floats(3));
    const map = gpu.createKernelMap({ sum: function add(a, b) { return a + b; } }, 'function add(a) { return -add(a, 1); }', { output: [1] });
    assert.deepEqual(map(2), { result: floats(-3), sum: floats(3) });
    refused(gpu.createKernel('function alone() { return alone(); }'), 'Kernel', /recursion/);
  });

  test('arrays and textures are reduced', () => {
    const rows = [[1, 7, 2], [9, 3, 9]];
    const kept = gpu.createKernel('function (a) { return a[this.thread.y][this.thread.x]; }', { pipeline: true })(rows);
    assert.deepEqual([gpu.reduce(rows, 'sum'), gpu.reduce(kept, 'argmax'), gpu.reduce(kept, 'min')], [31, 3, 1]);
    assert.deepEqual(gpu.reduceRows(kept, 'max'), floats(7, 9));
    refused(() => gpu.reduce(rows, 'median'), 'Argument', /`median` is not one of/);
  });

  test('it says where it ran, and works on after `destroy`', async () => {
    const own = new GPU({ mode: gpu.mode });
    const kernel = own.createKernel('() => 5');
    assert.deepEqual([kernel.built, own.kernels, kernel.kernel.source], [false, [kernel], '() => 5']);
    kernel.build();
    assert.deepEqual([kernel.built, kernel.apply(null, []), kernel.backend], [true, floats(5), own.report.backend]);
    await own.destroy();
    assert.deepEqual([own.kernels, kernel()], [[], floats(5)]);
  });
});

test('native functions are GLSL on a GPU, and JavaScript on the CPU', () => {
  const halve = (mode, shared, source) => {
    const gpu = new GPU({ mode }).injectNative(shared).addNativeFunction('halve', source).addFunction('function halve() { return 0; }');
    return gpu.createKernel('function (a) { return halve(a); }', { output: [1] })(3);
  };
  const glsl = ['float two() { return 2.0; }', 'float halve(float a) { return a / two(); }'];
  for (const mode of ['gpu', 'headlessgl', 'gles2']) assert.deepEqual(halve(mode, ...glsl), floats(1.5));
  assert.deepEqual(halve('cpu', 'function two() { return 2; }', 'function halve(a) { return a / two(); }'), floats(1.5));
  const gles = new GPU({ mode: 'gles2' }).injectNative(glsl[0]).addNativeFunction('halve', glsl[1]);
  assert.deepEqual(gles.createKernel('halve => halve(halve)')(3), floats(1.5));
  refused(() => halve('cpu', ...glsl), 'Unsupported', /GLSL/);
});

test("double precision gives JavaScript's own answer on the CPU, and is refused elsewhere", () => {
  const third = (mode) => new GPU({ mode }).createKernel('a => a[0] / 3 + 0.1', { precision: 'double' });
  for (const kernel of ['cpu', 'gpu', 'simd'].map(third)) {
    assert.deepEqual([kernel([0.7]), kernel.backend], [Float64Array.of(0.7 / 3 + 0.1), 'simd']);
  }
  refused(() => third('gles2')([0.7]), 'Unsupported', /double precision/);
});

test('dev mode calls the function itself', () => {
  const seen = [];
  new GPU({ mode: 'dev' }).createKernel(function (a) { return seen.push(a[this.thread.x]); }, { output: [2] })(input([4, 5], [2]));
  assert.deepEqual(seen, [4, 5]);
});

test('a kernel stored in format 1 still loads, and an unknown format is refused', () => {
  const stored = { version: 1, source: '() => f(this.constants.a[1])', settings: {
    output: [1], functions: [{ name: 'f', source: 'x => x + 1' }], constants: { a: { type: 'Int8Array', shape: [2], values: [0, -4] } },
  } };
  assert.deepEqual(new GPU().createKernel(stored)(), floats(-3));
  refused(() => new GPU().createKernel({ ...stored, version: 4 }), 'Argument', /format version 4, and this percell reads/);
  refused(() => new GPU().createKernel({ settings: {} }), 'Argument', /doesn't come from/);
});

test('the exports are those of GPU.js', async () => {
  const imported = await import('../dist/module.mjs');
  assert.deepEqual([percell, imported.default, imported.GPU, imported.input], [GPU, GPU, GPU, input]);
  assert.deepEqual(Object.keys(imported).sort(), Object.keys(require('../dist/index.js')).sort());
  assert.ok(GPU.isGPUSupported && GPU.isHeadlessGLSupported && percell.HeadlessGLKernel.features.kernelMap);
  assert.ok(new GPU({ mode: 'headlessgl' }).createKernel('() => 1').kernel instanceof percell.HeadlessGLKernel);
  refused(() => new GPU({ mode: 'quantum' }), 'Unavailable', /"quantum"/);

  const flat = new Float32Array(5);
  utils.flattenTo([[1, 2], [3, 4]], flat);
  assert.deepEqual(utils.erectMemoryOptimized2DFloat(flat, 2, 2), [floats(1, 2), floats(3, 4)]);
  assert.deepEqual(utils.splitArray(flat.subarray(1), 2), [floats(2, 3), floats(4, 0)]);
  assert.deepEqual([() => flat, function () { return flat; }].map(utils.getMinifySafeName), ['flat', 'flat']);
});

test('a kernel or a pipeline that is dropped leaves its `GPU`, and one that is kept stays', () => {
  const counts = inProcess(async ({ GPU }) => {
    const gpu = new GPU({ mode: 'cpu' });
    const kept = gpu.createKernel('a => a + 1');
    const use = async (at) => {
      const add = gpu.createKernel(`a => a[0] + ${at}`, { output: [1] });
      add([1]);
      await gpu.createPipeline((values) => add(values))([1]);
    };
    for (let at = 0; at < 50; at++) await use(at);
    for (let round = 0; round < 3; round++) await new Promise((resolve) => setTimeout(() => resolve(globalThis.gc())));
    kept(1);
    const left = [gpu.kernels.length, gpu.kernels[0] === kept, gpu.pipelines.length];
    await gpu.destroy();
    return [...left, kept.built];
  }, { flags: ['--expose-gc'] });
  assert.deepEqual(counts, [1, true, 0, false]);
});

test("GPU.js's modes for OpenGL take `wgpu` on the systems that have no OpenGL ES", () => {
  for (const [platform, backend] of [['linux', /^gles/], ['darwin', /^wgpu$/], ['win32', /^wgpu$/]]) {
    const backends = inProcess((_, platform) => {
      // The addon is loaded by now. The rest is loaded again, as on that system.
      for (const file of Object.keys(require.cache)) if (!/addon\.js$|\.node$/.test(file)) delete require.cache[file];
      Object.defineProperty(process, 'platform', { value: platform });
      const { GPU } = require('.');
      return ['headlessgl', 'webgl', 'webgl2'].map((mode) => new GPU({ mode }).report.backend);
    }, { values: [platform] });
    backends.forEach((it) => assert.match(it, backend));
  }
});
