// Random kernels over the whole language, on a small grid.
'use strict';
const { typed } = require('../cases/support/oracle');
const { Expressions } = require('./expressions');

const SORTS = ['small', 'small', 'small', 'hash', 'hash', 'fraction', 'fraction', 'flag', 'vector', 'vector', 'table', 'buffer', 'matrix', 'record', 'row'];

/** A number that depends on the contents of a variable of each sort. */
const DIGESTS = {
  fraction: it => `${it} * 4`, vector: it => `${it}[0] + ${it}[1] * 3 + ${it}[2] * 5`, table: it => `${it}[1] - ${it}[6]`,
  buffer: it => `${it}[0] - ${it}[4]`, matrix: it => `${it}[0][2] + ${it}[1][0]`, record: it => `${it}.n + ${it}.v[1]`, row: it => `${it}[1]`,
};

/** Every index is in range, so checked mode has nothing to report. */
class Tame extends Expressions {
  /** The statements that `break` and `continue` can name. */
  targets = [];
  /** The sort that `return` gives here. */
  returns = 'result';

  result() {
    const e = sort => this.of(sort, 2);
    return `[(sum ^ ${e('hash')}) >>> 12, sum & 4095, ${e('small')}, ${e('fraction')}]`;
  }

  statements(depth, count = 1 + this.below(4)) {
    return Array.from({ length: count }, () => this.part('statement', () => this.statement(depth), '')).filter(Boolean).join('\n');
  }

  block(depth, variables = [], fields = {}) { return this.scoped(variables, () => `{\n${this.statements(depth)}\n}`, fields); }

  statement(depth) {
    const e = sort => this.of(sort, 2);
    const write = (sort, ...rest) => `${this.of(sort, this.pick(0, 0, 2))}${rest.join('')};`;
    const simple = [
      () => this.declare(), () => this.declare(), () => this.assign(e), () => this.assign(e),
      () => `sum = (sum * 31 + ${this.pick(() => `(${e('small')} | 0)`, () => e('hash'))}) | 0;`,
      () => this.pick(
        () => write('vector', `[${this.index(3, e)}] = `, e('small')), () => write('table', `[${this.index(8, e)}] = `, e('small')),
        () => write('buffer', `[${this.wholeIndex(5, e)}] = `, e('small')), () => write('vector', `[${this.index(3, e)}]`, this.pick('++', '--')),
      ),
      () => this.pick(() => write('record', '.n = ', e('small')), () => write('record', '.h ^= ', e('hash')), () => write('record', '.v = ', e('vector'))),
      () => `if (${e('flag')}) ${this.jump()}`,
    ];
    if (depth <= 0) return this.pick(...simple);
    return this.pick(
      ...simple,
      () => `if (${e('flag')}) ${this.block(depth - 1)}${this.pick('', () => ` else ${this.block(depth - 1)}`, () => ` else if (${e('flag')}) ${this.block(depth - 1)}`)}`,
      () => this.loop(depth), () => this.loop(depth), () => this.helper(depth), () => this.pick(() => this.switch(depth), () => this.switch(depth), () => this.labelled(depth)),
    );
  }

  assign(e) {
    const it = this.find(variable => variable.mutable);
    if (!it) return this.declare();
    const other = this.find(variable => variable.mutable && variable.sort === it.sort);
    const plain = () => `${it.name} = ${e(it.sort)};`;
    const compound = {
      small: () => this.pick(`${it.name}++;`, `--${it.name};`, () => `${it.name} ${this.pick('||=', '&&=')} ${e('small')};`, () => `${it.name} %= ${e('small')} || 9;`),
      hash: () => `${it.name} ${this.pick('^=', '|=', '&=', '<<=', '>>=', '>>>=')} ${e('hash')};`,
    };
    return this.pick(plain, compound[it.sort] ?? plain, `[${it.name}, ${other.name}] = [${other.name}, ${it.name}];`);
  }

  declare() {
    const mutable = !this.oneIn(4);
    const variable = sort => this.variable('v', { sort, mutable });
    const one = sort => [[variable(sort)], sort, it => it];
    const [variables, from, pattern] = this.oneIn(8)
      ? this.pick(
        () => [[variable('small'), variable('small')], 'vector', (first, last) => `[${first}, , ${last}]`],
        () => [[variable('hash'), variable('vector')], 'record', (h, v) => `{ h: ${h}, v: ${v} }`],
      )
      : one(this.pick(...SORTS));
    const text = `${mutable ? this.pick('let', 'let', 'var') : 'const'} ${pattern(...variables.map(it => it.name))} = ${this.of(from, 2)};`;
    this.scope.push(...variables);
    return text;
  }

  jump() {
    const target = this.targets[this.below(this.targets.length + 1)];
    if (!target) return `return ${this.returns === 'result' ? this.result() : this.of(this.returns, 1)};`;
    const label = target === this.targets.at(-1) && !target.needsLabel ? this.pick('', ` ${target.name}`) : ` ${target.name}`;
    return `${target.isLoop ? this.pick('break', 'continue') : 'break'}${label};`;
  }

