// Random expressions for the family `javascript`. Their sorts are:
//
//   whole     a whole number up to 2^53         small   one that is mostly within a few thousand
//   fraction  a number that f32 holds           real    a double made of scalars, constants and literals
//   maybe     a whole, or a missing element     flag    a boolean
//   short     a local array of four wholes      long    one of more than 32, plain or typed
'use strict';
const { Containers, TYPED } = require('./containers');
const { whole, single } = require('./tracing');

const SIMPLEST = { whole: '1', small: '1', fraction: '0.5', real: '0.1', maybe: '1', flag: 'true', short: '[0, 1, 2, 3]', long: 'long.slice()' };
const MODULI = [2, 7, 10, 100, 256, 1000, -13, 65536, 86400, 1000000007, 2147483647, 4294967296, 1099511627689];
const ORDERS = ['<', '<=', '>', '>='];
const COMPARISONS = [...ORDERS, '===', '!==', '==', '!='];

const literal = number => (number < 0 ? `(${number})` : `${number}`);
const exact = text => whole(`(${text})`);

class Values extends Containers {
  /** An expression of a sort, at most `depth` operators deep. */
  of(sort, depth) {
    return this.part(sort, () => {
      const variable = this.find(it => it.sort === sort && !it.parameters);
      // A long array is always a copy, as a variable may be written to.
      if (variable && (depth > 0 ? this.oneIn(5) : this.oneIn(2))) return sort === 'long' ? `${variable.name}.slice()` : variable.name;
      const inner = other => this.of(other, Math.max(0, depth - 1 - this.below(2)));
      if (depth <= 0) return this.leaf(sort, inner);
      // A real that depended on the cell would be f32, and a choice of long arrays could be of two types.
      if (sort === 'real' || sort === 'long') return this[sort](inner);
      const helper = this.find(it => it.sort === sort && it.parameters);
      if (helper && this.oneIn(3)) return `${helper.name}(${helper.parameters.map(inner).join(', ')})`;
      return this.oneIn(12) ? `(${inner('flag')} ? ${inner(sort)} : ${inner(sort)})` : this[sort](inner);
    }, SIMPLEST[sort]);
  }

  arrow(sorts, body) {
    const parameters = sorts.map(sort => this.variable('p', { sort }));
    const names = parameters.map(it => it.name);
    return this.scoped(parameters, () => `(${names.join(', ')}) => ${body(...names)}`);
  }

  /** An index that is in range, made of the cell alone. */
  place(length) { return this.pick(`x % ${length}`, `x % ${length}`, `(x + y + 1) % ${length}`, `${this.below(length)}`); }

  index(length, e) { return this.pick(() => this.place(length), () => `Math.abs(${e('whole')}) % ${length}`, () => `(${e('whole')} >>> 0) % ${length}`); }

  /** Eight wholes that the kernel was given. */
  given() { return this.pick('a', 'a', 'b', 'this.constants.TABLE'); }

  matrix() { return this.pick('m', 'm', 'this.constants.GRID'); }

  rounding() { return `Math.${this.pick('floor', 'floor', 'ceil', 'trunc')}`; }

  divisor(e) { return this.pick(() => literal(this.pick(...MODULI)), () => `(${e('small')} || 7)`, () => `(${e('whole')} || 3)`); }

  leaf(sort, e) {
    const element = () => `${this.given()}[${this.place(8)}]`;
    return this.pick(...{
      small: ['x', 'x', 'y', 'k', 'this.constants.K', '(x - 3)', () => literal(this.smallNumber()), () => `smalls[${this.place(8)}]`],
      whole: [
        element, element, element, () => this.pick('id', 'n', 'this.constants.N'), () => literal(this.wholeNumber()), () => this.leaf('small', e),
        () => `${this.matrix()}[${this.place(3)}][${this.place(5)}]`, () => `${this.pick('mixed', 'this.constants.MIXED')}[${this.pick('x & 6', 0, 4)}]`,
      ],
      fraction: ['0.5', '(-1.25)', 'q', () => `quarters[${this.place(8)}]`],
      real: ['r', 'r', 's', 'step', 'this.constants.R', () => this.pick('k', 'n', 'id', 'this.constants.N'), () => this.pick('0.1', '0.7', '10', '100', '3', 'Math.PI')],
      maybe: [() => `${this.pick(() => this.given(), () => this.given(), 'smalls', 'pair')}[${this.pick('x - 1', 'x + 3', 'x * 2', 'k', 8, -1)}]`],
      flag: [() => this.pick('on', 'this.constants.ON'), () => `(x > ${this.below(5)})`, () => `truths[${this.place(8)}]`],
      short: [() => `[${e('whole')}, ${e('whole')}, ${e('small')}, 3]`],
      long: ['long.slice()', '[...long]', () => `Array.from({ length: ${this.longLength} }, (_, i) => i * ${this.pick('x', 'k', 16777217)})`],
    }[sort]);
  }

