// Prints random kernels as cases: generate.js FIRST_SEED COUNT [double]
//
// Each value is of a sort that the language promises to keep exact, so a result must equal
// JavaScript's to the last bit:
//   small     whole, within a few thousand     hash    any 32-bit integer, signed or not
//   fraction  a small multiple of 1/4          flag    a boolean
//   vector    three smalls                     table   eight smalls
//   record    { n: small, h: hash, v: vector } row     a row of an argument
'use strict';
const { typed, complete, toJson } = require('../cases/support/oracle');

const SORTS = ['small', 'small', 'small', 'hash', 'hash', 'fraction', 'flag', 'vector', 'vector', 'table', 'record', 'row'];

class Generator {
  constructor(seed) {
    this.state = Math.imul(seed + 1, 0x9e3779b9);
    this.names = 0;
    /** Variables and helpers in scope. */
    this.scope = [];
    /** The statements that `break` and `continue` can name. */
    this.targets = [];
    /** The sort that `return` gives here. */
    this.returns = 'result';
  }

  below(n) {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x7feb352d);
    bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
    return ((bits ^ (bits >>> 16)) >>> 0) % n;
  }

  pick(...choices) {
    const choice = choices[this.below(choices.length)];
    return typeof choice === 'function' ? choice() : choice;
  }

  fresh(prefix) { return `${prefix}${this.names++}`; }

  find(test) {
    const found = this.scope.filter(test);
    return found[this.below(found.length || 1)];
  }

  /** An expression of a sort, at most `depth` operators deep. */
  of(sort, depth) {
    const variable = this.find(it => it.sort === sort && !it.parameters);
    if (variable && this.below(depth > 0 ? 4 : 5) < (depth > 0 ? 1 : 4)) return variable.name;
    if (depth <= 0) return this.leaf(sort);
    const inner = other => this.of(other, depth - 1 - this.below(2));
    const helper = this.find(it => it.sort === sort && it.parameters);
    const assigned = this.find(it => it.sort === sort && it.mutable);
    switch (this.below(12)) {
      case 0: return `(${inner('flag')} ? ${inner(sort)} : ${inner(sort)})`;
      case 1: case 2: if (helper) return `${helper.name}(${helper.parameters.map(inner).join(', ')})`; break;
      case 3: if (assigned && this.below(3) === 0) return `(${assigned.name} = ${inner(sort)})`; break;
    }
    return this[sort](inner);
  }

  leaf(sort) {
    const small = () => this.pick('this.thread.x', 'this.thread.y', 'this.output.x', 'k', 'this.constants.c', `${this.below(9)}`, `(${this.below(40) - 20})`);
    if (sort === 'small') return small();
    if (sort === 'hash') return this.pick(small, 'big', '2654435761', '(-2147483648)', '2147483647', '4294967295', '16777217', 'ints[this.thread.x & 3]', 'words[this.thread.y & 3]');
    if (sort === 'fraction') return this.pick('0.25', '(-1.5)', 'q', small);
    if (sort === 'flag') return this.pick('true', 'false', 'on', `(this.thread.x > ${this.below(7)})`);
    if (sort === 'row') return `${this.pick('m', 'bytes')}[${this.pick('0', '2', 'this.thread.y')}]`;
    return this[sort](other => this.of(other, 0));
  }

  index(length, e) { return this.pick(`${this.below(length)}`, () => `Math.abs(${e('small')}) % ${length}`, () => `(${e('hash')} >>> 0) % ${length}`); }

  small(e) {
    const s = () => e('small');
    return `(${this.pick(
      () => `(${s()} ${this.pick('+', '-', '*')} ${s()}) % ${this.pick(7, 64, 1000, -13)}`,
      () => `${s()} % 100 ${this.pick('+', '-')} ${s()} % 900`,
      () => `Math.${this.pick('min', 'max')}(${s()}, ${s()})`,
      () => `Math.${this.pick('floor', 'ceil', 'trunc')}(${s()} / (${this.pick(s, '4', '-3')} || 5))`,
      () => `Math.${this.pick('floor', 'ceil', 'trunc', 'round', 'sign')}(${e('fraction')})`,
      () => `${e('hash')} ${this.pick('& 255', '>> 22', '>>> 23', '% 997')}`,
      () => `Math.max(-50, Math.min(${e('hash')} ${this.pick('+', '-')} ${this.pick(1, 7)}, 50))`,
      () => this.pick(() => `-${s()}`, () => `Math.abs(${s()})`, () => `+${e('flag')}`, () => `Math.clz32(${e('hash')})`),
      () => `${s()} ${this.pick('||', '&&')} ${s()}`,
      () => `${e('vector')}[${this.index(3, e)}]`,
      () => `${e('table')}[${this.index(8, e)}]`,
      () => `${e('row')}[${this.index(4, e)}] | 0`,
      () => `${e('record')}.n`,
    )})`;
  }

  hash(e) {
    // Whole floats are smalls too, and only `| 0` makes integers of them.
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
      () => this.pick(() => `~${h()}`, () => `Math.abs(${h()})`, () => `${h()} / 7 | 0`),
      () => `${e('record')}.h`,
    )})`;
  }

  fraction(e) {
    const f = () => e('fraction');
    return `(${this.pick(
      () => `${e('small')} % 200 ${this.pick('/ 4', '* 0.5', '* 0.75')}`,
      () => `(${f()} ${this.pick('+', '-')} ${f()}) % ${this.pick(64, 12.5)}`,
      () => `Math.${this.pick('min', 'max')}(${f()}, ${f()})`,
      () => `-${f()}`,
    )})`;
  }

  flag(e) {
    const sort = this.pick('small', 'small', 'hash', 'fraction');
    const reference = this.pick('vector', 'record', 'table');
    return `(${this.pick(
      () => `${e(sort)} ${this.pick('<', '<=', '>', '>=')} ${e(sort)}`,
      () => `${e(sort)} ${this.pick('<', '>', '===', '!==', '==')} ${e(sort)}`,
      () => `${e('flag')} ${this.pick('&&', '||', '!==')} ${e('flag')}`,
      () => `!${e(this.pick('flag', sort))}`,
      () => `${e('flag')} ${this.pick('==', '===')} ${e('small')}`,
      () => `${e(reference)} === ${e(reference)}`,
    )})`;
  }

  vector(e) { return this.pick(() => `[${e('small')}, ${e('small')}, ${e('small')}]`, () => `[${e('small')}, 1, 2]`, () => `${e('record')}.v`); }

  table(e) { return this.pick('[3, 1, 4, 1, 5, 9, 2, 6]', () => `new Array(8).fill(${e('small')})`, () => `new ${this.pick('Int8', 'Int32', 'Float32', 'Uint8Clamped')}Array(8)`); }

  record(e) { return `({ n: ${e('small')}, h: ${e('hash')}, v: [${e('small')}, 0, 5] })`; }

  row(e) { return `${this.pick('m', 'bytes')}[${this.index(3, e)}]`; }

  result() {
    const e = sort => this.of(sort, 2);
    return `[(sum ^ ${e('hash')}) >>> 12, sum & 4095, ${e('small')}, ${e('fraction')}]`;
  }

  scoped(write) {
    const outer = { scope: [...this.scope], targets: [...this.targets], returns: this.returns };
    const text = write();
    Object.assign(this, outer);
    return text;
  }

  statements(depth, count = 1 + this.below(4)) {
    return Array.from({ length: count }, () => this.statement(depth)).join(' ');
  }

  block(depth, first = () => '') { return this.scoped(() => `{ ${first()} ${this.statements(depth)} }`); }

  statement(depth) {
    const e = sort => this.of(sort, 2);
    const assign = () => {
      const it = this.find(variable => variable.mutable);
      const other = it && this.find(variable => variable.mutable && variable.sort === it.sort);
      if (!it) return this.declare();
      return this.pick(() => `${it.name} = ${e(it.sort)};`, () => `${it.name} = ${e(it.sort)};`, `[${it.name}, ${other.name}] = [${other.name}, ${it.name}];`);
    };
    const simple = [
      () => this.declare(), () => this.declare(), assign, assign,
      () => `sum = (sum * 31 + ${this.pick(() => `(${e('small')} | 0)`, () => e('hash'))}) | 0;`,
      () => this.pick(() => `${e('vector')}[${this.index(3, e)}] = ${e('small')};`, () => `${e('table')}[${this.index(8, e)}] = ${e('small')};`),
      () => this.pick(() => `${e('record')}.n = ${e('small')};`, () => `${e('record')}.h ^= ${e('hash')};`, () => `${e('record')}.v = ${e('vector')};`),
      () => `if (${e('flag')}) ${this.jump()}`,
    ];
    if (depth <= 0) return this.pick(...simple);
    return this.pick(
      ...simple,
      () => `if (${e('flag')}) ${this.block(depth - 1)}${this.pick('', () => ` else ${this.block(depth - 1)}`, () => ` else if (${e('flag')}) ${this.block(depth - 1)}`)}`,
      () => this.loop(depth), () => this.loop(depth), () => this.helper(depth), () => this.switch(depth),
    );
  }

  declare() {
    const variable = { name: this.fresh('v'), sort: this.pick(...SORTS), mutable: this.below(4) > 0 };
    const text = `${variable.mutable ? this.pick('let', 'let', 'var') : 'const'} ${variable.name} = ${this.of(variable.sort, 2)};`;
    this.scope.push(variable);
    return text;
  }

  jump() {
    const target = this.targets[this.below(this.targets.length + 1)];
    if (!target) return `return ${this.returns === 'result' ? this.result() : this.of(this.returns, 1)};`;
    const label = target === this.targets.at(-1) ? this.pick('', ` ${target.label}`) : ` ${target.label}`;
    return `${target.loop ? this.pick('break', 'continue') : 'break'}${label};`;
  }

  loop(depth) {
    const [label, i] = [this.fresh('l'), this.fresh('i')];
    const bound = this.pick('3', 'this.thread.x % 4', () => `Math.abs(${this.of('small', 1)}) % 5`);
    const array = this.of(this.pick('vector', 'vector', 'row'), 1);
    const body = this.block(depth - 1, () => {
      this.targets.push({ label, loop: true });
      this.scope.push({ name: i, sort: 'small' });
      return '';
    });
    return this.pick(
      `${label}: for (let ${i} = 0; ${i} < ${bound}; ${i}++) ${body}`,
      `${label}: for (let ${i} = ${bound}; ${i} >= -1; ${i} -= 2) ${body}`,
      `{ let ${i} = ${bound}; ${label}: while (${i}-- > 0) ${body} }`,
      `{ let ${i} = 0; ${label}: do ${body} while (++${i} < ${bound}); }`,
      `${label}: for (const ${i} of ${array}) ${body}`,
    );
  }

  switch(depth) {
    const label = this.fresh('l');
    const subject = `${this.of('small', 2)} % 4`;
    const labels = ['case 0', 'case 1', 'case -1', 'case 3'];
    labels.splice(this.below(5), 1, 'default');
    return this.scoped(() => {
      this.targets.push({ label, loop: false });
      return `${label}: switch (${subject}) { ${labels.map(it => `${it}: ${this.block(depth - 2)} ${this.pick('', 'break;')}`).join(' ')} }`;
    });
  }

  helper(depth) {
    const helper = { name: this.fresh('f'), sort: this.pick(...SORTS), parameters: [this.pick(...SORTS), this.pick(...SORTS)] };
    const text = this.scoped(() => {
      const parameters = helper.parameters.map(sort => ({ name: this.fresh('p'), sort, mutable: true }));
      Object.assign(this, { scope: [...this.scope, ...parameters], targets: [], returns: helper.sort });
      return `const ${helper.name} = (${parameters.map(it => it.name).join(', ')}) => { ${this.statements(depth - 2)} return ${this.of(helper.sort, 2)}; };`;
    });
    this.scope.push(helper);
    return text;
  }

  /** Folds every variable that is still in scope into the result. */
  digest() {
    const parts = { vector: name => `${name}[0] + ${name}[1] * 3 + ${name}[2] * 5`, table: name => `${name}[1] - ${name}[6]`, record: name => `${name}.n + ${name}.v[1]`, row: name => `${name}[1]`, fraction: name => `${name} * 4` };
    const variables = this.scope.filter(it => !it.parameters);
    return variables.map(({ name, sort }) => `sum = (sum * 31 + (${parts[sort]?.(name) ?? name} | 0)) | 0;`).join(' ');
  }

  case(name) {
    const body = `let sum = 0; ${this.declare()} ${this.declare()} ${this.statements(3, 3 + this.below(5))} ${this.digest()} return ${this.result()};`;
    const words = () => Array.from({ length: 4 }, () => this.below(2 ** 32));
    const cells = () => Array.from({ length: 12 }, () => this.below(200));
    const args = {
      k: this.below(30) - 10, q: this.below(30) / 4, big: this.pick(...words(), -123456789), on: this.pick(true, false),
      ints: typed('Int32Array', words().map(it => it | 0)), words: typed('Uint32Array', words()),
      m: typed('Float32Array', cells(), [3, 4]), bytes: typed('Uint8Array', cells(), [3, 4]),
    };
    const call = this.call(args, { c: this.below(9) });
    return complete(name, `function (${Object.keys(call.args).join(', ')}) { ${body} }`, [7, 3], call);
  }

  call(args, constants) { return { args, constants }; }
}

/** In double precision everything is exact, so a fraction is any modest double, and zeros have signs. */
class DoubleGenerator extends Generator {
  leaf(sort) {
    if (sort !== 'fraction') return super.leaf(sort);
    return this.pick(() => super.leaf(sort), '0.1', '(-0)', '(-0.3)', 'Math.PI', 'this.constants.d', 'reals[this.thread.x & 3]');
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

  call(args, constants) {
    const real = () => (this.below(2 ** 30) - 2 ** 29) / 9999991;
    const reals = typed('Float64Array', [real(), real(), -0, real()]);
    return { args: { ...args, q: real(), reals }, constants: { ...constants, d: real() }, double: true };
  }
}

const [first, count] = process.argv.slice(2).map(Number);
const Kind = process.argv[4] === 'double' ? DoubleGenerator : Generator;
process.stdout.write(toJson(Array.from({ length: count }, (_, i) => new Kind(first + i).case(`random/${first + i}`))));
