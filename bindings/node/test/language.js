// Kernels as people write them get what plain JavaScript gives. These tests run in Node and, as a classic script, in a
// page. So all that a kernel takes from outside itself is declared at the top level.
'use strict';

const range = (length, element = (at) => at) => Array.from({ length }, (_, at) => element(at));
const NEAR = { tolerance: 1e-5 };

const GRAVITY = 9.5;
const LABELLED = Object.assign([1, 2], { x: 5 });
const WEIGHTS = Float32Array.of(1, 2, 4);
const TAPS = [0.25, 0.5, 0.25];
const { sqrt: root, PI } = Math;
const largest = Math.max.bind(Math, 0);
const vec = {
  dot: (a, b) => a[0] * b[0] + a[1] * b[1],
  length(a) { return root(vec.dot(a, a)); },
  unit(a) { return a.map((it) => it / this.length(a)); },
  describe: (a) => largest(a[0]),
};
const step = (x, v) => x + v * 0.5;
const scaler = (factor) => ({ factor, apply(v) { return v * this.factor; } });
const triple = scaler(3);
const OPERATIONS = { twice: (v) => 2 * v, square: (v) => v * v };
const STAGES = [(v) => v + 1, (v) => v * 3];
const LAYERS = [[[1, 2], [3, 4], [5, 6]], [[1, 0, -1]]];
const NAMES = { 1: 10, 4: 40 };

function checkedRoot(v) {
  if (v < 0) throw new RangeError(`${v} has no root`);
  return Math.sqrt(v);
}

const SPARE = new Float32Array(2);
const PAIR = { first: 0, second: 0, unit: 10 };
const put = (out, a, b) => { out[0] = a; out[1] = b; return out; };
const joined = (a, b) => { PAIR.first = a; PAIR.second = b; return PAIR.first * PAIR.unit + PAIR.second; };
const counted = () => ++PAIR.unit;

let gain = 2;
let mode = 'twice';
const live = { offset: 1, table: [1, 2, 3], typed: Int32Array.of(1, 2, 3), f: (v) => v };

class Point {
  static count = 2;
  weight = 1;
  constructor(x = 0, y = 0) { this.x = x; this.y = y; }
  static diagonal(v) { return new Point(v, v); }
  plus(other) { return new Point(this.x + other.x, this.y + other.y); }
  scale(by) { this.x *= by; this.y *= by; return this; }
  get sum() { return this.x + this.y; }
  set sum(total) { this.y = total - this.x; }
  toString() { return `(${this.x}, ${this.y})`; }
}

