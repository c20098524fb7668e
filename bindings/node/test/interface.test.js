// The corners of GPU.js's interface that programs read, beside the results.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { GPU, CPUKernel, HeadlessGLKernel, alias, input, utils } = require('..');
const { inModes, floats, refused } = require('./support');

inModes(['cpu', 'gpu', 'headlessgl'], (gpu, mode) => {
  test('methods work apart from their kernel', async () => {
    const kernel = gpu.createKernel('a => a + 1');
    const { setOutput, run, exec, toJSON, destroy } = kernel;
    assert.equal(setOutput([2]), kernel);
    assert.deepEqual([run(1), await exec(2), toJSON().source], [floats(2, 2), floats(3, 3), 'a => a + 1']);
    destroy();
    assert.ok(!gpu.kernels.includes(kernel));
  });

  test('the first call fills in the types that were not declared', () => {
    const kept = gpu.createKernel('() => [1, 2]', { pipeline: true })();
    const settings = { output: [1], argumentTypes: { b: 'Integer' }, constants: { on: true, k: 1 }, constantTypes: { k: 'Number' } };
    const kernel = gpu.createKernel('function (a, b, c, d, e) { return [a, b]; }', settings);
    assert.deepEqual([kernel.argumentTypes[1], kernel.returnType], ['Integer', null]);
    kernel(1, 2, [3], input([4], [1]), kept);
    assert.deepEqual(kernel.argumentTypes, ['Float', 'Integer', 'Array', 'Input', 'ArrayTexture(2)']);
    assert.deepEqual([kernel.constantTypes, kernel.returnType], [{ on: 'Boolean', k: 'Number' }, 'Array(2)']);
    const strict = gpu.createKernel('(a, b) => a + b', { strictIntegers: true });
    strict.build(1, 1.5);
    assert.deepEqual([strict.argumentTypes, strict.returnType, strict.precision], [['Integer', 'Float'], 'Number', 'single']);
  });

  test("the canvas takes the picture's size", () => {
    const own = new GPU({ mode });
    assert.equal(own.canvas, null);
    const draw = own.createKernel('function () { color(1, 0, 0); }', { output: [3, 2], graphical: true });
    draw();
    assert.deepEqual([draw.canvas, draw.getPixels().slice(0, 4)], [{ width: 3, height: 2 }, Uint8ClampedArray.of(255, 0, 0, 255)]);
    assert.ok(own.canvas === draw.canvas && draw.getCanvas() === draw.canvas);
  });

  test('a canvas with a 2D context is drawn on', () => {
    const drawn = [];
    const context = { createImageData: (w, h) => ({ data: new Uint8ClampedArray(w * h * 4) }), putImageData: ({ data }) => drawn.push(...data) };
    const canvas = { getContext: (kind) => (kind === '2d' ? context : null) };
    new GPU({ mode, canvas }).createKernel('function () { this.color(this.thread.y, 0, 0); }', { output: [1, 2], graphical: true })();
    assert.deepEqual([canvas.width, canvas.height, drawn], [1, 2, [255, 0, 0, 255, 0, 0, 0, 255]]);
  });
});

inModes(['gpu', 'headlessgl'], (gpu) => {
  test("`run`'s result can be had again, and as texels", () => {
    const ran = (source, settings) => {
      const kernel = gpu.createKernel(source, { output: [1, 2], ...settings });
      kernel.run();
      return kernel;
    };
    const rows = 'function () { return this.thread.y + 1; }';
    assert.deepEqual(ran(rows).renderOutput(), [floats(1), floats(2)]);
    assert.deepEqual(ran(rows, { pipeline: true }).renderRawOutput(), floats(1, 0, 0, 0, 2, 0, 0, 0));
    assert.deepEqual(ran('() => [1, 2]').renderRawOutput(), floats(1, 2, 0, 0, 1, 2, 0, 0));
    assert.deepEqual(ran(rows, { optimizeFloatMemory: true }).renderRawOutput(), floats(1, 2));
    assert.deepEqual(ran(rows, { precision: 'unsigned' }).renderRawOutput(), new Uint8Array(floats(1, 2).buffer));
    const later = ran(rows);
    later();
    refused(later.renderRawOutput, 'Output', /through `run`/);
  });
});

test("the parameters' names are known before a call", () => {
  const gpu = new GPU({ mode: 'cpu' });
  const sources = {
    'function f($a, /* (x, */ b = Math.max(1, 2), [c, d] = [1, 2], // y)\n e,) { return (1, 2); }': ['$a', 'b', '_2', 'e'],
    'a => (a)': ['a'],
    'method() { return 1; }': [],
  };
  for (const [source, names] of Object.entries(sources)) {
    const kernel = gpu.createKernel(source);
    assert.deepEqual(kernel.argumentNames, names);
    kernel.build(1);
    assert.deepEqual(kernel.argumentNames, names);
  }
});

test('a function is read by the grammar, whatever its strings, comments and body hold', () => {
  const gpu = new GPU({ mode: 'dev' });
  const sources = {
    'function (a = ")", b = /[,(]/, größe) { return 1; }': ['a', 'b', 'größe'],
    '/* f(x) */ method /* (y) */ (in1, { k }) { throw `${in1}`; }': ['in1', '_1'],
    'function (a, b) { return a + ; }': ['a', 'b'],
    '(function (a) { return (b) => b; })': ['a'],
    'not a function': [],
  };
  for (const [source, names] of Object.entries(sources)) assert.deepEqual(gpu.createKernel(source).argumentNames, names, source);

  const forms = ['function /* ( */ old(a) { return a + 1; }', 'old(a) { return a + 1; }', '(a) => a + 1'];
  for (const renamed of forms.map((it) => alias('next', it))) assert.deepEqual([renamed.name, renamed(1)], ['next', 2]);

  assert.equal(utils.getMinifySafeName(() => { return /* not `forms` */ (gpu); }), 'gpu');
  for (const other of [() => gpu.mode, () => { gpu.destroy(); }]) refused(() => utils.getMinifySafeName(other), 'Argument', /only returns a variable/);
});

test('a helper is found through another, and one that is never mentioned is ignored', () => {
  const functions = ['function größe() { return inner(); }', 'function inner() { return 3; }', 'function inne() { not JavaScript }'];
  for (const mode of ['cpu', 'dev']) assert.deepEqual(new GPU({ mode, functions }).createKernel('() => größe()', { output: [1] })(), floats(3));
});

test('a kernel can be made from its class alone', () => {
  const kernels = [CPUKernel, HeadlessGLKernel].map((Class) => new Class('function (a) { return -a; }', { output: [1] }));
  assert.deepEqual(kernels.map((it) => [it(2), it.backend.slice(0, 4), it.destroy()]), [[floats(-2), 'simd', undefined], [floats(-2), 'gles', undefined]]);
});

test('a helper that lost its name says how to give one', () => {
  refused(() => new GPU({ functions: [(x) => x] }).createKernel('() => 1'), 'Argument', /`name` setting/);
});
