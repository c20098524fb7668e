// Random expressions.
//
// Each is of a sort that the language promises to keep exact, so a result must equal JavaScript's to the
// last bit:
//   small     whole, within a few thousand     hash    any 32-bit integer, signed or not
//   fraction  a small multiple of 1/4          flag    a boolean
//   vector    three smalls                     table   eight smalls
//   buffer    a typed array of five smalls     matrix  two vectors
//   record    { n: small, h: hash, v: vector } row     a row of an argument
'use strict';
const { Choices } = require('./choices');

const SIMPLEST = {
  small: '1', hash: '1', fraction: '0.25', flag: 'true', vector: '[0, 1, 2]', table: '[3, 1, 4, 1, 5, 9, 2, 6]',
  buffer: 'new Int32Array(5)', matrix: '[[0, 1, 2], [3, 4, 5]]', record: '({ n: 1, h: 2, v: [3, 4, 5] })', row: 'm[0]',
};

class Expressions extends Choices {
  /** How the kernel's `this` is spelled here. */
  self = 'this';
  /** Whether indices may be out of range or fractional. */
  strays = false;

  /** An expression of a sort, at most `depth` operators deep. */
  of(sort, depth) {
    return this.part(sort, () => {
      const variable = this.find(it => it.sort === sort && !it.parameters);
      if (variable && (depth > 0 ? this.oneIn(4) : !this.oneIn(5))) return variable.name;
      if (depth <= 0) return this.leaf(sort);
      const inner = other => this.of(other, depth - 1 - this.below(2));
      const helper = this.find(it => it.sort === sort && it.parameters);
      const assigned = this.find(it => it.sort === sort && it.mutable);
      switch (this.below(12)) {
        case 0: return `(${inner('flag')} ? ${inner(sort)} : ${inner(sort)})`;
        case 1: case 2: if (helper) return this.callOf(helper, inner); break;
        case 3: if (assigned && this.oneIn(3)) return `(${assigned.name} = ${inner(sort)})`; break;
        case 4: if (this.oneIn(2)) return this.roundabout(sort, inner);
      }
      return this[sort](inner);
    }, SIMPLEST[sort]);
  }

  callOf({ name, parameters, hasDefault }, e) {
    return `${name}(${parameters.slice(0, hasDefault && this.oneIn(2) ? -1 : undefined).map(e).join(', ')})`;
  }

  /** An arrow from some sorts to another. */
  arrow(sorts, body) {
    const parameters = sorts.map(sort => this.variable('p', { sort, mutable: true }));
    return this.scoped(parameters, () => `((${parameters.map(it => it.name).join(', ')}) => ${body()})`);
  }

  /** A value that goes through a closure, an object or an operator that works on any sort. */
  roundabout(sort, e) {
    const arrow = (from, body = () => e(sort)) => this.arrow([from], body);
    return `(${this.pick(
      () => `((g, it) => g(g(it)))(${arrow(sort)}, ${e(sort)})`,
      () => `${arrow('small', () => arrow(sort))}(${e('small')})(${e(sort)})`,
      () => `({ held: ${e(sort)}, get() { return this.held; } }).get()`,
      // A row that is out of range is `undefined`, but the oracle's row of zeros is not.
      () => (sort === 'row' ? e(sort) : `(${e('flag')} ? undefined : ${e(sort)}) ?? ${e(sort)}`),
      () => `${e('small')}, ${e(sort)}`,
    )})`;
  }

  leaf(sort) {
    const [x, y] = [`${this.self}.thread.x`, `${this.self}.thread.y`];
    const small = () => this.pick(x, y, `${this.self}.output.x`, 'k', `${this.self}.constants.c`, `${this.below(9)}`, `(${this.below(40) - 20})`);
    if (sort === 'small') return small();
    if (sort === 'hash') return this.pick(small, 'big', '2654435761', '(-2147483648)', '2147483647', '4294967295', '16777217', `ints[${x} & 3]`, `words[${y} & 3]`);
    if (sort === 'fraction') return this.pick('0.25', '(-1.5)', 'q', small);
    if (sort === 'flag') return this.pick('true', 'false', 'on', `(${x} > ${this.below(7)})`);
    if (sort === 'row') return `${this.pick('m', 'bytes')}[${this.pick('0', '2', `${y} % 3`)}]`;
    return this[sort](other => this.of(other, 0));
  }

