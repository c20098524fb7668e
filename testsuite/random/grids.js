// Random kernels that walk over arrays: stencils, products of matrices, scans and searches.
//
// These are what the passes for interiors, tiles and vector loads rewrite, so the grids are large
// enough to have an interior, the arrays aren't always the output's size, and each kernel is called
// twice. Elements are small multiples of 1/4, whose sums and products f32 holds exactly.
'use strict';
const { typed } = require('../cases/support/oracle');
const { Choices } = require('./choices');

const AXES = ['x', 'y', 'z'];
const ELEMENTS = ['Float32', 'Float32', 'Float32', 'Float32', 'Uint8', 'Int8', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float64'];

class Grids extends Choices {
  /** How many more times the loops here may repeat, in all. */
  budget = 400;
  isInLoop = false;
  rank = this.pick(1, 2, 2, 2, 2, 3);
  /** The size of the first call. */
  first = this.size();

  size() {
    const width = this.pick(() => 1 + this.below(9), () => 4 * (2 + this.below(12)), () => 10 + this.below(60), () => 10 + this.below(60));
    return [[width * this.pick(1, 1, 5)], [width, 1 + this.below(13)], [width, 1 + this.below(6), 1 + this.below(3)]][this.rank - 1];
  }

  /** The length of an axis, as kernels spell it. */
  limit(axis) {
    const known = [`${'whd'[axis]}`, `this.constants.${AXES[axis]}`, `this.output.${AXES[axis]}`, `${this.first[axis] ?? 1}`];
    return this.pick(...known, ['a[0].length', 'a.length', 'cube.length'][axis]);
  }

  counter() { return this.find(it => it.isCounter)?.name ?? `${this.below(3)}`; }

  /** A whole number that mostly lies on an axis. */
  coordinate(axis, depth = this.below(3)) {
    return this.part('coordinate', () => {
      if (depth === 0) return this.pick(AXES[axis], AXES[axis], AXES[axis], () => this.find(it => !it.isOffset)?.name ?? AXES[axis], () => this.counter(), () => this.pick(...AXES));
      const [c, limit] = [this.coordinate(axis, depth - 1), this.limit(axis)];
      const near = () => `${c} ${this.pick('+', '-')} ${this.pick(1, 1, 2, 'r', () => this.counter(), () => this.counter())}`;
      return `(${this.pick(
        near, near, near, near,
        () => this.pick(() => `Math.min(Math.max(${near()}, 0), ${limit} - 1)`, () => `Math.max(0, Math.min(${limit} - 1, ${near()}))`, `Math.max(${c} - 1, 0)`, `Math.min(${c} + 1, ${limit} - 1)`),
        () => this.pick(() => `(${near()} + ${limit}) % ${limit}`, () => `(${near()}) % ${limit}`, `${c} % ${this.pick(2, 5, 8)}`),
        () => this.pick(`${limit} - 1 - ${c}`, () => `Math.abs(${near()})`, `${c} < 1 ? 1 : ${c} - 1`, `${c} + 1 >= ${limit} ? 0 : ${c} + 1`),
        () => this.pick(`${c} * ${this.pick(2, 3, 4, 'r')}`, `${c} >> 1`, `${c} ^ 1`, `${c} & ${this.pick(7, -4)}`, `Math.floor(${c} / ${this.pick(2, 3, limit)})`, `places[${c}]`),
      )})`;
    }, AXES[axis]);
  }

  load() {
    const [x, y, z] = [0, 1, 2].map(axis => () => this.coordinate(axis));
    const matrix = () => this.pick('a', 'a', 'b');
    return this.part('value', () => this.pick(
      () => `${matrix()}[${y()}][${x()}]`, () => `${matrix()}[${y()}][${x()}]`,
      () => this.pick(`${matrix()}[y][${this.counter()}]`, `${matrix()}[${this.counter()}][x]`, `${matrix()}[x][${this.counter()}]`, () => `${matrix()}[${x()}][${y()}]`),
      () => `flat[${this.pick(x, x, () => `${y()} * ${this.limit(0)} + ${x()}`, () => `${x()} * ${this.pick('n', 4)} + ${this.counter()}`)}]`,
      () => this.pick(() => `cube[${z()}][${y()}][${x()}]`, () => `points[${x()}][${this.pick(0, 1, 2, () => this.counter())}]`, () => `flat[${x()} / 2]`, () => `this.constants.weights[${this.counter()} + 1]`),
    ), '1');
  }

  value() {
    const load = () => this.load();
    return this.part('value', () => this.pick(
      load, load, () => `${load()} * ${this.pick(load, load, 0.5, 'r')}`,
      () => `(${load()} ${this.pick('+', '-')} ${load()})`,
      () => this.pick(() => `Math.${this.pick('min', 'max')}(${load()}, ${load()})`, () => `(${this.condition()} ? ${load()} : ${this.pick(0, load)})`, () => `${this.coordinate(0)} % 8`),
    ), '1');
  }

  condition(depth = this.below(2)) {
    return this.part('condition', () => {
      if (depth > 0) return `(${this.condition(this.below(depth + 1))} ${this.pick('&&', '||')} ${this.condition(0)})`;
      const axis = this.below(this.rank);
      const c = this.coordinate(axis);
      return this.pick(
        `${c} ${this.pick('>=', '>', '<', '===', '!==')} ${this.pick(0, 0, 1, 'r')}`,
        () => `${c} ${this.pick('<', '<', '>=', '===', '<=')} ${this.limit(axis)}${this.pick('', ' - 1', ' - r')}`,
        () => this.pick(`(${c} + y) % 2 === 0`, () => `${c} ${this.pick('<', '===', '!==')} ${this.coordinate(axis)}`),
        () => `${this.load()} ${this.pick('>', '<', '===')} ${this.pick(0, 2, 's', () => this.load())}`,
      );
    }, 'x > 1');
  }

    /** A few statements, of which the last always counts in the result. */
  statements(depth) {
    const writers = [...Array(this.below(3)).fill(() => this.statement(depth)), () => this.addition()];
    return writers.map(write => this.part('statement', write, '')).filter(Boolean).join('\n');
  }

  addition() { return `s ${this.pick('+=', '+=', '-=')} ${this.value()};`; }

  block(depth, variables = [], fields = {}) { return this.scoped(variables, () => `{\n${this.statements(depth)}\n}`, fields); }

  statement(depth) {
    const simple = [() => this.pick(
      () => `t = Math.${this.pick('max', 'min')}(t, ${this.value()});`,
      () => `if (${this.condition()}) ${this.pick('t++;', () => `t = ${this.coordinate(0)};`)}`,
      () => `bins[${this.load()} & 3] += ${this.pick(1, () => this.load())};`,
      () => this.declare(),
    ), () => `if (${this.condition()}) ${this.isInLoop ? this.pick('continue;', 'continue;', 'break;', `return ${this.result};`) : `return ${this.result};`}`];
    if (depth === 0) return this.pick(...simple);
    const loop = () => this.loop(depth);
    return this.pick(...simple, loop, loop, loop, () => `if (${this.condition()}) ${this.block(depth - 1)}${this.pick('', () => ` else ${this.block(depth - 1)}`)}`);
  }

  declare() {
    const variable = this.variable('c');
    const text = `const ${variable.name} = ${this.coordinate(this.below(2), 2)};`;
    this.scope.push(variable);
    return text;
  }

  loop(depth) {
    const isOffset = this.budget < 70 || this.oneIn(2);
    const counter = this.variable('i', { isCounter: true, isOffset });
    const i = counter.name;
    const radius = this.pick(1, 1, 2, 'r');
    const end = () => this.pick('n', 'n', 8, 13, 'a.length', 'x % 64', 'y + 1', () => (this.rank > 1 ? this.limit(0) : 'n'));
    const header = isOffset ? this.pick(`${i} = -${radius}; ${i} <= ${radius}; ${i}++`, `${i} = 0; ${i} < ${radius} + 2; ${i}++`) : this.pick(
      () => `${i} = 0; ${i} < ${end()}; ${i}++`, () => `${i} = 0; ${i} < ${end()}; ${i}++`,
      () => `${i} = ${this.pick(1, 'x', 'y', 'x + 1', 'r')}; ${i} ${this.pick('<', '<=')} ${end()}; ${i} += ${this.pick(1, 1, 2, 4)}`,
      () => this.pick(() => `${i} = ${end()} - 1; ${i} >= 0; ${i}--`, () => `${i} = Math.max(0, x - r); ${i} <= Math.min(x + r, ${this.limit(0)} - 1); ${i}++`),
    );
    return `for (let ${header}) ${this.block(depth - 1, [counter], { isInLoop: true, budget: this.budget / (isOffset ? 7 : 70) })}`;
  }

  body() {
    this.result = this.pick('s + t + bins[1]', 's + t', '[s, t]', '[s, t, bins[x & 3]]', '[s, t, bins[0] - bins[3], bins[2]]');
    const first = this.part('statement', () => this.statement(2), '');

    const lines = ['const { x, y, z } = this.thread, bins = [0, 0, 0, 0];', 'let s = 0, t = 0;', first, this.statements(this.pick(0, 1, 2)), `return ${this.result};`];
    return lines.filter(Boolean).join('\n');
  }

  /** An array of about some shape, which is filled only if the kernel uses it. */
  array(element, shape, least = -8) {
    const lengths = shape.map(it => Math.max(1, it + (this.oneIn(5) ? this.pick(-3, -1, 1, 4) : 0)));
    const [start, unit] = [this.draw(), element.startsWith('Float') ? 4 : 1];
    const [low, span] = element.startsWith('U') || least === 0 ? [0, 9] : [least, 17];
    const at = (_, i) => low + (Math.imul(start + i, 0x9e3779b9 ^ (i << 7)) >>> 9) % (span * unit) / unit;
    return () => typed(`${element}Array`, Array.from({ length: lengths.reduce((a, b) => a * b) }, at), lengths);
  }

  calls() {
    const elements = Array.from({ length: 5 }, () => this.pick(...ELEMENTS));
    return [this.first, this.pick(this.first, () => this.size())].map(output => {
      const [w, h = 1, d = 1] = output;
      const n = this.pick(4, 16, 1 + this.below(40));
      const args = {
        a: this.array(elements[0], [h, this.pick(w, w, n)]), b: this.array(elements[1], [this.pick(h, n), w]), flat: this.array(elements[2], [w * h]),
        cube: this.array(elements[3], [d, h, w]), points: this.array(elements[4], [w, 3]), places: this.array('Int32', [w], 0),
        w, h, d, n, r: this.below(4),
      };
      return { output, args, constants: { x: w, y: h, z: d, weights: typed('Float32Array', [1, 0.5, 2, -1, 0.25]) } };
    });
  }
}

module.exports = { Grids };
