// Random kernels that take JavaScript as it is: any container, whole numbers up to 2^53, missing elements.
'use strict';
const { whole } = require('./tracing');
const { Values } = require('./values');

const SORTS = ['whole', 'whole', 'whole', 'whole', 'small', 'fraction', 'real', 'maybe', 'flag', 'short', 'long'];
/** The sorts that can differ from cell to cell, and keep one type. */
const VARYING = SORTS.filter(it => it !== 'real' && it !== 'long');

/** A whole number that depends on the contents of a variable of each sort. */
const DIGESTS = {
  fraction: it => `Math.floor(${it} % 500000 * 8)`, real: it => whole(`Math.floor(${it} * 10)`), maybe: it => `(${it} ?? 5)`, flag: it => `(${it} ? 1 : 2)`,
  short: it => `${it}[x & 3]`, long: it => `${it}[x * 4]`,
};

class JavaScript extends Values {
  /** The kernel has marks for `tracing.js`, and nothing is rounded for its oracle. */
  isTraced = true;
  isInLoop = false;
  /** How many numbers the kernel returns. */
  width = this.pick(1, 1, 2, 3, 4);

  statements(depth, count = 1 + this.below(2)) {
    return Array.from({ length: count }, () => this.part('statement', () => this.statement(depth), '')).filter(Boolean).join('\n');
  }

  block(depth, variables = [], fields = {}) { return this.scoped(variables, () => `{\n${this.statements(depth)}\n}`, fields); }

  statement(depth) {
    const e = sort => this.of(sort, 1 + this.below(2));
    const jump = () => (this.isInLoop ? this.pick('break;', 'continue;') : `return ${this.result(0)};`);
    const simple = [() => this.declare(), () => this.assign(e), () => this.assign(e), () => this.accumulate(e('whole')), () => this.pick(() => this.store(e), () => `if (${e('flag')}) ${jump()}`)];
    if (depth <= 0) return this.pick(...simple);
    return this.pick(
      ...simple, () => this.loop(depth), () => this.loop(depth), () => this.countedLoop(depth), () => this.helper(),
      () => `if (${e(this.pick('flag', 'flag', 'whole', 'maybe'))}) ${this.block(depth - 1)}${this.pick('', () => ` else ${this.block(depth - 1)}`)}`,
    );
  }

  accumulate(term) {
    return `${this.pick(
      whole(`sum += ${term}`), whole(`sum -= ${term}`), whole(`sum += ${term} % 1000003`),
      `sum = ${whole(`(sum % 4294967296 * 31 + ${term})`)} ${this.pick('| 0', '>>> 0', '% 1000000007')}`,
    )};`;
  }

  declare() {
    const sort = this.pick(...SORTS);
    const variable = this.variable('v', { sort, mutable: VARYING.includes(sort) });
    const text = `${variable.mutable ? 'let' : 'const'} ${variable.name} = ${this.of(sort, 1 + this.below(2))};`;
    this.scope.push(variable);
    return text;
  }

  assign(e) {
    const it = this.find(variable => variable.mutable);
    if (!it) return this.accumulate(e('whole'));
    const plain = () => `${it.name} = ${e(it.sort)}`;
    const compound = {
      whole: () => this.pick(
        () => whole(`${it.name} ${this.pick('+=', '-=', '^=', '>>>=', '||=')} ${e('whole')}`), () => whole(`${it.name} *= ${this.pick(3, 10, -7)}`),
        () => `${it.name} %= ${this.divisor(e)}`, whole(`++${it.name}`), `${it.name} = Math.floor(${it.name} / 10)`,
      ),
      maybe: () => `${it.name} ??= ${e('whole')}`,
    };
    return `${this.pick(plain, compound[it.sort] ?? plain, compound[it.sort] ?? plain)};`;
  }

  store(e) {
    const it = this.find(({ sort, parameters }) => (sort === 'short' || sort === 'long') && !parameters);
    if (!it) return this.declare();
    const element = () => `${it.name}[${this.index(it.sort === 'short' ? 4 : this.longLength, e)}]`;
    return `${this.pick(() => `${element()} = ${e('whole')}`, () => whole(`${element()} += ${e('whole')}`), () => `${it.name}.fill(${e('whole')})`)};`;
  }

