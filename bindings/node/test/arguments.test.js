// What can be passed to a kernel.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { GPU, input, Input } = require('..');
const { MODES, inModes, floats, refused } = require('./support');

function orders(items) {
  if (items.length < 2) return [items];
  return items.flatMap((item) => orders(items.filter((it) => it !== item)).map((rest) => [item, ...rest]));
}

const picture = (...data) => ({ width: 1, height: data.length / 4, data: Uint8ClampedArray.from(data) });

inModes(MODES, (gpu) => {
  const cell = (source, ...values) => gpu.createKernel(source, { output: [1] })(...values)[0];

  test('one kernel takes every container in every order', () => {
    const kept = gpu.createKernel('function () { return this.thread.x + 13; }', { output: [3], pipeline: true })();
    const containers = [[1, 2, 3], floats(4.5, 5, 6), Uint8Array.of(7, 8, 255), input([10, 11, 12], [3]), kept, [16, 17, 18, 19, 20]];
    const contents = [[1, 2, 3], [4.5, 5, 6], [7, 8, 255], [10, 11, 12], [13, 14, 15], [16, 17, 18, 19, 20]];
    const kernel = gpu.createKernel(function (a) { return a[this.thread.x] * 2 + a.length; }, { output: [3] });
    for (const at of orders([0, 1, 2, 3, 4, 5]).flat()) {
      assert.deepEqual(kernel(containers[at]), floats(...contents[at].slice(0, 3).map((it) => it * 2 + contents[at].length)));
    }
  });

  test('rows may be plain, typed, mixed, apart, or inputs and textures', () => {
    const whole = floats(1, 2, 3, 4, 5, 6);
    const texture = (...row) => gpu.createKernel('function (a) { return a[this.thread.x]; }', { pipeline: true })(row);
    const matrices = [
      [[1, 2], [5, 6]],
      [Int16Array.of(1, 2), Int16Array.of(5, 6)],
      [Buffer.of(1, 2), Buffer.of(5, 6)],
      [Uint8Array.of(1, 2), [5, 6]],
      [whole.subarray(0, 2), whole.subarray(4)],
      [input([1, 2], [2]), texture(5, 6)],
      new Input(Uint16Array.of(1, 2, 5, 6), { x: 2, y: 2 }),
    ];
    for (const matrix of matrices) assert.equal(cell('a => a[0][1] * 10 + a[1][0]', matrix), 25);
    assert.equal(cell('a => a[1][0] & 1', [Uint32Array.of(0), Uint32Array.of(0xffffffff)]), 1);
  });

  test('pictures, and arrays of them, have row 0 at the bottom', () => {
    const [first, second] = [picture(255, 0, 0, 255, 0, 51, 0, 255), picture(0, 0, 0, 0, 0, 102, 0, 255)];
    assert.equal(cell('p => Math.round(p[0][0][1] * 255) + p[1][0].r', first), 52);
    assert.equal(cell('p => Math.round(p[1][0][0][1] * 255) + p[0][1][0].r', [first, second]), 103);
  });

  test('unused and extra arguments, loose types and unknown settings are no obstacle', () => {
    const settings = { output: [1], argumentTypes: { b: 'Integer' }, returnType: 'Array(2)', colour: 'red', constants: { name: 'x', none: null } };
    const kernel = gpu.createKernel('function (a, b, c) { return b; }', settings);
    assert.deepEqual(kernel('unused', 1.5, [[1], [2, 3]], {}, null), floats(1.5));
    assert.deepEqual(kernel(undefined, true), floats(1));
  });

  test('a numeral is its number', () => {
    const kernel = gpu.createKernel('function (a) { return a * this.constants.k; }', { output: [1], constants: { k: '-2' } });
    assert.deepEqual([kernel(' 1.5'), gpu.createKernel(kernel.toJSON())('4')], [floats(-3), floats(-8)]);
    refused(() => kernel(''), 'Argument', /a string is used as a number/);
  });

  test("an input's height or depth of 1 counts only if the kernel indexes it", () => {
    const [row, plane] = [input([1, 2, 3], [3, 1, 1]), input([1, 2, 3, 4], [2, 2, 1])];
    assert.deepEqual(['a => a[2]', 'a => a[0][2]', 'a => a[0][0][2]'].map((source) => cell(source, row)), [3, 3, 3]);
    assert.equal(cell('(k, a, b, c) => k * a[1][0] + b[0][0][1] + c[2]', 100, plane, plane, row), 305);
    assert.deepEqual(cell('a => a[1]', input([1, 2, 3, 4], [2, 2])), floats(3, 4));
  });

  test('so does that of a texture, a constant and an argument of a pipeline', async () => {
    const kept = (output, result = 'this.thread.x + 1') => gpu.createKernel(`function () { return ${result}; }`, { output, pipeline: true })();
    for (const row of [input([1, 2, 3], [3, 1]), kept([3, 1]), kept([3, 1, 1])]) {
      for (const element of ['[this.thread.x]', '[0][this.thread.x]']) {
        const copy = gpu.createKernel(`function (a) { return a${element}; }`, { output: [3] });
        const constant = gpu.createKernel(`function () { return this.constants.a${element}; }`, { output: [3], constants: { a: row } });
        const piped = [gpu.createPipeline((a) => copy(a))(row), gpu.createPipeline(() => copy(row))()];
        const results = [copy(row), await copy.exec(row), constant(), constant.setConstants({ a: row })(), ...(await Promise.all(piped))];
        for (const result of results) assert.deepEqual(result, floats(1, 2, 3));
      }
    }
    const vectors = kept([3, 1], '[this.thread.x, 7]');
    for (const source of ['a => a[2]', 'a => a[0][2]']) assert.deepEqual(cell(source, vectors), floats(2, 7));
    assert.equal(cell('a => a[6][40] + a.length', kept([50, 7, 1], 'this.thread.x + 100 * this.thread.y')), 647);
    assert.equal(cell('a => a[4999] + a.length', kept([5000, 1])), 10000);
    assert.deepEqual(cell('a => a[0]', [[1, 2, 3]]), floats(1, 2, 3));
    const either = gpu.createKernel('function (a) { if (this.constants.deep) return a[0][1]; return a[2]; }', { output: [1] });
    assert.deepEqual([false, true].map((deep) => either.setConstants({ deep })(kept([3, 1]))), [floats(3), floats(2)]);
  });

  test('a declared scalar `returnType` makes a returned row an element', () => {
    const [source, square] = ['function (a) { return a[this.thread.x]; }', input([1, 2, 3, 4], [2, 2])];
    for (const returnType of ['Number', 'Float', 'Integer']) {
      const kernel = gpu.createKernel(source, { output: [4], returnType });
      assert.deepEqual([kernel(square), gpu.createKernel(kernel.toJSON())(square)], [floats(1, 2, 3, 4), floats(1, 2, 3, 4)]);
    }
    const [loose, rows] = [gpu.createKernel(source, { output: [2] }), [floats(1, 2), floats(3, 4)]];
    loose([1, 2]);
    assert.deepEqual([loose(square), gpu.createKernel(loose.toJSON())(square)], [rows, rows]);
    assert.deepEqual(loose.setReturnType('Number')(square), floats(1, 2));
  });

  test('an empty array has as many dimensions as the kernel indexes', () => {
    const sum = (array, indices) => `let s = 1; for (let i = 0; i < ${array}.length; i++) s += ${array}[i]${indices}; return s;`;
    for (const indices of ['', '[0]', '[0][1]', '[0][1][2]']) {
      assert.equal(cell(`function (a) { ${sum('a', indices)} }`, []), 1);
      assert.deepEqual(gpu.createKernel(`function () { ${sum('this.constants.a', indices)} }`, { constants: { a: [] } })(), floats(1));
    }
  });

  test('without an output, the first array gives the size', () => {
    const kernel = gpu.createKernel(function (k, a) { return a[this.thread.y][this.thread.x] * k; });
    assert.deepEqual(kernel(2, [[1, 2, 3], [4, 5, 6]]), [floats(2, 4, 6), floats(8, 10, 12)]);
    assert.deepEqual(kernel(1, [[7]]), [floats(7)]);
  });

  test('a bad argument is named', () => {
    const first = (value) => () => cell('function (values) { return values[0][0]; }', value);
    refused(first([[1, 2], [3]]), 'Argument', /`values` is ragged: element \[1\]/);
    refused(first([[1, 2], 3]), 'Argument', /ragged/);
    refused(first([1, [2]]), 'Argument', /ragged/);
    refused(first('twelve'), 'Argument', /a string is used as an array/);
    refused(first(undefined), 'Argument', /no argument is given for `values`/);
    refused(first(new BigInt64Array(1)), 'Argument', /kind of typed array/);
    refused(first({ width: 2, height: 2, data: new Uint8Array(4) }), 'Argument', /needs 16/);
    refused(() => input([1, 2, 3], [2, 2]), 'Argument', /needs 4 elements/);
    const endless = [];
    endless.push(endless);
    refused(first(endless), 'Argument', /dimensions/);
  });

  test('a detached buffer is an error', () => {
    const values = floats(1, 2);
    const [wrapped, rows] = [input(values, [2, 1]), [values]];
    structuredClone(values.buffer, { transfer: [values.buffer] });
    refused(() => cell('a => a[0]', values), 'Argument', /detached/);
    refused(() => cell('a => a[0][0]', wrapped), 'Argument', /detached/);
    assert.throws(() => cell('a => a[0][0]', rows), /detached/);
  });
});