  loop(depth) {
    const target = this.variable('l', { isLoop: true });
    const counter = this.variable('i', { sort: 'small' });
    const [label, i] = [target.name, counter.name];
    const bound = this.pick('3', `${this.self}.thread.x % 4`, depth === 1 ? '19' : 'k % 3', () => `Math.abs(${this.of('small', 1)}) % 5`);
    const body = (sort = 'small') => this.block(depth - 1, [{ ...counter, sort }], { targets: [...this.targets, target] });
    return this.pick(
      () => `${label}: for (let ${i} = 0; ${i} ${this.pick('<', '<', '<=')} ${bound}; ${i}++) ${body()}`,
      () => `${label}: for (let ${i} = ${bound}; ${i} >= -1; ${i} -= 2) ${body()}`,
      () => `{ let ${i} = ${bound}; ${label}: while (${i}-- > 0) ${body()} }`,
      () => `{ let ${i} = 0; ${label}: do ${body()} while (++${i} < ${bound}); }`,
      () => `${label}: for (const ${i} of ${this.of(this.pick('vector', 'vector', 'row'), 1)}) ${body()}`,
      () => this.pick(
        () => `{ let ${i} = 0; ${label}: for (;;) { if (++${i} > ${bound}) break; ${body()} } }`,
        () => `${label}: for (let ${i} = 1; ${i} < 2 * (${bound}); ${i} ${this.pick('*= 2', '<<= 1')}) ${body()}`,
        () => `${label}: for (let ${i} = -0.5; ${i} < (${bound}) / 2; ${i} += 0.75) ${body('fraction')}`,
        () => `(${this.of('vector', 1)}).forEach(${i} => ${this.block(depth - 1, [counter], { targets: [], returns: 'small' })});`,
      ),
    );
  }

  switch(depth) {
    const target = this.variable('l');
    const subject = `${this.of('small', 2)} % 4`;
    const labels = ['case 0', 'case 1', 'case -1', 'case 3'];
    labels.splice(this.below(5), 1, 'default');
    const clause = it => `${it}: ${this.block(depth - 2, [], { targets: [...this.targets, target] })}${this.pick('', ' break;')}`;
    return `${target.name}: switch (${subject}) {\n${labels.map(clause).join('\n')}\n}`;
  }

  labelled(depth) {
    const target = this.variable('l', { needsLabel: true });
    return `${target.name}: ${this.block(depth - 1, [], { targets: [...this.targets, target] })}`;
  }

    /** A row gets no default, for the reason that it meets no `??`. */
  helper(depth) {
    const sorts = [this.pick(...SORTS), this.pick(...SORTS)];
    const helper = this.variable('f', { sort: this.pick(...SORTS), parameters: sorts, hasDefault: this.oneIn(3) && sorts[1] !== 'row' });
    const parameters = sorts.map(sort => this.variable('p', { sort, mutable: true }));
    const isArrow = this.oneIn(2);
    const text = this.scoped([], () => {
      const list = parameters.map(it => it.name).join(', ') + (helper.hasDefault ? ` = ${this.of(sorts[1], 1)}` : '');
      this.scope.push(...parameters);
      const body = `{\n${this.statements(depth - 2)}\nreturn ${this.of(helper.sort, 2)};\n}`;
      return isArrow ? `const ${helper.name} = (${list}) => ${body};` : `function ${helper.name}(${list}) ${body}`;
    }, { targets: [], returns: helper.sort, self: isArrow ? this.self : '_this' });
    this.scope.push(helper);
    const result = this.variable('v', { sort: helper.sort });
    const call = this.part('statement', () => `const ${result.name} = ${this.callOf(helper, sort => this.of(sort, 1))};`, '');
    if (call) this.scope.push(result);
    return `${text}\n${call}`.trim();
  }

  /** Folds every variable that is still in scope into the result. */
  digest() {
    const fold = ({ name, sort, id }) => this.part('statement', () => `sum = (sum * 31 + (${DIGESTS[sort]?.(name) ?? name} | 0)) | 0;`, '', id);
    return this.scope.filter(it => !it.parameters).map(fold);
  }

  body() {
    const declare = () => this.part('statement', () => this.declare(), '');
    const lines = [declare(), declare(), this.statements(3, 3 + this.below(5)), ...this.digest(), `return ${this.result()};`];
    return ['var _this = this, sum = 0;', ...lines.filter(Boolean)].join('\n');
  }

  calls() {
    const words = () => Array.from({ length: 4 }, () => this.draw());
    const cells = () => Array.from({ length: 12 }, () => this.below(200));
    const args = {
      k: this.below(30) - 10, q: this.below(30) / 4, big: this.pick(...words(), -123456789), on: this.pick(true, false),
      ints: typed('Int32Array', words().map(it => it | 0)), words: typed('Uint32Array', words()),
      m: typed('Float32Array', cells(), [3, 4]), bytes: typed('Uint8Array', cells(), [3, 4]),
    };
    return [{ output: this.pick([7, 3], [7, 3], [19, 2], [4, 4]), args, constants: { c: this.below(9) } }];
  }
}

class Language extends Tame {
  strays = true;
}

module.exports = { Language, Tame };