  small(e) {
    const s = () => e('small');
    return `(${this.pick(
      () => `${e('whole')} % ${this.pick(3, 7, 100, 1000, -13)}`,
      () => `${e('whole')} ${this.pick('& 255', '>> 24', '>>> 23')}`,
      () => exact(`${s()} ${this.pick('+', '-', '*')} ${s()}`),
      () => this.pick(() => `Math.sign(${e('whole')})`, () => `Math.clz32(${e('whole')})`, () => `+${e('flag')}`, () => `-${s()}`),
      () => `Math.max(-99, Math.min(${this.difference(e)}, 99))`,
      () => `Math.${this.pick('floor', 'ceil', 'trunc', 'round')}(${e('fraction')})`,
      () => `${whole(`${this.rounding()}(${e('real')})`)} % 1000`,
    )})`;
  }

  /** Large numbers that mostly cancel. */
  difference(e) {
    const cancelled = it => exact(`${exact(`${it} + ${e('small')}`)} - ${it}`);
    return this.pick(() => exact(`a[${this.place(8)}] - ${this.pick('id', 'a[0]', () => `a[${this.place(8)}]`)}`), () => cancelled(e('whole')));
  }

  /** All that is promised of a whole number in an array of floats: it feeds a remainder, a quotient or bits. */
  ofFloats(e) {
    const element = `floats[${this.pick('x & 6', 0, 2)}]`;
    const operand = this.pick(element, () => exact(`${element} * ${this.pick(3, 31, () => e('small'))} + ${e('small')}`));
    return `(${this.pick(
      () => `${operand} % ${this.divisor(e)}`, () => `${this.rounding()}(${element} / ${this.divisor(e)})`, () => `${operand} ${this.pick('^', '&', '>>>')} ${e('whole')}`,
    )})`;
  }

  whole(e) {
    const [w, s] = [() => e('whole'), () => e('small')];
    const factor = () => this.pick(w, () => `(${w()} % ${this.pick(65536, 1000003, 94906265)})`);
    const power = () => {
      const [base, exponent] = this.pick(
        () => [`(${w()} % ${this.pick(10, 40)})`, this.pick(() => 2 + this.below(8), () => `(${s()} & 7)`, 'x')],
        () => [this.pick(2, 2, 3, '(-2)'), `(${s()} & 31)`], () => [`(${w()} % 94906265)`, 2],
      );
      return exact(this.pick(`${base} ** ${exponent}`, `Math.pow(${base}, ${exponent})`));
    };
    return `(${this.pick(
      () => exact(`${w()} ${this.pick('+', '-')} ${this.pick(w, w, s)}`),
      () => this.pick(() => exact(`${factor()} * ${this.pick(s, factor)}`), () => this.difference(e)),
      () => `${this.pick(w, () => exact(`${exact(`${factor()} * ${this.pick(31, 48271, 1664525)}`)} + ${w()}`))} % ${this.divisor(e)}`,
      () => this.pick(() => `${this.rounding()}(${w()} / ${this.divisor(e)})`, () => `${this.rounding()}(${w()} / ${this.divisor(e)})`, () => `${w()} / ${this.divisor(e)} | 0`),
      () => this.quotient(e),
      () => this.pick(() => `${w()} ${this.pick('&', '|', '^', '<<', '>>', '>>>')} ${w()}`, () => `${w()} ${this.pick('| 0', '>>> 0')}`, () => `~${w()}`, () => `Math.imul(${w()}, ${w()})`),
      () => this.pick(() => `Math.${this.pick('min', 'max')}(${w()}, ${w()})`, () => `Math.${this.pick('abs', 'abs', 'round', 'floor')}(${w()})`, () => `-${w()}`, () => `${w()} ${this.pick('||', '&&')} ${w()}`),
      () => `${power()}${this.pick('', () => ` % ${this.divisor(e)}`)}`,
      () => this.guarded(e),
      () => this.pick(
        () => `${this.given()}[${this.index(8, e)}]`, () => `${this.matrix()}[${this.index(3, e)}][${this.index(5, e)}]`,
        () => `(it => (Number.isInteger(it) ? it : ${w()}))(${this.pick('mixed', 'this.constants.MIXED')}[${this.index(8, e)}])`,
        () => `${this.ofFloats(e)} | 0`, () => `${this.given()}[Math.abs(floats[x & 6]) % 8]`,
      ),
      () => this.gathered(e),
      () => this.pick(s, () => whole(`Math.${this.pick('floor', 'ceil', 'trunc', 'round')}(${e('real')})`)),
    )})`;
  }

