// Random arguments and constants for the family `javascript`: numbers of every size, in every container.
'use strict';
const { typed } = require('../cases/support/oracle');
const { Choices } = require('./choices');

const TYPED = ['Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float32', 'Float64'].map(it => `${it}Array`);
/** The containers that keep a fraction, NaN and -0. */
const FLOATING = ['Array', 'Array', 'Float64Array', 'Float32Array'];

const range = (n, f) => Array.from({ length: n }, (_, i) => f(i));

/** The numbers as a container holds them. With `rows`, it is an array of that many such containers. */
function contain(type, numbers, rows) {
  if (type !== 'Array') return typed(type, [...globalThis[type].from(numbers)], rows && [rows, numbers.length / rows]);
  const width = numbers.length / rows;
  return rows ? range(rows, y => numbers.slice(y * width, (y + 1) * width)) : numbers;
}

class Containers extends Choices {
  /** The length of the long arrays: more than 32, where the compiler stops unrolling. */
  longLength = 33 + this.below(8);

  smallNumber() { return this.pick(() => this.below(7) - 3, () => this.below(10), () => this.below(256), () => this.below(2000) - 1000); }

  /** A source of whole numbers that belong together, as an array's do. */
  population() {
    const sign = this.pick(1, 1, 1, -1, 0);
    const signed = draw => () => (sign || this.pick(1, -1)) * draw() + 0;
    const near = (centre, spread = this.pick(3, 3, 200)) => signed(() => centre + this.below(2 * spread + 1) - spread);
    const upTo = bits => signed(() => (this.below(2 ** 21) * 2 ** 32 + this.draw()) % 2 ** bits);
    return this.pick(
      () => near(2 ** 24), () => near(2 ** 31), () => near(2 ** 32), () => near(2 ** (25 + this.below(28))),
      () => this.pick(() => near(2 ** 53 - 3, 3), () => upTo(53)),
      () => upTo(this.pick(16, 24, 31, 32, 40, 48)), () => upTo(1 + this.below(53)),
      () => () => (1990 + this.below(40)) * 10000 + (1 + this.below(12)) * 100 + 1 + this.below(28),
      () => this.pick(() => near(1717000000, 4000), () => near(1717000000000, 90000)),
      () => () => this.smallNumber(),
      () => () => this.population()(),
    );
  }

  wholeNumber() { return this.population()(); }

  anyContainer() { return this.pick(() => this.pick(...FLOATING), () => this.pick(...TYPED)); }

  wholes(length, rows) { return contain(this.anyContainer(), range(length, this.population()), rows); }

  smalls(length) {
    const type = this.anyContainer();
    const fitted = it => (type.startsWith('U') ? Math.abs(it) : it);
    return contain(type, range(length, () => fitted(this.oneIn(8) ? -0 : this.smallNumber())));
  }

  /** Eight numbers, of which those at even places are whole. */
  mixture(type, wholeAt) {
    const others = this.pick([0.5, -2.75, 0.1], [NaN], [Infinity, -Infinity], [1.5, NaN, Infinity]);
    return contain(type, range(8, i => (i === 1 || (i % 2 === 1 && !this.oneIn(3)) ? this.pick(...others) : wholeAt(i))));
  }

  /** A mixture with a whole number that f32 can't hold, so all its whole numbers are promised exact. */
  mixed() {
    const [draw, place] = [this.population(), 2 * this.below(4)];
    return this.mixture(this.pick('Array', 'Float64Array'), i => (i === place ? this.pick(2 ** 24 + 1, 20240101, -(2 ** 31) - 1, 1717000000001) : draw()));
  }

  /** A mixture whose whole numbers all fit f32. */
  floats() {
    const draw = this.population();
    return this.mixture(this.pick(...FLOATING), () => Math.fround(draw()));
  }

  /** A double, often one that f32 would round to the other side of a whole number. */
  realNumber() {
    return this.pick(
      0.1, 0.7, 0.01, 1.1, -0.3, 1 / 3, () => (this.below(2000) - 500) / 100, () => this.draw() / 99999989,
      () => this.below(6) + this.pick(1e-9, -1e-9), () => this.wholeNumber() % 2 ** 45 + 0.5,
    );
  }

  call(output) {
    const near = this.population();
    const args = {
      a: contain(this.anyContainer(), range(8, near)), b: this.wholes(8), m: this.wholes(15, 3), long: this.wholes(this.longLength),
      smalls: this.smalls(8), pair: this.wholes(2), mixed: this.mixed(), floats: this.floats(), truths: range(8, () => this.oneIn(2)),
      quarters: contain(this.pick(...FLOATING), range(8, () => this.smallNumber() / 4)),
      id: near(), n: this.wholeNumber(), k: this.pick(() => this.smallNumber(), () => this.below(9), () => this.pick(0, -0)),
      q: this.smallNumber() / 4, r: this.realNumber(), s: this.realNumber(), step: this.pick(0.1, 0.1, 0.05, 0.2, 0.3, 0.7, 1 / 3), on: this.oneIn(2),
    };
    const constants = {
      N: this.wholeNumber(), K: this.smallNumber(), R: this.realNumber(), ON: this.oneIn(2), TABLE: this.wholes(8), GRID: this.wholes(15, 3), MIXED: this.mixed(),
    };
    return { output, args, constants };
  }

  /** A second call has other containers and sizes of number, which the first one's program may not suit. */
  calls() {
    const output = this.pick([8], [9], [5, 3], [4, 2]);
    return range(this.pick(1, 1, 2), () => this.call(output));
  }
}

module.exports = { Containers, TYPED };
