// Statements: declarations, changes to arrays and objects, loops and early exits.
'use strict';
const { single: exact } = require('../tracing');
const { Arrays } = require('./arrays');
const { GROWING, SORTS } = require('./sorts');

class Statements extends Arrays {
  /** The ways to leave the innermost block early, each a statement or a function that writes one. */
  jumps = [];

  line(write, id) { return this.part('statement', write, '', id); }

  statements(depth, count = 1 + this.below(3)) { return Array.from({ length: count }, () => this.line(() => this.statement(depth))); }

  /** A block of the lines that `write` gives. */
  block(variables, write, fields) { return this.scoped(variables, () => ['{', ...write().filter(Boolean), '}'].join('\n'), fields); }

  statement(depth) {
    const e = sort => this.of(sort, this.pick(0, 1, 1, 2));
    const simple = [
      () => this.declare(), () => this.assign(e), () => this.changeObject(e), () => this.grow(e), () => this.grow(e),
      () => this.pick(() => this.shorten(), () => this.changeArray(e)), () => this.pick(() => this.accumulate(e('number')), () => this.jump(e)),
    ];
    if (depth <= 0) return this.pick(...simple);
    const block = () => this.block([], () => this.statements(depth - 1, 1 + this.below(2)));
    return this.pick(
      ...simple, () => this.loop(depth), () => this.loop(depth), () => this.pick(() => this.worklist(depth), () => this.worklist(depth), () => this.levels(depth)), () => this.carried(depth),
      () => this.pick(() => this.lateChange(e), () => this.filled(depth)),
      () => this.pick(
        () => `if (${e('flag')}) ${block()}`, () => `if (${e('flag')}) ${block()} else ${block()}`,
        () => `switch (${e('tag')}) {\ncase 'a': ${block()}\n${this.pick('break;\n', '')}case 'b': ${block()}\nbreak;\ndefault: ${block()}\n}`,
      ),
      () => this.pick(() => this.helper(), () => this.helper(), () => this.localClass(), () => this.destructure(e)),
    );
  }

  accumulate(term) { return `sum = ${exact(`(sum * 3 + ${term})`)} % 8191;`; }

  jump(e) { return this.jumps.length > 0 ? `if (${e('flag')}) ${this.pick(...this.jumps)}` : this.accumulate(e('number')); }

  declare(sort = this.pick(...this.theme), write = () => this.of(sort, this.pick(0, 1, 1, 1, 2))) {
    // A function can't be kept from one iteration of a loop to the next.
    const variable = this.variable('v', { sort, isMutable: sort === 'number' || (sort !== 'closure' && this.oneIn(2)) });
    const text = `${variable.isMutable ? 'let' : 'const'} ${variable.name} = ${write()};`;
    this.scope.push(variable);
    return text;
  }

  destructure(e) {
    const [first, second] = [0, 1].map(() => this.variable('v', { sort: 'number', isMutable: true }));
    const [p, q] = [first.name, second.name];
    const text = this.pick(() => `let { v: ${p}, opt: ${q} = 4 } = ${e('item')};`, () => `let [${p} = 2, ${q} = 4] = ${e('numbers')};`);
    this.scope.push(first, second);
    return text;
  }

  assign(e) {
    const it = this.find(variable => variable.isMutable);
    if (!it) return this.declare();
    const other = this.find(variable => variable.isMutable && variable.sort === it.sort && variable !== it);
    if (other && this.oneIn(2)) return this.pick(`[${it.name}, ${other.name}] = [${other.name}, ${it.name}];`, () => `${other.name} = ${it.name}; ${it.name} = ${e(it.sort)};`);
    return it.sort === 'number' && this.oneIn(2) ? `${exact(`${it.name} += ${e('number')}`)};` : `${it.name} = ${e(it.sort)};`;
  }