  index(length, e) { return this.pick(`${this.below(length)}`, () => `Math.abs(${e('small')}) % ${length}`, () => `(${e('hash')} >>> 0) % ${length}`); }

  /** For a local array, where JavaScript gives `undefined` or drops a typed array's write. */
  wholeIndex(length, e) {
    if (!this.strays || this.oneIn(2)) return this.index(length, e);
    return this.pick(() => `${e('small')} % ${length + 2}`, () => e('small'), () => e('hash'));
  }

  /** For an argument. The oracle's miss is 0, and percell's is `undefined` until a `+` makes it a number. */
  anyIndex(length, e) { return this.strays && this.oneIn(5) ? e('fraction') : this.wholeIndex(length, e); }

  /** A fraction that is within a few thousand. */
  modest(e) { return e('fraction'); }

  small(e) {
    const s = () => e('small');
    return `(${this.pick(
      () => `(${s()} ${this.pick('+', '-', '*')} ${s()}) % ${this.pick(7, 64, 1000, -13)}`,
      () => `${s()} % 100 ${this.pick('+', '-')} ${s()} % 900`,
      () => `Math.${this.pick('min', 'max')}(${this.pick(() => `${s()}, ${s()}`, () => `${s()}, ${s()}`, () => `...${e('vector')}`)})`,
      () => `Math.${this.pick('floor', 'ceil', 'trunc')}(${s()} / (${this.pick(s, '4', '-3')} || 5))`,
      () => `Math.${this.pick('floor', 'ceil', 'trunc', 'round', 'sign')}(${this.modest(e)})`,
      () => `${e('hash')} ${this.pick('& 255', '>> 22', '>>> 23', '% 997')}`,
      () => `Math.max(-50, Math.min(${e('hash')} ${this.pick('+', '-')} ${this.pick(1, 7)}, 50))`,
      () => this.pick(() => `-${s()}`, () => `Math.abs(${s()})`, () => `+${e('flag')}`, () => `Math.clz32(${e('hash')})`),
      () => this.pick(() => `(${s()} % 13) ** ${this.pick(2, 3)}`, () => `Math.sqrt((${s()} % 99) ** 2)`, () => `${s()} * 7 / 7`),
      () => `${s()} ${this.pick('||', '&&')} ${s()}`,
      () => `${e('vector')}[${this.index(3, e)}]`,
      () => this.pick(() => `${e('table')}[${this.index(8, e)}]`, () => `${e('table')}[${this.wholeIndex(8, e)}] | 0`),
      () => this.pick(() => `${e('buffer')}[${this.wholeIndex(5, e)}] || 0`, () => `${e('vector')}.reduce(${this.arrow(['small', 'small'], s)}, ${s()})`),
      () => `+${e('row')}[${this.anyIndex(4, e)}]${this.pick('', ' | 0')}`,
      () => `${e('record')}.n`,
    )})`;
  }