  /** A division that leaves nothing over. */
  quotient(e) {
    const by = this.divisor(e);
    return this.pick(
      () => `(it => ${exact(`it - it % ${by}`)} / ${by})(${e('whole')})`,
      () => `${exact(`${e('whole')} % 1000000007 * ${this.pick(6, 3000, 86400)}`)} / ${this.pick(2, 3, -6)}`,
      () => `(it => (it % 2 ? ${exact('it - 1')} : it / 2))(${e('whole')})`,
    );
  }

  /** An element that may be missing, with something in its place. */
  guarded(e) {
    const [it, other] = [e('maybe'), e('whole')];
    return this.pick(
      `${it} ?? ${other}`, `${it} ?? ${other}`, `${it} || ${other}`, `((it = ${other}) => it)(${it})`,
      `(it => (it ${this.pick('=== undefined', '== null')} ? ${other} : it))(${it})`,
      `(([, , it = ${other}]) => it)(${this.pick('pair', 'a')})`,
      `(${this.matrix()}[${this.pick('x - 1', 'y + 2', 'k')}] ?? ${this.matrix()}[0])[x] ?? ${other}`,
    );
  }

  /** A local array, which is read only, and its length. */
  local(e) {
    const sort = this.pick('short', 'short', 'long');
    const variable = this.find(it => it.sort === sort && !it.parameters);
    return [variable?.name ?? e(sort), sort === 'short' ? 4 : this.longLength];
  }

  /** A whole from the elements of an array. */
  gathered(e) {
    const [array, length] = this.oneIn(4) ? [this.given(), 8] : this.local(e);
    const fold = (total, it) => this.pick(exact(`${total} + ${it}`), `Math.max(${total}, ${it})`, `${total} ^ ${it}`, `${exact(`${total} % 1000003 * 31 + ${it}`)} % 1000000007`);
    return this.pick(
      () => `${array}[${this.index(length, e)}]`, () => `Math.${this.pick('max', 'min')}(...${array})`,
      () => `${array}${this.pick('', '', '.slice(1)', '.slice(0, -1)')}.reduce(${this.arrow(['whole', 'whole'], fold)}${this.pick('', ', 0', () => `, ${e('whole')}`)})`,
    );
  }

  maybe(e) {
    const stray = () => this.pick(() => `${e('whole')} % 12`, () => e('small'), () => e('whole'));
    return `(${this.pick(
      () => `${this.given()}[${stray()}]`, () => `${this.matrix()}[${this.place(3)}][${stray()}]`, () => `${this.local(e)[0]}[${stray()}]`,
      () => `${e('maybe')} ${this.pick('??', '||')} ${e('maybe')}`,
    )})`;
  }

  fraction(e) {
    const f = () => e('fraction');
    return single(`(${this.pick(
      () => `${single(this.difference(e))} ${this.pick('* 0.5', '/ 4', '+ 0.25', '* q')}`,
      () => `${single(e('small'))} ${this.pick('* 0.5', '/ 8', '- 0.75')}`,
      () => `${f()} ${this.pick('+', '-', '*')} ${f()}`,
      () => this.pick(() => `Math.${this.pick('min', 'max')}(${f()}, ${f()})`, () => `-${f()}`, () => `${f()} % 2.5`),
    )})`);
  }

