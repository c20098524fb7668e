// Random kernels with any fractions, which only the CPU backends must get right to the last bit.
'use strict';
const { typed } = require('../cases/support/oracle');
const { Language, Tame } = require('./language');

/** A fraction is any f32, NaN and the infinities too. `Math.fround` makes JavaScript round as f32 does. */
class Floats extends Language {
  leaf(sort) {
    if (sort !== 'fraction') return super.leaf(sort);
    const literal = () => `Math.fround(${this.pick(0.1, -2.7, 1e-42, 3e38, 16777216.5, -3e9, 0.49999997)})`;
    return this.pick(() => super.leaf(sort), literal, () => this.pick('NaN', 'Infinity', '(-Infinity)'), `reals[${this.self}.thread.x & 7]`, `reals[${this.self}.thread.x & 3]`);
  }

  modest(e) { return `(${e('fraction')} % 999 || 0)`; }

  fraction(e) {
    const f = () => e('fraction');
    return `(${this.pick(
      () => `Math.fround(${f()} ${this.pick('+', '-', '*')} ${f()})`,
      () => `Math.fround(${f()} ${this.pick('+', '-', '*')} ${f()})`,
      () => `Math.fround(${f()} / ${f()})`,
      () => `${f()} % ${f()}`,
      () => `Math.fround(Math.sqrt(${f()}))`,
      () => `Math.${this.pick('min', 'max')}(${f()}, ${f()})`,
      () => `Math.${this.pick('round', 'ceil', 'trunc', 'floor', 'sign', 'abs')}(${f()})`,
      () => this.pick(() => `-${f()}`, () => `${f()} ${this.pick('||', '&&')} ${f()}`, () => `Math.fround(${e('hash')})`, () => e('small')),
    )})`;
  }

  calls() {
    const real = () => (this.below(2 ** 30) - 2 ** 29) / 9999991;
    const reals = typed('Float32Array', [real(), real(), real(), real() * 1e8, NaN, -Infinity, real() * 1e-40, Infinity]);
    // The oracle keeps a scalar as a double, and percell rounds one where it meets a cell's fraction.
    return super.calls().map(call => ({ ...call, args: { ...call.args, q: Math.fround(real()), reals } }));
  }
}

/** In double precision everything is exact, so a fraction is any modest double, and zeros have signs. */
class Doubles extends Tame {
  leaf(sort) {
    if (sort !== 'fraction') return super.leaf(sort);
    return this.pick(() => super.leaf(sort), '0.1', '(-0)', '(-0.3)', 'Math.PI', `${this.self}.constants.d`, `reals[${this.self}.thread.x & 3]`);
  }

  fraction(e) {
    const f = () => e('fraction');
    const h = () => e('hash');
    return `(${this.pick(
      () => super.fraction(e),
      () => `(${f()} ${this.pick('+', '-', '*')} ${f()}) % 97.3`,
      () => `${f()} / (Math.abs(${f()}) + 0.7)`,
      () => `${h()} * ${h()} * ${this.pick(f, h)} % ${this.pick(1000, 77.7, 64)}`,
      () => `${f()} % (${f()} || 0.9)`,
      () => `Math.sqrt(Math.abs(${this.pick(f, h)}) % 5000)`,
      () => `Math.${this.pick('fround', 'round', 'ceil', 'trunc', 'floor', 'sign')}(${f()})`,
      () => `(1 / ${e('small')} < 0 ? ${f()} : 0.6)`,
      () => `${this.pick('Float32Array', 'Float64Array', 'Array')}.from([${f()}, 0.1, ${f()}, 2, 3])[${this.index(3, e)}]`,
    )})`;
  }

  calls() {
    const real = () => (this.below(2 ** 30) - 2 ** 29) / 9999991;
    const reals = typed('Float64Array', [real(), real(), -0, real()]);
    return super.calls().map(({ output, args, constants }) => ({ output, args: { ...args, q: real(), reals }, constants: { ...constants, d: real() }, double: true }));
  }
}

module.exports = { Doubles, Floats };