test("a texture of one mode is another's argument", () => {
  const gpus = ['cpu', 'headlessgl', 'gles2', 'dev'].map((mode) => new GPU({ mode }));
  const next = (gpu) => gpu.createKernel(function (a) { return a[this.thread.x] + 1; }, { output: [2], pipeline: true });
  for (const [from, to] of gpus.flatMap((from) => gpus.map((to) => [from, to]))) {
    assert.deepEqual(next(to)(next(from)([1, 2])).toArray(), floats(3, 4));
  }
});

test('a numeric string stays a string where the kernel could tell', async () => {
  const towns = [{ zip: '10115', size: 3 }, { zip: '20095', size: 2 }, { zip: '01067', size: 1 }];
  const calls = [
    [function (zip) { return zip === '10115' ? 1 : 0; }, '10115'],
    [function (zip) { return zip === '01067' ? 1 : 0; }, '1067'],
    [function (zips) { return zips[this.thread.x] === '20095' ? 1 : 0; }, towns.map((it) => it.zip)],
    [function (zip) { switch (zip) { case '7': return 2; default: return 5; } }, '7'],
    [function (zip) { return typeof zip === 'string' ? 1 : 0; }, '7'],
    [function (factor) { return factor * this.thread.x; }, '2.5'],
  ];
  const compiledOnly = [
    [function (zip, all) { return all[this.thread.x].zip === zip ? 1 : 0; }, '20095', towns],
    [function (zip) { return towns[this.thread.x].zip === zip ? towns[this.thread.x].size : 0; }, '10115'],
  ];
  const expected = ([source, ...values]) => Float32Array.from([0, 1, 2], (x) => source.apply({ thread: { x } }, values));
  for (const mode of ['cpu', 'dev']) {
    for (const call of mode === 'dev' ? calls : [...calls, ...compiledOnly]) {
      const kernel = new GPU({ mode }).createKernel(call[0], { output: [3] });
      for (let round = 0; round < 2; round++) assert.deepEqual(kernel(...call.slice(1)), expected(call), `${mode}: ${call[0]}`);
    }
  }

  const gpu = new GPU({ mode: 'cpu' });
  const first = gpu.createKernel(calls[0][0], { output: [3] });
  assert.deepEqual(await gpu.createPipeline((zip) => first(zip))('10115'), expected(calls[0]));
  refused(gpu.createKernel(function () { return this.constants.zip === '7' ? 1 : 0; }, { output: [1], constants: { zip: '7' } }), 'Argument', /`zip` holds a numeric string/);
});