  real(e) {
    const r = () => e('real');
    return `(${this.pick(
      () => `${r()} ${this.pick('+', '-', '*', '/')} ${r()}`, () => `${r()} ${this.pick('+', '-', '*', '/')} ${r()}`,
      () => `${r()} ${this.pick('* 10', '* 100', '/ 0.1', '* 1e9', '% 0.3', '** 2')}`,
      () => `Math.${this.pick('sqrt', 'log', 'log2', 'log10', 'cbrt')}(Math.abs(${r()}) + 1) * ${this.pick(1, 10, 1e6)}`,
      () => `Math.${this.pick('sin', 'cos', 'atan', 'exp')}(${r()} % 9) * ${this.pick(1, 10, 1e6)}`,
      () => this.pick(() => `Math.${this.pick('min', 'max')}(${r()}, ${r()})`, () => `on ? ${r()} : ${r()}`, () => `Math.round(${r()})`),
    )})`;
  }

  /** A number that is often a zero of either sign. */
  zero(e) {
    return this.pick(
      () => `(${e('whole')} % ${this.pick(1, 2)})`, () => `(${e('small')} * ${this.pick(0, 'y', '(x & 1)')})`, () => `(-${e('small')})`,
      () => `Math.${this.pick('ceil', 'trunc', 'round')}(${e('fraction')} / 64)`, () => `Math.trunc(${e('small')} / 1000)`, () => e(this.pick('small', 'whole', 'fraction')),
    );
  }

  flag(e) {
    const w = () => e('whole');
    return `(${this.pick(
      () => `${w()} ${this.pick(...COMPARISONS)} ${w()}`,
      () => `a[${this.place(8)}] ${this.pick(...COMPARISONS)} ${this.pick('id', 'a[1]', 'id + 0.5')}`,
      () => `floats[x & 6] ${this.pick(...COMPARISONS)} ${this.pick('id', 'a[1]')}`,
      () => `${e(this.pick('whole', 'small', 'real'))} ${this.pick(...COMPARISONS)} ${e('real')}`,
      () => this.pick(() => `${e('fraction')} ${this.pick(...ORDERS)} ${e(this.pick('fraction', 'whole'))}`, () => `${this.pick('!', '!!')}${e(this.pick('whole', 'maybe', 'flag'))}`),
      () => `${e('maybe')} ${this.pick('=== undefined', '!== undefined', '== null', '!= null')}`,
      () => this.pick(() => `${e('flag')} ${this.pick('&&', '||', '!==')} ${e('flag')}`, () => `${e('flag')} === true`, `${this.matrix()}[x - 1] === undefined`),
      () => this.pick(() => `1 / ${this.zero(e)} < 0`, () => `1 / ${this.zero(e)} === -Infinity`, () => `Math.atan2(${this.zero(e)}, -1) > 0`),
    )})`;
  }

  /** A function for `map`, whose result depends on the element. */
  mapping(e) { return this.arrow(['whole', 'small'], (it, i) => this.pick(() => exact(`${it} ${this.pick('+', '-')} ${e('whole')}`), () => `${it} % ${this.divisor(e)}`, () => exact(`${it} * ${i}`), () => e('whole'))); }

  short(e) {
    return this.pick(
      () => this.leaf('short', e), () => `${e('short')}.map(${this.mapping(e)})`, () => `[...${this.given()}.slice(2, 6)]`,
      () => `[${e('whole')}, ...${e('short')}.slice(1)]`, () => `new Array(4).fill(${e('whole')})`,
    );
  }

  long(e) {
    return this.pick(
      () => `${e('long')}.map(${this.mapping(e)})`, () => `${e('long')}.map(${this.mapping(e)})`, () => `[...${e('long')}]`,
      () => `new ${this.pick('Array', () => this.pick(...TYPED))}(${this.longLength}).fill(${e('whole')})`,
      () => `${this.pick('Array', () => this.pick(...TYPED))}.from(${e('long')})`,
    );
  }
}

module.exports = { Values };