  loop(depth) {
    const [counter, element] = [this.variable('i', { sort: 'small' }), this.variable('e', { sort: 'whole' })];
    const [i, it] = [counter.name, element.name];
    const e = sort => this.of(sort, 1);
    const body = (variable, term) => this.scoped([variable], () => {
      const lines = [this.part('statement', () => this.accumulate(term), ''), this.statements(depth - 1, this.below(3))];
      return `{\n${lines.filter(Boolean).join('\n')}\n}`;
    }, { isInLoop: true });
    return this.pick(
      () => `for (let ${i} = 0; ${i} < ${this.pick(3, 'x % 4', 'a.length')}; ${i}++) ${body(counter, `${this.given()}[${i}]`)}`,
      () => `for (let ${i} = -1; ${i} <= 1; ${i}++) ${body(counter, `(${this.given()}[x + ${i}] ?? 1)`)}`,
      () => `for (const ${it} of ${this.pick(() => this.given(), () => `${this.matrix()}[y]`, () => this.local(e)[0])}) ${body(element, it)}`,
      () => `for (let ${it} = Math.abs(${e('whole')}); ${it} > 0; ${it} = Math.floor(${it} / 1000)) ${body(element, `(${it} % 1000)`)}`,
      () => `for (let ${it} = ${e('whole')}, end = ${whole(`${it} + 3`)}; ${it} < end; ${it}++) ${body(element, it)}`,
      () => `${this.local(e)[0]}.forEach(${it} => { ${this.accumulate(it)} });`,
    );
  }

  /** A loop over fractions. Its counter isn't in scope, as only the number of turns is promised. */
  countedLoop(depth) {
    const t = this.variable('t').name;
    const start = this.pick('0', '0', '0.1', '-0.3', () => `${this.of('real', 1)} % 1`);
    const bound = this.pick('1', '0.9', '1.5', 'step * 6', () => `Math.abs(${this.of('real', 1)}) % 2`);
    const step = this.pick('step', 'step', '0.1', '0.01', '0.3', '1 / 7', 'step / 3');
    const header = this.pick(`${t} = ${start}; ${t} ${this.pick('<', '<=')} ${bound}; ${t} += ${step}`, `${t} = ${bound}; ${t} ${this.pick('>', '>=')} ${start}; ${t} -= ${step}`);
    const rest = this.scoped([], () => this.statements(depth - 2, this.below(2)), { isInLoop: true });
    return `for (let ${header}) {\n${[`${whole('++sum')};`, rest].filter(Boolean).join('\n')}\n}`;
  }

  helper() {
    const sorts = [this.pick(...VARYING), this.pick(...VARYING)];
    const helper = this.variable('f', { sort: this.pick(...VARYING), parameters: sorts });
    const e = () => this.of(helper.sort, 2);
    const text = this.arrow(sorts, () => this.pick(e, () => `{\nif (${this.of('flag', 1)}) return ${e()};\nreturn ${e()};\n}`));
    this.scope.push(helper);
    return `const ${helper.name} = ${text};`;
  }

  result(depth) {
    const e = sort => this.of(sort, depth);
    const any = () => this.part('whole', () => this.pick(() => e('whole'), () => e('whole'), () => e('whole'), () => e('fraction'), () => `+${e('flag')}`, () => this.ofFloats(e)), '1');
    if (this.width === 1) return this.part('whole', () => this.pick('sum', () => whole(`sum + ${e('whole')}`)), 'sum');
    return `[${['sum', ...Array.from({ length: this.width - 1 }, any)].join(', ')}]`;
  }

  /** Adds every variable that is still in scope to the sum. */
  digest() {
    const fold = ({ name, sort, id }) => this.part('statement', () => this.accumulate(DIGESTS[sort]?.(name) ?? name), '', id);
    return this.scope.filter(it => !it.parameters).map(fold);
  }

  body() {
    const lines = [this.part('statement', () => this.declare(), ''), this.statements(2, 1 + this.below(3)), ...this.digest(), `return ${this.result(2)};`];
    return ['const { x, y } = this.thread;', 'let sum = 0;', ...lines.filter(Boolean)].join('\n');
  }
}

module.exports = { JavaScript };