  changeObject(e) {
    const target = () => this.of('record', this.pick(0, 0, 1));
    const holder = this.oneIn(2) && this.named('holder');
    if (holder) return `${holder.name}.${this.pick(() => `it = ${e('record')}`, () => `it.v = ${e('number')}`, () => `all = ${e('list')}`, 'all.reverse()', 'all.push(4)')};`;
    if (!this.named('record') && !this.named('records')) return this.changeArray(e);
    const write = () => this.pick(
      () => `${target()}.${this.pick('v', 'w', 'opt', 'late')} = ${e('number')}`, () => exact(`${target()}.${this.pick('v', 'w')} += ${e('number')}`),
      () => exact(`${this.element('records', sort => this.of(sort, 0))}.v += ${e('number')}`),
      () => this.pick(
        () => `${target()}.kind = ${e('tag')}`, () => `${target()}.pos = [${e('number')}, ${e('number')}]`, () => `${target()}.late ??= ${e('number')}`,
        () => `Object.assign(${target()}, { w: ${e('number')}, late: 2 })`,
      ),
    );
    const instance = this.hasClasses && this.oneIn(2) && this.named('instance');
    return `${instance ? `${instance.name}.${this.pick(() => `total = ${e('number')}`, () => `bump(${e('number')})`)}` : write()};`;
  }

  growingSort() { return this.pick(...this.theme.filter(it => GROWING.includes(it))); }

  /** A list that a loop fills. */
  filled(depth) {
    const declaration = this.declare(this.growingSort(), () => '[]');
    const [list, counter] = [this.scope.at(-1), this.variable('i', { sort: 'index' })];
    const body = this.block([counter], () => [this.line(() => this.grow(it => this.of(it, 1), list)), ...this.statements(depth - 2, this.below(2))]);
    return `${declaration}\nfor (let ${counter.name} = 0; ${counter.name} < ${this.pick(2, 6, 'x', 'x + 1')}; ${counter.name}++) ${body}`;
  }

  grow(e, list = this.growing()) {
    if (!list) return this.declare(this.growingSort(), () => '[]');
    const { element } = SORTS[list.sort];
    const push = values => `${exact(`${list.name}.push(${values})`)};`;
    // The element keeps a name, by which later statements change it.
    const named = () => `${this.declare(element)}\n${push(this.scope.at(-1).name)}`;
    return this.pick(
      () => push(e(element)), () => push(e(element)), named, () => push(`${e(element)}, ${e(element)}`),
      () => this.pick(() => `if (${e('flag')}) ${push(e(element))}`, () => push(`...${this.oneIn(4) ? e(list.sort) : this.arrayLiteral(list.sort, 0)}`), () => `${list.name}[${exact(`${list.name}.length`)}] = ${this.literal(element)};`),
    );
  }

  shorten() {
    const list = this.growing();
    if (!list) return this.declare();
    const { element } = SORTS[list.sort];
    const taken = `${list.name}.${this.pick('pop', 'pop', 'shift')}()`;
    return this.pick(`${taken};`, () => this.declare(element, () => `${taken} ?? ${this.of(element, 0)}`), `if (${list.name}.length > 2) ${list.name}.length = ${this.below(3)};`);
  }

  changeArray(e) {
    const array = this.find(it => !it.parameters && SORTS[it.sort]?.isOwn && SORTS[it.sort].element);
    if (!array) return this.declare();
    const [{ name }, { element }] = [array, SORTS[array.sort]];
    const at = this.of('index', 0);
    const inside = change => `if (${at} >= 0 && ${at} < ${name}.length) ${change};`;
    // Any change to the array's length comes before the test of the index.
    const store = () => `${this.declare(element, () => e(element))}\n${inside(`${name}[${at}] = ${this.scope.at(-1).name}`)}`;
    const forSort = {
      typed: [`${name}.sort();`, () => `if (${name}.length > 3) ${name}.set([${e('number')}, 7], ${at} & 1);`],
      lists: [() => inside(exact(`${name}[${at}].push(${this.of('number', 0)})`)), () => `if (${name}[0]?.length) ${name}[0][0] = ${this.of('number', 0)};`],
    };
    return this.pick(
      store, store, `${name}.reverse();`, () => `${name}.sort(${this.comparator(element)});`, () => `${name}.fill(${e(element)}${this.pick('', () => `, ${e('index')}`)});`,
      inside(`[${name}[0], ${name}[${at}]] = [${name}[${at}], ${name}[0]]`), ...(forSort[array.sort] ?? []),
    );
  }