  hash(e) {
    // A small may be a square root, which is f32 until `| 0` makes an integer of it.
    const h = () => this.pick(() => e('hash'), () => e('hash'), () => `(${e('small')} | 0)`);
    const wide = () => this.pick(() => `(${h()} ${this.pick('+', '-', '*')} ${h()})`, () => `(${h()} * ${this.pick(31, 48271, 1664525, 1103515245)} + ${h()})`, h);
    return `(${this.pick(
      () => `${wide()} ${this.pick('&', '|', '^', '<<', '>>', '>>>')} ${h()}`,
      () => `${wide()} ${this.pick('| 0', '>>> 0', '% 2147483647', '% 4294967296 | 0', '% 65536')}`,
      () => `${wide()} % (${h()} || 3)`,
      () => `Math.imul(${wide()}, ${h()})`,
      () => `(w => w ${this.pick('>', '<', '!==')} ${this.pick(0, -5, 2147483647)} ? w ${this.pick('& 255', '% 1000', '>>> 3')} : 1)(${e('flag')} ? ${h()} + ${h()} : ${h()})`,
      () => `(Math.max(-9, Math.min(${h()} * ${this.pick(3, h)}, 255)) * 16777619 + ${h()}) ${this.pick('% 1000', '| 0')}`,
      () => `Math.${this.pick('min', 'max')}(${h()}, ${h()})`,
      () => `Math.${this.pick('floor', 'ceil', 'trunc')}(${h()} / (${this.pick(h, '8', '1000')} || 3)) | 0`,
      () => this.pick(() => `~${h()}`, () => `Math.abs(${h()})`, () => `${h()} / 7 | 0`, () => `${e('fraction')} ${this.pick('|', '>>>')} 0`),
      () => this.pick(() => `${e('record')}.h`, () => `+${this.pick('ints', 'words')}[${this.anyIndex(4, e)}]`),
    )})`;
  }

  fraction(e) {
    const f = () => e('fraction');
    return `(${this.pick(
      () => `${e('small')} % 200 ${this.pick('/ 4', '* 0.5', '* 0.75')}`,
      () => `(${f()} ${this.pick('+', '-')} ${f()}) % ${this.pick(64, 12.5)}`,
      () => `Math.${this.pick('min', 'max')}(${f()}, ${f()})`,
      () => this.pick(() => `-${f()}`, () => `Math.abs(${f()})`, () => `${f()} ${this.pick('||', '&&')} ${f()}`),
    )})`;
  }

  flag(e) {
    const sort = this.pick('small', 'small', 'hash', 'fraction');
    const reference = this.pick('vector', 'record', 'table');
    return `(${this.pick(
      () => `${e(sort)} ${this.pick('<', '<=', '>', '>=')} ${e(sort)}`,
      () => `${e(sort)} ${this.pick('<', '>', '===', '!==', '==')} ${e(this.pick(sort, sort, 'small'))}`,
      () => `${e('flag')} ${this.pick('&&', '||', '!==')} ${e('flag')}`,
      () => `${this.pick('!', '!', 'Number.isInteger')}(${e(this.pick('flag', sort))})`,
      () => `${e('flag')} ${this.pick('==', '===')} ${e('small')}`,
      () => `${e(reference)} === ${e(reference)}`,
    )})`;
  }

  vector(e) {
    const s = () => e('small');
    return this.pick(
      () => `[${s()}, ${s()}, ${s()}]`, () => `[${s()}, 1, 2]`, () => `${e('record')}.v`,
      () => this.pick(() => `[...${e('vector')}]`, () => `${e('vector')}.map(${this.arrow(['small', 'small'], s)})`, () => `${e('matrix')}[${this.index(2, e)}]`),
    );
  }

  table(e) { return this.pick(SIMPLEST.table, () => `new Array(8).fill(${e('small')})`, () => `new ${this.pick('Int8', 'Int32', 'Float32', 'Uint8Clamped')}Array(8)`); }

  buffer(e) { return `new ${this.pick('Uint8', 'Int16', 'Float32')}Array(${this.pick('5', () => `[1, ${e('small')}, 3, 4, 5]`)})`; }

  matrix(e) { return `[${e('vector')}, ${e('vector')}]`; }

  record(e) { return `({ n: ${e('small')}, h: ${e('hash')}, v: [${e('small')}, 0, 5] })`; }

  row(e) { return `${this.pick('m', 'bytes')}[${this.anyIndex(3, e)}]`; }
}

module.exports = { Expressions };
