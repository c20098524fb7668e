// A kernel's outer scope where it is stored, recorded or queued, `console.log` in a kernel, and the `dev` mode.
'use strict';
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');

const { PACKAGE, floats, inModes, inProcess, numbers, range, refused } = require('./support');

const { GPU, alias } = require(PACKAGE);

const MODES = ['cpu', 'gles2'];

/** What plain JavaScript gives for a row of cells. */
const cells = (source, width, values = [], self = {}) => range(width, (x) => source.apply({ thread: { x, y: 0, z: 0 }, ...self }, values));

const adder = (amount) => (v) => v + amount;

class Shape {
  static unit = 2;
  #sides;
  constructor(sides) { this.#sides = sides; }
  get sides() { return this.#sides; }
  cost() { return Shape.unit * this.sides; }
}

class Square extends Shape {
  constructor(side) { super(4); this.side = side; }
  get area() { return this.side ** 2; }
  cost() { return super.cost() + this.area; }
}

function Counter(start) { this.n = start; }
Counter.prototype.next = function () { return ++this.n; };

describe('a stored kernel', () => {
  const { max } = Math;
  const [gain, taps, typed, grid] = [1.5, [1, 2, 4], Int16Array.of(-3, 5, 7), [[1, 2], [3, 4], [5, 6]]];
  const odd = { nothing: null, missing: undefined, far: -Infinity, zero: -0, on: true, name: 'wide', mixed: [1, 'a', [2, 3]] };
  const ring = { v: 1, next: { v: 2 } };
  ring.next.next = ring;
  const stages = [adder(1), adder(10)];
  const base = { offset: 1, twice(v) { return 2 * v; }, get next() { return this.offset + 1; } };
  const derived = { __proto__: base, offset: 3, twice(v) { return super.twice(v) + this.offset; } };
  const shapes = [new Square(2), new Shape(3), new Square(5)];
  const glass = { shine: 3 };
  const scene = [{ kind: 'metal', material: { shine: 1 } }, { kind: 'glass', material: glass }, { kind: 'glass', material: glass }];
  const lookup = { metal: 10, glass: 20, table: range(100) };
  const SOURCES = {
    'numbers and arrays': function () { const { x } = this.thread; return max(gain * taps[x], typed[x]) + grid[x][1]; },
    'odd values': function () { return [odd.nothing ?? odd.missing ?? 1, odd.far, 1 / odd.zero, odd.on && odd.name === 'wide' ? odd.mixed[2][1] : 0]; },
    'a cycle': function () { return ring.next.next.next.v + this.thread.x; },
    'closures of one text': function () { return stages[0](this.thread.x) * stages[1](1); },
    'an object with a prototype': function () { return base.offset + derived.twice(this.thread.x) * derived.next; },
    'classes': function () { return new Square(this.thread.x).cost() + new Counter(this.thread.x).next(); },
    'instances': function () { return shapes[this.thread.x].cost() + (shapes[this.thread.x] instanceof Square ? 100 : 0); },
    'shared objects': function () { const it = scene[this.thread.x]; return lookup[it.kind] + (it.material === glass ? it.material.shine : 0); },
    'a property that a string names': function () { return lookup[odd.on ? 'table' : 'metal'][this.thread.x]; },
    'object constants': function () { const { bodies, options } = this.constants; return bodies[this.thread.x].cost() * options.gain + options.shift(1); },
  };
  const constants = { bodies: shapes, options: { gain: 2, shift: adder(4) } };
  const made = (source) => new GPU({ mode: 'cpu' }).createKernel(source, { output: [3], constants });
  const expected = (source) => numbers(cells(source, 3, [], { constants }));
  const reopened = (kernel, mode = 'cpu') => new GPU({ mode }).createKernel(JSON.parse(JSON.stringify(kernel)));

  for (const [name, source] of Object.entries(SOURCES)) {
    test(`keeps ${name}`, () => {
      const kernel = made(source);
      assert.deepEqual(numbers(kernel()), expected(source));
      assert.deepEqual(numbers(reopened(kernel)()), expected(source));
      assert.deepEqual(numbers(reopened(reopened(kernel), 'gles2')()), expected(source));
      assert.deepEqual(numbers(new Function(`return ${kernel}`)()()()), expected(source));
    });
  }

  test("runs in `dev` mode, which can't call its methods", () => {
    for (const source of [SOURCES['numbers and arrays'], SOURCES['shared objects']]) assert.deepEqual(numbers(reopened(made(source), 'dev')()), expected(source));
    refused(reopened(made(SOURCES.classes), 'dev'), 'Unsupported', /create the kernel from its function/);
  });

  test('opens in another process', () => {
    const sources = Object.values(SOURCES);
    const open = ({ GPU }, stored) => stored.map(([json, text]) => [new GPU({ mode: 'cpu' }).createKernel(json), new Function(`return ${text}`)()()].map((it) => it().join()));
    const values = [sources.map(made).map((it) => [it.toJSON(), it.toString()])];
    assert.deepEqual(inProcess(open, { values }), sources.map((it) => [expected(it).join(), expected(it).join()]));
  });

  test('keeps the values that it had then', () => {
    let level = 1;
    const table = [1, 2];
    const json = made(function () { return level + table[1]; }).toJSON();
    [level, table[1]] = [10, 20];
    assert.deepEqual(new GPU({ mode: 'cpu' }).createKernel(json)(), floats(3, 3, 3));
  });

  test('keeps its `scope`, and the closures of its helpers', () => {
    const gpu = new GPU({ mode: 'cpu' }).addFunction(adder(1), { name: 'first' });
    const settings = { output: [1], scope: { by: { factor: 3 } }, functions: [alias('second', adder(20))] };
    const kernel = gpu.createKernelMap({ part: alias('third', adder(300)) }, 'function () { return third(second(first(0))) * by.factor; }', settings);
    const { result, part } = reopened(kernel)();
    assert.deepEqual([result, part], [floats(963), floats(321)]);
  });

  test('calls the methods of an argument, and reads what the strings of earlier calls named', () => {
    const kernel = made(function (tool, key) { return tool.use(lookup[key][this.thread.x]); });
    kernel({ use: adder(1) }, 'table');
    assert.deepEqual(reopened(kernel)({ use: adder(5) }, 'table'), floats(5, 6, 7));
  });
});

inModes(MODES, (gpu) => {
  test('a pipeline sees captured values as they are at each call', async () => {
    let [gain, shape] = [2, adder(1)];
    const live = { table: [1, 2, 3], typed: floats(1, 1, 1), kind: 'plus', bodies: [{ mass: 1 }] };
    const first = function (a) { return shape(a[this.thread.x]) * gain + live.table[this.thread.x]; };
    const second = function (a) { return live.bodies.reduce((sum, it) => sum + it.mass, a[this.thread.x]) + (live.kind === 'plus' ? 1 : -1) * live.typed[this.thread.x]; };
    const [scale, shift] = [first, second].map((it) => gpu.createKernel(it, { output: [3] }));
    const pipeline = gpu.createPipeline((a) => scale(shift(scale(a))));
    const changes = [
      () => undefined, () => (gain = 3), () => (gain = 0.5), () => (live.table[1] = 9), () => (live.table = [4, 5, 6, 7]), () => (live.typed[2] = 8),
      () => (live.kind = 'minus'), () => live.bodies.push({ mass: 4 }), () => (shape = adder(7)), () => (shape = (v) => -v),
    ];
    const expected = () => [first, second, first].reduce((a, source) => cells(source, 3, [a]), [1, 2, 3]);
    for (const change of changes) {
      change();
      assert.deepEqual(numbers(await pipeline([1, 2, 3])), expected(), String(change));
    }
    const queued = changes.map((change) => (change(), [pipeline([1, 2, 3]), expected()]));
    for (const [result, wanted] of queued) assert.deepEqual(numbers(await result), wanted);
  });
});

inModes([...MODES, 'dev'], (gpu) => {
  test('`exec` takes captured values when it is called, not when it runs', async () => {
    let gain = 0;
    const [typed, options] = [floats(0, 0), { list: [0], f: adder(0) }];
    const source = function () { return options.f(gain) + typed[this.thread.x] + options.list[0]; };
    const kernel = gpu.createKernel(source, { output: [2] });
    const queued = range(5, (at) => {
      [gain, typed[1], options.list[0], options.f] = [at, at * 10, at * 100, at % 2 ? adder(at * 1000) : (v) => -v];
      return [kernel.exec(), cells(source, 2)];
    });
    typed.fill(-1);
    for (const [result, expected] of queued) assert.deepEqual(numbers(await result), expected);
  });

  test('each helper has its own closure, whose names may clash', () => {
    const own = new GPU({ mode: gpu.mode });
    let amount = 1;
    const live = (v) => v * amount;
    own.addFunction(adder(10), { name: 'ten' }).addFunction(alias('hundred', adder(100))).addFunction(live);
    const kernel = own.createKernel('function () { return live(ten(hundred(thousand(this.thread.x)))); }', { output: [2] }).addFunction(alias('thousand', adder(1000)));
    assert.deepEqual(kernel(), floats(1110, 1111));
    amount = 2;
    assert.deepEqual(kernel(), floats(2220, 2222));
  });

  test('an alias may be reached as an outer variable', () => {
    const plus = alias('other', adder(5));
    assert.deepEqual(gpu.createKernel(function () { return plus(this.thread.x); }, { output: [2] })(), floats(5, 6));
  });

  test("a kernel map's functions have closures", () => {
    let amount = 2;
    function scaled(v) { return v * amount; }
    const shifted = adder(10);
    const kernel = gpu.createKernelMap({ a: scaled, b: shifted }, function () { return b(scaled(this.thread.x)) + amount; }, { output: [2] }); // eslint-disable-line no-undef
    for (amount of [2, 3]) {
      const { result, a, b } = kernel();
      assert.deepEqual([result, a, b], [floats(10 + amount, 10 + 2 * amount), floats(0, amount), floats(10, 10 + amount)]);
    }
  });
});

inModes(MODES, (gpu) => {
  /** The lines that `action` prints. */
  async function printed(context, action) {
    const log = context.mock.method(console, 'log', () => undefined);
    await action();
    log.mock.restore();
    return log.mock.calls.map((it) => it.arguments.join(' '));
  }
  const prints = async (context, source, output, values, lines) => assert.deepEqual(await printed(context, () => gpu.createKernel(source, { output })(...values)), lines);

  test('`console.log` prints the first cells, with their coordinates', async (context) => {
    await prints(context, function () { console.log(this.thread.x * 0.5); return 1; }, [2], [], ['[0] 0', '[1] 0.5']);
    await prints(context, function () { console.log(this.thread.x + 10 * this.thread.y); return 1; }, [2, 2], [], ['[0, 0] 0', '[1, 0] 1', '[0, 1] 10', '[1, 1] 11']);
    await prints(context, function () { console.log(this.thread.z); return 1; }, [1, 1, 2], [], ['[0, 0, 0] 0', '[0, 0, 1] 1']);
    await prints(context, function () { console.log(this.thread.x); return 1; }, [1000], [], [...range(8, (x) => `[${x}] ${x}`), '… and 992 more cells']);
  });

  test('it prints strings, templates, arrays and objects', async (context) => {
    await prints(context, function (a) { console.log('a is', a[0], `and ${a[1] + 1} or ${a[0] > 1}`, 'v=' + a[0], a[5], null); return 1; }, [1], [[2, 0.5]], ['[0] a is 2 and 1.5 or true v=2 undefined null']);
    await prints(context, function (a) { console.log([a[0], [1, NaN]], a, Int32Array.of(a[0], -1)); return 1; }, [1], [[2, 0.5]], ['[0] [ 2, [ 1, NaN ] ] [ 2, 0.5 ] [ 2, -1 ]']);
    await prints(context, function (it) { console.log(it, { ...it, n: it.n + 1, on: it.n > 0 }, new Counter(it.n), it.n ? 'some' : 'none'); return 1; }, [1], [{ n: 1, kind: 'a' }], ["[0] { n: 1, kind: 'a' } { n: 2, kind: 'a', on: true } { n: 1 } some"]);
  });

  test('it prints in loops and helpers, and in only some cells', async (context) => {
    const noisy = (v) => { console.log('got', v); return v; };
    await prints(context, function () { let sum = 0; for (let i = 0; i <= this.thread.x; i++) sum += noisy(i); console.log('sum', sum); return sum; }, [2], [], ['[0] got 0', '[0] sum 0', '[1] got 0', '[1] got 1', '[1] sum 1']);
    await prints(context, function () { if (this.thread.x === 700 && this.thread.y === 3) console.log('here'); return 1; }, [1000, 5], [], ['[700, 3] here']);
    await prints(context, function (n) { if (n > 5) console.log('never'); return 1; }, [3], [1], []);
  });

  test('it prints at each call, in `exec` and in pipelines', async (context) => {
    const kernel = gpu.createKernel(function (a) { console.log(a[0]); return a[0] + 1; }, { output: [1] });
    assert.deepEqual([
      await printed(context, () => [kernel([1]), kernel([2])]),
      await printed(context, () => Promise.all([kernel.exec([3]), kernel.exec([4])])),
      await printed(context, () => gpu.createPipeline((a) => kernel(kernel(a)))([5])),
    ], [['[0] 1', '[0] 2'], ['[0] 3', '[0] 4'], ['[0] 5', '[0] 6']]);
  });

  test('it prints what came before an error', async (context) => {
    const kernel = gpu.createKernel(function (n) { console.log('n', n); if (n > 0) throw new Error('no'); return 1; }, { output: [1] });
    assert.deepEqual(await printed(context, () => assert.throws(() => kernel(1), /throws/)), ['[0] n 1']);
  });
});

describe('`dev` mode agrees with `cpu`', () => {
  const agrees = (make, ...values) => assert.deepEqual(...['dev', 'cpu'].map((mode) => make(new GPU({ mode }))(...values)));
  const agreesOn = (source, settings, ...values) => agrees((gpu) => gpu.createKernel(source, { output: [3], ...settings }), ...values);

  test('on helpers', () => {
    const cell = function () { return this.thread.x + this.constants.n; };
    agreesOn('function () { return twice(cell()); }', { constants: { n: 2 }, functions: [cell, 'function twice(v) { return 2 * v + this.output.x; }'] });
    agreesOn(function () { return cell() + adder(2)(1); }, { constants: { n: 2 } });
    agreesOn(function () { function inner() { return this.thread.x; } return inner() + new Square(2).cost(); });
    agreesOn('function () { return tools.f(1); }', { scope: { tools: { f: adder(3) } } });
  });

  test('on built-ins', () => {
    agreesOn('function () { const v = this.thread.x - 1.25; return [clamp(v, 0, 0.5), mix(2, 4, v), mod(v, 2), fract(v), step(0, v), smoothstep(-1, 1, v), floor(v), abs(v), pow(v, 2)]; }');
    agreesOn('function () { const v = [1, 2, this.thread.x, 4]; v.x = 5; return v.r + v.z + v.a; }');
    const step = (x, v) => x + v;
    agreesOn(function () { return step(5, this.thread.x); });
  });

  test('on `scope`', () => {
    const [gain, helper] = [1, () => gain];
    agreesOn(function () { return gain + 10 * helper(); }, { scope: { gain: 5 } });
    agreesOn('function () { return list[this.thread.x].cost() + f(n); }', { scope: { list: range(3, (it) => new Square(it)), f: adder(2), n: 3 } });
    agreesOn('function () { return name + step(1); }', { scope: { name: 4, step: adder(1) } });
    agreesOn('function () { return performance + escape(1); }', { scope: { performance: 4 }, functions: ['function escape(v) { return v + 1; }'] });
  });

  test('on pictures', () => {
    const picture = { width: 2, height: 2, data: Uint8ClampedArray.from(range(16, (at) => at * 17)) };
    const pixels = (source, ...values) => agrees((gpu) => () => {
      const kernel = gpu.createKernel(source, { output: [2, 2], graphical: true });
      kernel(...values);
      return kernel.getPixels();
    });
    pixels(function (image) { const { r, g, b, a } = image[this.thread.y][this.thread.x]; this.color(b, g, r, a); }, picture);
    pixels(function (image) { this.color(image[this.thread.x][this.thread.y]); }, picture);
    pixels(function () { if (this.thread.x) this.color(2, -1, 0.5); });
    pixels(function () { if (this.thread.x > 5) this.color(1, 1, 1); });
    agreesOn(function () { return this.constants.picture[1][this.thread.x][2]; }, { output: [2], constants: { picture } }, picture);
  });

  test('on objects', () => {
    const source = function (all) { const it = all[this.thread.x]; return { ...it, id: 2 ** 30 + it.id, at: [it.id, 0.5], isOdd: it.id % 2 === 1, inner: { kind: it.id ? 'some' : 'none' } }; };
    const all = range(3, (id) => ({ id, name: 'abc'[id] }));
    agreesOn(source, {}, all);
    agreesOn(source, { flat: true }, all);
    agreesOn(source, { output: undefined }, all);
    agreesOn(function () { return new Counter(this.thread.x + this.thread.y); }, { output: [2, 2] });
    agreesOn(function () { return range(9, (at) => at * this.thread.x); });
    agrees((gpu) => () => {
      const kernel = gpu.createKernel(source, { output: [3], pipeline: true });
      return gpu.createKernel(function (list) { return list[this.thread.x].at[0] + (list[this.thread.x].inner.kind === 'some' ? 10 : 0); }, { output: [3] })(kernel(all));
    });
  });
});

test("without an inspector, a built-in never takes the place of the module's own function", () => {
  const outcomes = inProcess(({ GPU }) => {
    require('node:inspector').Session.prototype.connect = () => { throw new Error('not implemented'); };
    const clamp = (low, high, value) => Math.min(high, Math.max(low, value));
    const source = function (a) { return clamp(0, 10, a[this.thread.x]); };
    return [[source], [source, { scope: { clamp } }], ['a => clamp(a[this.thread.x], 0, 10)']].map((it) => {
      try {
        return [...new GPU({ mode: 'cpu' }).createKernel(...it)([-5, 50])];
      } catch ({ message }) {
        return message;
      }
    });
  });
  assert.match(outcomes[0], /`clamp` may be a variable of your module/);
  assert.deepEqual(outcomes.slice(1), [[0, 10], [0, 10]]);
});