  /** A map of a long array, and then a change to what its callback read. */
  lateChange(e) {
    const sort = this.pick('number', 'number', 'record', 'list', 'typed', 'holder');
    const declaration = this.declare(sort, () => this.of(sort, this.below(2)));
    const { name } = this.scope.at(-1);
    const [source, element] = this.pick(['many', 'number'], ['many', 'number'], ['crowd', 'item']);
    const callback = () => this.callback(element, it => exact(`(${this.measure(it, element)} + ${this.measure(name, sort)})`));
    const view = this.declare('list', () => `${source}${this.pick('', '', () => `.slice(${this.ends(e)})`)}.map(${callback()})`);
    const change = { number: `${name} += 2;`, record: `${name}.v += 2; ${name}.w = 9;`, list: `${name}.reverse().push(8);`, typed: `${name}.fill(8);`, holder: `${name}.it.v++; ${name}.all = [];` }[sort];
    return [declaration, view, this.line(() => change)].filter(Boolean).join('\n');
  }

  loopBody(variables, depth, first = () => []) {
    return this.block(variables, () => [...first(), ...this.statements(depth - 1, 1 + this.below(2))], { jumps: [...this.jumps, 'break;', 'continue;'] });
  }

  loop(depth) {
    const counter = this.variable('i', { sort: 'index' });
    const i = counter.name;
    const counted = () => `for (let ${i} = 0; ${i} < ${this.pick(2, 3, 3, 6, 'x', 'x', 'x % 3 + 1', 'few.length')}; ${i}++) ${this.loopBody([counter], depth)}`;
    const overArray = () => {
      const [array, sort] = this.anyArray(it => this.of(it, this.below(2)));
      const element = this.variable('e', { sort });
      const first = () => [this.line(() => this.accumulate(this.measure(element.name, sort)))];
      return this.pick(
        () => `for (const ${element.name} of ${array}) ${this.loopBody([element], depth, first)}`,
        () => `for (const [${i}, ${element.name}] of ${array}.entries()) ${this.loopBody([counter, element], depth, first)}`,
        () => `${array}.forEach((${element.name}, ${i}) => ${this.block([counter, element], () => [...first(), ...this.statements(depth - 1, 1)], { jumps: ['return;'] })});`,
      );
    };
    const tested = () => {
      const body = this.loopBody([counter], depth, () => [`${i}++;`]);
      return `let ${i} = 0;\n${this.pick(`while (${i} < x) ${body}`, `do ${body} while (${i} < x % 3);`)}`;
    };
    const labelled = () => {
      const label = this.variable('outer').name;
      return this.scoped([], () => `${label}: ${counted()}`, { jumps: [...this.jumps, `break ${label};`, `continue ${label};`] });
    };
    return this.pick(counted, labelled, overArray, overArray, overArray, tested);
  }

  /** A variable that each iteration rebinds, and one that keeps an earlier value of it. */
  carried(depth) {
    const sort = this.pick(...this.theme.filter(it => it !== 'closure'));
    const [now, earlier, counter] = [this.variable('v', { sort, isMutable: true }), this.variable('v', { sort, isMutable: true }), this.variable('i', { sort: 'index' })];
    const start = `let ${now.name} = ${this.of(sort, this.below(2))}, ${earlier.name} = ${this.pick(now.name, () => this.of(sort, 0))};`;
    this.scope.push(now, earlier);
    const i = counter.name;
    const next = () => (SORTS[sort].element === 'number' && this.oneIn(2) ? exact(`${now.name}.map(${this.mapper('number', 'number', 1)})`) : this.of(sort, 1));
    const first = () => [this.line(() => `${this.pick('', `if (${i} === 1) `)}${earlier.name} = ${now.name};`), this.line(() => `${now.name} = ${next()};`)];
    return `${start}\nfor (let ${i} = 0; ${i} < ${this.pick(3, 'x')}; ${i}++) ${this.loopBody([counter], depth - 1, first)}`;
  }