class Shape {
  #sides;
  constructor(sides) { this.#sides = sides; }
  get sides() { return this.#sides; }
  cost() { return this.area() + this.sides; }
}

class Square extends Shape {
  constructor(side) { super(4); this.side = side; }
  area() { return this.side ** 2; }
}

class Triangle extends Shape {
  constructor(base, height) { super(3); Object.assign(this, { base, height }); }
  area() { return this.base * this.height / 2; }
  cost() { return 2 * super.cost(); }
}

class Angle {
  static TURN = 360;
  turn = Angle.TURN;
  constructor(degrees = Angle.TURN / 4) { this.degrees = degrees; }
}

// These have the names of Babel's and esbuild's helpers.
const _toArray = (point) => [point.x, point.y];
const __pow = (a, b) => a + b;

function Counter(start) { this.n = start; }
Counter.prototype.next = function () { return ++this.n; };

const ORIGIN = new Point(1, 2);
const SHAPES = [new Square(2), new Triangle(3, 4), new Square(5)];
const GLASS = { shine: 3 };
const SCENE = [
  { centre: [0, 1, 5], radius: 1.5, kind: 'metal', material: { shine: 1 }, isLit: true },
  { centre: [2, 0, 7], radius: 0.5, kind: 'glass', material: GLASS, isLit: false, glow: 4 },
  { centre: [3, 3, 1], radius: 2, kind: 'matte', material: GLASS, isLit: true },
];
const SHINE = { metal: 1, glass: 2, matte: 3 };
const LONG = range(100, (at) => (at * 37) % 101);

/** Declares the tests for a `GPU`. `test` is like Node's, and `deepEqual` is like that of its strict assertions. */
module.exports = function declareLanguage({ test, deepEqual }, gpu) {
  /** A result in plain arrays and objects. Outside an object a boolean is a number. */
  function plain(value, isProperty = false) {
    if (typeof value !== 'object') return typeof value === 'boolean' && !isProperty ? Number(value) : value === 0 ? 0 : value;
    return 'length' in value ? Array.from(value, (it) => plain(it)) : Object.fromEntries(Object.entries(value).map(([key, it]) => [key, plain(it, true)]));
  }

  /** `got`, with the expected number in place of each that is near it. */
  function snapped(got, expected, tolerance) {
    if (typeof got !== 'object') return Math.abs(got - expected) <= tolerance * Math.abs(expected) && tolerance > 0 ? expected : got;
    return Array.isArray(got) ? got.map((it, at) => snapped(it, expected?.[at], tolerance)) : Object.fromEntries(Object.entries(got).map(([key, it]) => [key, snapped(it, expected?.[key], tolerance)]));
  }

  const same = async (result, expected) => deepEqual(plain(await result), plain(expected));

  /** Checks a kernel against the function itself, to a relative `tolerance`. */
  async function agrees(source, output, values = [], { tolerance = 0, ...settings } = {}) {
    const [width, height = 1, depth = 1] = output;
    const cell = (x, y, z) => source.apply({ thread: { x, y, z }, output: { x: width, y: height, z: depth }, ...settings }, values);
    const volume = range(depth, (z) => range(height, (y) => range(width, (x) => plain(cell(x, y, z)))));
    const expected = [volume[0][0], volume[0], volume][output.length - 1];
    const got = plain(await gpu.createKernel(source, { output, ...settings })(...values));
    deepEqual(snapped(got, expected, tolerance), expected, String(source));
  }

  async function refused(source, values, kind, words, settings = {}) {
    const run = () => gpu.createKernel(source, { output: [3], ...settings })(...values);
    const error = await Promise.resolve().then(run).then(() => ({ message: 'there was no error' }), (it) => it);
    deepEqual([error.kind, words.test(error.message)], [kind, true], error.message);
  }

  test('a kernel sees numbers, arrays, objects and functions outside itself', async () => {
    await agrees(function () { return GRAVITY * WEIGHTS[this.thread.x] + TAPS[this.thread.x] + TAPS[0] * WEIGHTS.length; }, [3]);
    await agrees(function () { return [vec.length([this.thread.x, 4]), ...vec.unit([3, this.thread.x]), PI]; }, [4], [], NEAR);
    await agrees(function (a) { return step(a, 2) + triple.apply(this.thread.x); }, [2], [10]);
    await agrees(function () { return STAGES.reduce((v, stage) => stage(v), this.thread.x) + STAGES[this.thread.x % 2](5); }, [3]);
    await agrees(function () { return LAYERS.reduce((v, rows) => rows.map((row) => row.reduce((sum, w, at) => sum + w * v[at], 0)), [this.thread.x, 1])[0]; }, [3]);
    await agrees(function () { return NAMES[this.thread.x] ?? -1; }, [5]);
    await agrees(function () { return checkedRoot(this.thread.x ** 2); }, [3]);
    await agrees(function () { return [..._toArray(ORIGIN), __pow(2, this.thread.x)]; }, [3]);
    await agrees(function (f) { return f(this.thread.x); }, [3], [OPERATIONS.square]);
  });

  test('it gets the values that they have at each call', async () => {
    const source = function () { return OPERATIONS[mode](gain) * live.table[this.thread.x] + live.f(live.offset + live.typed[this.thread.x]); };
    const kernel = gpu.createKernel(source, { output: [3] });
    const changes = [
      () => undefined, () => (gain = 5), () => (mode = 'square'), () => (live.offset = 0.5), () => (live.table[1] = 7), () => (live.table = [4, 5, 6, 7]),
      () => (live.typed[2] = 9), () => (live.f = (v) => -v), ...range(6, (at) => () => (gain = at + 0.25)), () => (mode = 'twice'),
    ];
    for (const change of changes) {
      change();
      await same(kernel(), range(3, (x) => source.call({ thread: { x } })));
    }
  });

  test('`scope` gives names by hand, and hides those that the kernel sees', async () => {
    await same(gpu.createKernel('function () { return tools.twice(n); }', { output: [1], scope: { n: 4, tools: OPERATIONS } })(), [8]);
    const scope = { GRAVITY: 2 };
    const kernel = gpu.createKernel(function () { return GRAVITY; }, { output: [1], scope });
    await same(kernel(), [2]);
    scope.GRAVITY = 3;
    await same(kernel(), [3]);
    await same(kernel.setScope(null)(), [9.5]);
    await refused('function () { return missing; }', [], 'Kernel', /unknown name `missing`[^]*`scope/);
  });

  test('what is outside a kernel is not changed by it', async () => {
    await refused(function () { gain += 1; return gain; }, [], 'Kernel', /`gain` is declared outside/);
    await refused(function () { WEIGHTS[0] = 1; return 1; }, [], 'Kernel', /can't write to an array from outside/);
    await refused(function () { return ORIGIN.scale(2).x; }, [], 'Kernel', /can't write to an object from outside/);
    await refused(function () { return TAPS.sort((a, b) => a - b)[0]; }, [], 'Kernel', /can't write/);
    await refused(function (scene) { scene[0].radius++; return 1; }, [SCENE], 'Kernel', /can't write/);
  });

  test('an outer function may have scratch space', async () => {
    await agrees(function () { let sum = 0; for (let i = 0; i < 3; i++) sum += vec.dot(put(SPARE, i, this.thread.x + 0.1), [1, 2]) + joined(i, this.thread.x); return sum; }, [3], [], NEAR);
    await refused(function () { return counted(); }, [], 'Kernel', /can't write to an object from outside/);
    await refused(function () { put(SPARE, 1, 2); return 1; }, [], 'Kernel', /can't write to an array from outside/);
    await refused(function () { if (this.thread.x === 0) put(SPARE, 1, 2); return SPARE[0]; }, [], 'Kernel', /can't write to an array from outside/);
  });

  test('what a kernel can not use is an error only where it is reached', async () => {
    await refused(function () { return vec.describe([1, 2]); }, [], 'Argument', /engine's own/);
    await refused(function () { return LABELLED.x; }, [], 'Argument', /property `x` of its own/);
    await refused(function () { return checkedRoot(this.thread.x - 1); }, [], 'Kernel', /throws an exception/);
    await refused('function () { return clamp(1, 2, 3, 4); }', [], 'Kernel', /`clamp` takes 3/);
    await refused(function (options) { return options.gian; }, [{ gain: 1 }], 'Kernel', /no property `gian`[^]*`gain`/);
    await refused('function () { class A { @logged x = 1; } return new A().x; }', [], 'Kernel', /decorator/);
    await refused(function (name) { return name * 2; }, ['wide'], 'Argument', /string is used as a number/);
  });

  test('classes', async () => {
    await agrees(function () { const p = new Point(this.thread.x, 1).plus(ORIGIN).scale(2); p.sum = 10; return [p.x, p.y, p.sum + p.weight, Point.diagonal(Point.count).sum]; }, [3]);
    await agrees(function () { let p = new Point(); for (let i = 0; i < this.thread.x; i++) p = p.plus(new Point(i, 1)); return p.sum; }, [5]);
    await agrees(function () { const s = this.thread.x % 2 ? new Square(this.thread.x) : new Triangle(2, this.thread.x); return [s.cost(), s instanceof Square, s instanceof Shape]; }, [4]);
    await agrees(function () { let sum = 0; for (const s of SHAPES) sum += s instanceof Square ? s.cost() * this.thread.x : s.cost(); return sum; }, [3]);
    await agrees(function () { return [new Angle().degrees, new Angle(this.thread.x).turn]; }, [2]);
    await agrees(function () { return { ...new Square(this.thread.x), '#fff': 1 }; }, [2]);
    await agrees(function () { const c = new Counter(this.thread.x); c.next(); return c.next(); }, [3]);
    await agrees(function () {
      class A { static base = 10; #n = A.base; constructor(k) { this.k = k; } #twice() { return 2 * this.k; } get value() { return this.#n + this.#twice(); } }
      class B extends A { extra = this.k + 1; get value() { return super.value + this.extra; } }
      function Old(v) { this.v = v; }
      Old.prototype.get = function () { return this.v; };
      return new B(this.thread.x).value + new Old(100).get();
    }, [3]);
  });

  test('objects gain properties, and have getters and computed keys', async () => {
    await agrees(function () { const o = {}; o.a = 1; if (this.thread.x) o.b = 2; return [o.a, o.b ?? -1, 'b' in o, { b: 7, ...o }.b]; }, [2]);
    await agrees(function () { const key = 'k', o = { [key]: this.thread.x, get twice() { return 2 * this.k; }, 3: 5 }; return o.twice + o[key] + o[3]; }, [3]);
    await agrees(function (o) { const { a, ...rest } = o, absent = o.none; let sum = absent === undefined ? a : 0; for (const key in rest) if (Object.hasOwn(o, key)) sum += rest[key] * this.thread.x; return sum; }, [2], [{ a: 1, b: 2, c: 4 }]);
    await refused(function () { let o = { w: 1 }; for (let i = 0; i < this.thread.x; i++) o = { get w() { return 0; } }; return o.w ? 1 : 2; }, [], 'Kernel', /earlier iteration/);
    await agrees(function () { return { v: 1, w: 2, kind: 'a' }[this.thread.x ? 'v' : 'w']; }, [2]);
    await agrees(function () { const counts = { low: 0, high: 0 }; for (let i = 0; i < 5; i++) counts[i < this.thread.x ? 'low' : 'high']++; return Object.values(counts); }, [4]);
  });

  test('an argument or a constant may be an object, or an array of them', async () => {
    await agrees(function ({ dt, wind, on, steps = 2 }) { return on ? wind[1] * dt * this.thread.x * steps : -1; }, [3], [{ dt: 0.25, wind: [1, 6], on: true }]);
    await agrees(function (scene) { let s = 0; for (const { centre, radius, kind } of scene) s += kind === 'metal' ? centre[this.thread.x] : radius; return s; }, [3], [SCENE]);
    await agrees(function () { const it = this.constants.scene[this.thread.x]; return [it?.glow ?? -1, it?.material.shine ?? -1, it ? SHINE[it.kind] : -1, it?.isLit === true]; }, [4], [], { constants: { scene: SCENE } });
    await agrees(function (scene) { switch (scene[this.thread.x].kind) { case 'glass': return 1; case 'matte': return 2; default: return 3; } }, [3], [SCENE]);
    await agrees(function (scene) { const me = scene[this.thread.x]; return [scene.filter((it) => it !== me && it.material === me.material).length, me.material === GLASS, SCENE.indexOf(me)]; }, [3], [SCENE]);
    await agrees(function (grid) { return grid[this.thread.y][this.thread.x].id % 1000; }, [2, 3], [range(3, (y) => range(2, (x) => ({ id: 2 ** 40 + y * 2 + x })))]);
    await agrees(function (rings) { return rings[this.thread.x].points.reduce((sum, p) => sum + p.x, 0); }, [3], [range(3, (n) => ({ points: range(n + 1, (x) => ({ x: x + 1 })) }))]);
    await agrees(function (kinds, wanted) { return kinds[this.thread.x] === wanted; }, [3], [['a', 'b', 'a'], 'a']);
    await agrees(function (list) { return list[this.thread.x]?.v ?? -1; }, [3], [[{ v: 1 }, null, { v: 3 }]]);
    await agrees(function (many) { return many.find((it) => it.id === this.thread.x * 100).v + many.reduce((sum, it) => sum + it.v, 0); }, [4], [range(480, (id) => ({ id, v: id % 7 }))]);
    await same(gpu.createKernel(function (scene) { return scene[this.thread.x].radius; })(SCENE), [1.5, 0.5, 2]);
  });

  test('a missing property is `undefined`, and not 0', async () => {
    const people = [{ age: 0, limits: { most: 9 } }, {}, { age: 30, kind: 0 }, { age: undefined }];
    await agrees(function (all) { const it = all[this.thread.x]; return [it.age < 18, it.age === 0, it.age === it.kind, 4 > it.limits?.most, isNaN(it.age), [10, 20][it.kind] ?? -1, (it.age ?? 2) * 3]; }, [4], [people]);
    await agrees(function (all) { let [last, changes] = [0, 0]; for (const { age } of all) { if (age !== last) changes += this.thread.x; last = age; } return changes; }, [2], [people]);
    await agrees(function (m) { return [m[this.thread.x]?.[1] === 0, m[0]?.[this.thread.x] === 0, m[0].find((v) => v > this.thread.x) === 0]; }, [3], [[[1, 0]]]);
    await refused(function (a) { return a.filter((v) => v > this.thread.x).reduce((p, q) => p + q); }, [[1, 2]], 'Kernel', /reduces an empty array/);
  });

  test('an array of objects may be empty', async () => {
    const total = function ({ balls }) {
      const [big, first] = [balls.filter((it) => it.radius > 1), balls[this.thread.x]];
      let sum = first ? first.radius : 1;
      for (let i = 0; i < balls.length; i++) sum += balls[i].centre[0];
      for (const { centre } of big) sum += centre.reduce((a, b) => a + b, 0);
      return sum;
    };
    for (const balls of [[], SCENE]) await agrees(total, [2], [{ balls }]);
    await refused(function (balls) { return balls[this.thread.x].radius + 1; }, [[]], 'Kernel', /uses a number or `undefined` as[^]*empty array/);
  });

  test('a result may be an object', async () => {
    await agrees(function () { const { x, y } = this.thread; return { at: [x, y], id: 2 ** 30 + x, isOdd: x % 2 === 1, inner: { kind: x > y ? 'right' : 'left', nine: range(9) } }; }, [3, 2]);
    await agrees(function (scene) { const { centre, radius, kind } = scene[this.thread.x]; return radius > 1 ? { centre, radius, kind } : { kind: 'small', radius: 0, centre: [0, 0, 0] }; }, [3], [SCENE]);
    await agrees(function () { return new Point(this.thread.x, 2); }, [2]);
    await refused(function () { return this.thread.x ? { a: 1 } : { b: 1 }; }, [], 'Kernel', /both \{ . \} and \{ . \}/);
    await refused(function (rows) { return { name: rows[this.thread.x].name }; }, [[{ name: 'a' }, {}, {}]], 'Kernel', /returns `undefined` in a property/);
    await refused(function () { return this.thread.x ? { a: 1 } : null; }, [], 'Kernel', /`null`/);
    const flat = await gpu.createKernel(function () { return { v: [this.thread.x, 1], on: this.thread.x > 0 }; }, { output: [2], flat: true })();
    deepEqual(flat, { v: Float32Array.of(0, 1, 1, 1), on: [false, true] });
  });

  test('objects feed the next kernel on the device', async () => {
    const advance = function (all) { const it = all[this.thread.x]; return { ...it, at: it.at.map((v, i) => v + it.speed[i]), state: it.at[0] > 1 ? 'far' : it.state }; };
    const kernel = gpu.createKernel(advance, { pipeline: true });
    let expected = [{ at: [0, 0], speed: [1, 2], state: 'near', id: 7 }, { at: [0.5, 5], speed: [0, -1], state: 'still', id: 20240101 }];
    let texture = await gpu.upload(expected);
    for (let round = 0; round < 4; round++) [texture, expected] = [await kernel(texture), expected.map((_, x) => advance.call({ thread: { x } }, expected))];
    await same(texture.toArray(), expected);
    await same(texture.field('at').toArray(), expected.map((it) => it.at));
    deepEqual(await gpu.reduce(texture.field('id'), 'sum'), 20240108);
    const twice = gpu.createPipeline((all) => kernel(kernel(all)));
    await same((await twice(expected)).map((it) => it.at), expected.map((it) => it.at.map((v, i) => v + 2 * it.speed[i])));
  });

  test('a result may have up to 64 numbers', async () => {
    for (const [width, output] of [[5, [3]], [9, [3, 2]], [64, [2]], [6, [2, 3, 2]]]) {
      await agrees(function (n) { return Array.from({ length: n }, (_, i) => i * this.thread.x + this.thread.y / 2 + this.thread.z * 100); }, output, [width]);
    }
    await agrees(function () { return [0.5, 1, 2, 3, 2 ** 40 + this.thread.x]; }, [2]);
    const matrices = await gpu.createKernel(function () { return range(9, (i) => i + this.thread.x); }, { output: [2], pipeline: true })();
    await same(gpu.createKernel(function (m) { return m[this.thread.x][this.thread.x * 8]; }, { output: [2] })(matrices), [0, 9]);
    await same(gpu.createKernel(function (m) { return m[1 - this.thread.x]; }, { output: [2] })(matrices), [range(9, (i) => i + 1), range(9)]);
    await agrees(function (table, ids) { return table[ids[this.thread.x]]; }, [3], [[range(9), range(9, (i) => -i)], [1, 0, 1]]);
    await agrees(function (table) { return table[this.thread.x]; }, [2], [[range(9), range(9, (i) => -i)]]);
    await refused(function () { return range(65); }, [], 'Kernel', /array of 65/);
  });

  test('an array may have four dimensions and a vector', async () => {
    const block = (element) => range(2, (a) => range(3, (b) => range(2, (c) => range(6, (d) => element(a * 1000 + b * 100 + c * 10 + d)))));
    await agrees(function (w) { return w[1][this.thread.y][this.thread.x][5] + w[0][0][0].length; }, [2, 3], [block((it) => it)]);
    await agrees(function (w) { return w[this.thread.x][2][1][this.thread.y]; }, [2, 6], [block((it) => [it, -it, 1])]);
  });

  test('`?.` and `typeof`', async () => {
    await agrees(function (a) { const v = a[this.thread.x]; return v.isVector || (v !== null && v !== undefined && typeof v === 'object' && Symbol.iterator in v) ? -1 : v; }, [2], [[1, 2]]);
    await agrees(function (m) { return m[this.thread.x - 1]?.[1] ?? -1; }, [4], [[[1, 2], [3, 4]]]);
    await agrees(function () { const o = this.thread.x ? { f: (v) => v + 1, n: { v: 2 } } : null; return [o?.f(1) ?? -1, o?.n.v ?? -1, o?.g?.(1) ?? -2]; }, [2]);
    await agrees(function (a) { const v = [1, true, undefined, null, [1], () => 1, 'a', a[5]][this.thread.x]; return ['number', 'boolean', 'undefined', 'object', 'function', 'string'].indexOf(typeof v); }, [8], [[1]]);
  });

  test('searches', async () => {
    for (const a of [[5, 1, 5], [5, 1, 9, 3, 7, 1], LONG]) {
      await agrees(function (a) {
        const { x } = this.thread, big = (v) => v > x * 2;
        return [a.indexOf(x), a.lastIndexOf(x), a.indexOf(1, x - 2), a.includes(x), a.some(big), a.every(big), a.find(big) ?? -1, a.findIndex(big), a.findLastIndex(big), a.at(-1 - x) ?? -1, a.filter(big).length];
      }, [6], [a]);
    }
    await agrees(function () { const a = [NaN, this.thread.x]; return [a.includes(NaN), a.indexOf(NaN), a.includes(undefined)]; }, [2]);
  });

  test('slices at any place, also past an end', async () => {
    for (const a of [[5, 1, 9, 3, 7, 2], LONG]) {
      await agrees(function (a) { const near = a.slice(this.thread.x - 1, this.thread.x + 2); return [near.length, near.reduce((sum, v) => sum + v, 0), Math.max(-1, ...near)]; }, [7], [a]);
      await agrees(function (a, r) { const { x } = this.thread, near = a.slice(Math.max(0, x - r), Math.min(a.length, x + r + 1)).sort((p, q) => p - q); return near[near.length >> 1]; }, [6], [a, 2]);
      await agrees(function (a) { return a.slice(this.thread.x * 3, (this.thread.x + 1) * 3).map((v) => v * 2); }, [2], [a]);
      await agrees(function (a) { return a.slice(this.thread.x).reduce((sum, v) => sum + v, a.slice(-2)[0]); }, [4], [a]);
    }
    await refused(function (a) { return a.slice(this.thread.x, this.thread.x + 2); }, [[1, 2, 3]], 'Kernel', /reaches past an end/);
  });

  test('sorts are stable', async () => {
    await agrees(function (a) { return [a[this.thread.x + 1], a[this.thread.x - 1], a[this.thread.x]].sort((p, q) => q - p)[0]; }, [4], [[5, 1, 9, 3]]);
    await agrees(function (a) { return [...a].sort((p, q) => (p % 10) - (q % 10))[this.thread.x]; }, [40], [LONG.slice(0, 40)]);
    await agrees(function () { return Int32Array.of(10, 9, -this.thread.x, 100, 2).sort().reverse(); }, [2]);
    await agrees(function (scene) { const [a, b, c] = scene; return [a, b, c].map((it) => ({ it, d: Math.abs(it.centre[0] - this.thread.x) })).sort((p, q) => p.d - q.d)[0].it.radius; }, [4], [SCENE]);
    await refused(function () { return [10, 9].sort()[0]; }, [], 'Kernel', /as strings/);
  });

  test('`concat`, `set`, `reverse` and `entries`', async () => {
    await agrees(function (a) { return [this.thread.x].concat(a, 7, [8, 9]).reverse(); }, [2], [[1, 2, 3, 4, 5, 6]]);
    await agrees(function (a) { const t = new Uint8Array(8); t.set(a, this.thread.x); return t; }, [3], [[1, 300, 3, 4, 5]]);
    await agrees(function (a) { let sum = 0; for (const [at, v] of a.entries()) sum += at * v * this.thread.x; return sum; }, [2], [LONG]);
    await refused(function () { const t = new Int8Array(3); t.set([1, 2], this.thread.x); return t[0]; }, [], 'Kernel', /doesn't fit/);
  });

  test('arrays grow and shrink, up to a limit', { skip: gpu.mode === 'webgl' && 'a software WebGL 1 takes minutes to compile them, and `gles2` runs the same shaders' }, async () => {
    await agrees(function () { const stack = [this.thread.x + 3]; let seen = 0; while (stack.length) { const n = stack.pop(); seen++; if (n > 1) stack.push(n - 1, n - 2); } return seen; }, [5]);
    await agrees(function () { const all = []; for (let i = 0; i < 9; i++) all.push(i * this.thread.x); return all; }, [2]);
    await agrees(function () { const out = []; out[2] = 1; out[0] = this.thread.x; out[1] = 5; return out; }, [2]);
    await agrees(function () { const f = [1, 1]; for (let i = 2; i < this.thread.x + 5; i++) f[i] = f[i - 1] + f[i - 2]; f[f.length] = 7; return f.at(-2) + f.length; }, [3]);
    await agrees(function (a) { const all = [1]; all.push(...a.filter((v) => v > this.thread.x), 9); return all.length + all[1]; }, [3], [[0, 1, 2, 3, 4, 5]]);
    await agrees(function (a) { const out = []; a.forEach((v, i) => (out[i] = v + this.thread.x)); return out; }, [2], [[1, 2, 3, 4, 5, 6]]);
    await agrees(function (a) { const kept = []; for (const v of a) if (v % 7 === this.thread.x) kept.push(v); return [kept.length, kept.sort((p, q) => q - p)[1], kept.shift(), kept[0]]; }, [3], [LONG.slice(0, 40)]);
    await agrees(function () { const queue = [1]; let sum = 0; for (const n of queue) { sum += n; if (n < this.thread.x) queue.push(2 * n, 2 * n + 1); } return sum; }, [5]);
    await agrees(function () { const all = [1, 2]; let sum = 0; for (const [at, v] of all.entries()) { sum += v; if (at < this.thread.x) all.push(sum); } return sum; }, [4]);
    await agrees(function () { let pair = [1]; for (let i = 0; i < this.thread.x; i++) pair = [pair[0] + 1, i]; pair.push(5); return pair.length + pair[1]; }, [3]);
    await agrees(function () { let live = []; for (let i = 0; i < 6; i++) { live = live.filter((it) => it.born + this.thread.x > i); live.push({ born: i }); } return live.length + live[0].born; }, [4]);
    await agrees(function (trades) { const lots = []; for (const n of trades) { if (n > 0) lots.push({ n }); else for (let left = -n; left && lots.length; left--) lots[0].n -= this.thread.x; } return lots[0].n; }, [2], [[3, -2]]);
    await agrees(function () { const points = []; for (let i = 0; i < 3; i++) points.push({ x: i, y: this.thread.x }); return points.reduce((sum, p) => sum + p.x * p.y, 0); }, [3]);
    await agrees(function () {
      const stack = [{ from: 0, to: this.thread.x + 1 }];
      let sum = 0;
      while (stack.length > 0) { const { from, to } = stack.pop(), middle = (from + to) >> 1; if (to - from === 1) sum += from; else stack.push({ from, to: middle }, { from: middle, to }); }
      return sum;
    }, [6]);
    await agrees(function (cells) {
      const [stack, seen] = [[[this.thread.x, 0]], new Array(16).fill(false)];
      let count = 0;
      while (stack.length > 0) {
        const [x, y] = stack.pop();
        if (cells[y]?.[x] !== 1 || seen[y * 4 + x]) continue;
        [seen[y * 4 + x], count] = [true, count + 1];
        for (const [dx, dy] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) stack.push([x + dx, y + dy]);
      }
      return count;
    }, [4], [[[1, 1, 0, 1], [0, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1]]]);
    await agrees(function (many) {
      const near = many.map((it) => ({ it, name: it.name, gap: Math.abs(it.id - this.thread.x * 9) })).filter(({ gap }) => gap < 3).sort((p, q) => p.gap - q.gap);
      return [near.length, near[1].it.id, near[0].name === 'odd'];
    }, [3], [range(20, (id) => ({ id, name: id % 2 ? 'odd' : 'even' }))]);
    // An object is shared with its list, so a change shows in both.
    await agrees(function () { const all = []; for (let i = 0; i < 6; i++) { const it = { v: i }; all.push(it); it.v += this.thread.x; } all[1].v = 50; return all.reduce((sum, it) => sum + it.v, 0); }, [3]);
    await agrees(function () { const [all, it] = [[], { v: 0 }]; for (let i = 0; i < 6; i++) { it.v = i + this.thread.x; all.push(it); } return all[0].v + all.indexOf(it); }, [3]);
    await agrees(function () { let level = [{ n: 1 }]; for (let i = 0; i < this.thread.x; i++) { const next = []; for (const { n } of level) next.push({ n: 2 * n }, { n: 2 * n + 1 }); level = next; } return level.at(-1).n + level[0].n + level.length; }, [4]);
    await refused(function () { const all = []; for (let i = 0; i < 100 * this.thread.x + 60; i++) all.push(i); return all.length; }, [], 'Kernel', /past the limit/);
  });

  test('methods over an argument suit any length', async () => {
    const softmax = function (row) {
      const max = Math.max(...row), powers = row.map((v) => Math.exp(v - max));
      return powers[this.thread.x] / powers.reduce((a, b) => a + b, 0);
    };
    for (const length of [3, 70, 1000]) await agrees(softmax, [3], [range(length, (at) => Math.fround(Math.sin(at)))], { tolerance: 1e-4 });
    // A map is stored after all if it is written to, or if its function isn't pure.
    await agrees(function (a) { let k = 1; const b = a.map((v) => v * k); k = 5; return b[this.thread.x] + k; }, [3], [LONG]);
    await agrees(function (a) { const b = a.map((v) => v + 1); b[1] = 0; return b[this.thread.x]; }, [3], [LONG]);
    await agrees(function (a) { let sum = 0; return a.map((v) => (sum += v))[this.thread.x] + sum; }, [3], [LONG]);
  });
};