  /** A stack or a queue, which is pushed to while it is emptied. */
  worklist(depth) {
    const sort = this.growingSort();
    const declaration = this.declare(sort, () => `[${this.of(SORTS[sort].element, 1)}]`);
    const [list, counter, taken] = [this.scope.at(-1), this.variable('i', { sort: 'index' }), this.variable('e', { sort: SORTS[sort].element })];
    const first = () => [
      `const ${taken.name} = ${list.name}.${this.pick('pop', 'shift')}();`, this.line(() => this.accumulate(this.measure(taken.name, taken.sort))),
      this.line(() => this.grow(it => this.of(it, 1), list)),
    ];
    const i = counter.name;
    return `${declaration}\nfor (let ${i} = 0; ${list.name}.length > 0 && ${i} < x + 2; ${i}++) ${this.loopBody([counter, taken], depth - 1, first)}`;
  }

  /** An array that each iteration makes from the one before. */
  levels(depth) {
    const sort = this.growingSort();
    const [level, next] = [this.variable('v', { sort, isMutable: true }), this.variable('v', { sort })];
    const [counter, element] = [this.variable('i', { sort: 'index' }), this.variable('e', { sort: SORTS[sort].element })];
    const start = `let ${level.name} = [${this.of(element.sort, 1)}];`;
    this.scope.push(level);
    const body = this.block([counter, next], () => [
      `const ${next.name} = [];`,
      `for (const ${element.name} of ${level.name}) ${this.block([element], () => [this.line(() => this.grow(it => this.of(it, 1), next))])}`,
      `${level.name} = ${next.name};`, ...this.statements(depth - 2, this.below(2)),
    ]);
    return `${start}\nfor (let ${counter.name} = 0; ${counter.name} < ${this.pick(2, 'x % 3')}; ${counter.name}++) ${body}`;
  }

  /** A function, which is in scope from now on. One from outside the kernel has only a `return`. */
  helper(isOutside = false) {
    const parameters = [0, 1].map(() => this.variable('p', { sort: this.pick('number', ...this.theme) }));
    const helper = this.variable('f', { sort: this.pick('number', ...this.theme), parameters: parameters.map(it => it.sort) });
    const result = () => `return ${this.of(helper.sort, 1 + this.below(2))};`;
    const body = this.block(parameters, () => [...(isOutside ? [] : this.statements(this.below(2), this.below(3))), result()], { jumps: [result] });
    const names = parameters.map(it => it.name).join(', ');
    this.scope.push(helper);
    return this.pick(`const ${helper.name} = (${names}) => ${body};`, `function ${helper.name}(${names}) ${body}`);
  }

  /** A number in a method, which may use `this`. */
  inMethod(variables, depth = 1) {
    const self = { name: 'this', sort: 'item', id: 2 };
    return this.scoped([self, ...variables.map((name, id) => ({ name, sort: 'number', id }))], () => this.of('number', depth), { hasClasses: false });
  }

  /** A class whose method sees the kernel's variables. */
  localClass() {
    const variable = this.variable('C', { isClass: true });
    // A helper could call the method in turn.
    const score = this.scoped([], () => { this.scope = this.scope.filter(it => !it.parameters); return this.inMethod(['k']); });
    this.scope.push(variable);
    return `class ${variable.name} extends Base {\nopt = this.v + 1;\nscore(k) { return ${exact(`super.score(k) + ${score}`)}; }\n}`;
  }
}

module.exports = { Statements };
