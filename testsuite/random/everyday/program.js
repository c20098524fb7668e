// A whole program: a kernel, what it takes from outside, and a change to that before its second call.
'use strict';
const { single: exact } = require('../tracing');
const { SORTS, TYPED_ARRAYS } = require('./sorts');
const { Statements } = require('./statements');

const mentions = (text, name) => new RegExp(`(?<![\\w']|[^.]\\.)${name}\\b`).test(text);

class Program extends Statements {
  /** The code outside the kernel, as `{ name, text }`, each after what it needs. */
  declarations = [];
  /** The form of the kernel's result. */
  form = this.pick('number', 'number', 'number', 'vector', 'wide', 'pushed', 'object', 'object', 'instance');

  /** Declares data, which the kernel gets as an argument, as a constant or from its outer scope. `changes` are statements. */
  give(name, sort, value, changes, facts = {}) {
    const [id, keyword] = [this.draw(), changes.some(it => it.startsWith(`${name} =`)) ? 'let' : this.pick('let', 'const')];
    this.declarations.push({ name, id, text: `${keyword} ${name} = ${value};`, changes });
    this.scope.push({ name, sort, id, home: this.pick('argument', 'argument', 'outer', 'outer', 'constant'), ...facts });
  }

  data() {
    const digits = length => `[${Array.from({ length }, () => this.below(9)).join(', ')}]`;
    const long = (length, element) => `Array.from({ length: ${length} }, (_, i) => ${element})`;
    const scattered = () => `(i * ${this.pick(3, 5, 7)} + ${this.below(9)}) % 11`;
    const thing = (kind, more = '') => `{ v: ${this.below(9)}, w: ${this.pick(1, 2, 0.5)}, kind: '${kind}'${more} }`;
    this.give('gain', 'number', this.pick(1, 2, 3, 0.5), [`gain = ${this.pick(4, 1.5, -1)};`]);
    this.give('mode', 'tag', this.literal('tag'), ["mode = 'c';"]);
    this.give('few', 'plain', digits(this.pick(2, 3, 4, 6)), ['few[1] = 7.5;', 'few.push(3);', 'few = [4, 1];']);
    this.give('many', 'plain', long(this.pick(9, 34, 40), scattered() + this.pick('', '', ' / 2')), ['many[2] = 12;', 'many.push(1, 2);', 'many.length = 5;']);
    this.give('packed', 'numbers', `${this.pick(...TYPED_ARRAYS)}.from(${this.pick(() => digits(4), () => long(36, scattered()))})`, ['packed[1] = 20;', 'packed = Uint8Array.of(3, 1, 2);']);
    this.give('grid', 'rows', long(this.pick(2, 3, 7), this.pick('[i, 3 - i]', '[i, 1, 4, i % 2, 2]')), ['grid[1][0] = 9;', 'grid.pop();']);
    this.give('one', 'item', thing('b', ', opt: 3, pos: [4, 5], id: 2 ** 40 + 7'), ['one.v = 11;', "one.kind = 'c';"]);
    this.give('things', 'items', `[${thing('a')}, one, ${this.pick('one', () => thing('c', ', opt: 0'))}]`, ['things.reverse();', 'things[0].opt = 6;', 'things.push(things[0]);']);
    const member = `(i === 2 ? one : { v: ${scattered()}, w: i % 4, kind: 'abc'[i % 3], ...(i % 2 ? { opt: i } : { id: 2 ** 31 + i }) })`;
    this.give('crowd', 'items', long(this.pick(6, 12, 36), member), ['crowd[1].v = 0.5;', 'crowd.shift();', 'crowd[0] = crowd[3];']);
  }

  classes() {
    this.declarations.push({ name: 'Base', text: [
      'class Base {', 'static unit = 2;', `w = ${this.below(5)};`, "kind = 'a';", '#count = 0;', 'constructor(v) { this.v = v; }',
      'static of(v) { return new Base(v + Base.unit); }', 'get secret() { return this.#count; }', 'get total() { return this.v + this.w; }',
      `set total(t) { this.v = ${exact('t - this.w')}; }`, `score(k) { return ${exact(`this.total + ${this.inMethod(['k'])}`)}; }`,
      `bump(k) { this.#count++; ${exact('this.v += k')}; return this; }`, `plus(other) { return new Base(${exact('this.v + other.w')}); }`, '}',
    ].join('\n') });
    this.declarations.push({ name: 'Derived', text: [
      'class Derived extends Base {', "kind = 'b';", 'opt = this.v + 1;', 'constructor(v, w) { super(v); this.w = w; }',
      'get total() { return super.total + this.opt; }', 'set total(t) { this.w = t; }', `score(k) { return ${exact(`super.score(k + 1) - ${this.inMethod(['k'])}`)}; }`,
      `bump(k) { ${exact('this.w -= k')}; return super.bump(1); }`, '}',
    ].join('\n') });
    this.give('origin', 'body', 'new Derived(2, 3).bump(1)', ['origin.bump(2);'], { needsClasses: true });
    this.give('fleet', 'bodies', '[new Base(4), origin, new Derived(1, 5), new Base(0)]', ['fleet[0].total = 9;', 'fleet.reverse();'], { needsClasses: true });
  }

  outerHelper() {
    const text = this.line(() => this.helper(true));
    if (text) this.declarations.push({ name: this.scope.at(-1).name, text });
  }

  result() {
    const e = sort => this.of(sort, this.below(2));
    const forms = {
      number: () => 'sum', vector: () => `[sum, ${e('number')}]`,
      wide: () => `Array.from({ length: 9 }, (_, at) => (at ? ${this.of('numbers', 0)}[at - 1] ?? -1 : sum))`,
      pushed: () => `(() => { const out = [sum]; for (let at = 0; at < 5; at++) out.push(at + ${e('number')}); return out; })()`,
      instance: () => `({ ...new Derived(sum, ${e('number')}) })`,
      object: () => `{ sum, kind: ${e('tag')}, is: ${e('flag')}, inner: { at: [${e('number')}, x] } }`,
    };
    return `return ${this.part('result', forms[this.form], 'sum')};`;
  }

  /** Adds a variable's contents to the sum. */
  digest({ name, sort }) {
    const { element } = SORTS[sort];
    const term = (it, of) => {
      if (of === 'tag') return `(${it} === 'a' ? 1 : 2)`;
      if (of === 'number') return it;
      if (of === 'closure') return `${it}(2)`;
      if (of === 'holder') return `${it}.v + ${term(`${it}.it`, 'record')} + ${term(`${it}.all`, 'list')}`;
      return SORTS[of].element ? `${it}.length + (${it}[0] ?? 1) + (${it}.at(-1) ?? 1) * 2` : `${it}.v + ${it}.w * 2${SORTS[of].isOwn ? this.pick('', ` + (${it}.late ?? 1)`) : ''}`;
    };
    if (!element) return this.accumulate(term(name, sort));
    const each = `for (const it of ${name}) ${this.accumulate(term('it', element))}`;
    return this.pick(each, each, `if (x < ${name}.length) ${this.accumulate(`${name}.length + ${term(`${name}[x]`, element)}`)}`);
  }

  kernelBody() {
    this.scope.push({ name: 'x', sort: 'index', id: this.draw() });
    this.jumps = [() => this.result()];
    const starts = [() => this.declare(), () => this.pick(() => this.declare(), () => this.filled(2))];
    const lines = [...starts.map(it => this.line(it)), ...this.statements(2, 2 + this.below(3))];
    const own = this.scope.filter(it => it.name.startsWith('v'));
    return [...lines, ...own.map(it => this.line(() => this.digest(it), it.id)), this.result()].filter(Boolean).join('\n');
  }

  /** The body of a function that gives `{ kernel, args, constants, change }`, with marks. It has only what the kernel needs. */
  text() {
    this.data();
    this.classes();
    this.outerHelper();
    const given = this.scope.filter(it => it.home);
    const body = this.kernelBody();
    const [args, constants] = ['argument', 'constant'].map(home => given.filter(it => it.home === home && mentions(body, it.name)).map(it => it.name).join(', '));
    const head = ['const { x } = this.thread;', constants && `const { ${constants} } = this.constants;`, 'let sum = 0;'].filter(Boolean).join('\n');
    const needed = this.declarations.reduceRight((later, it) => ([body, ...later.map(({ text }) => text)].some(text => mentions(text, it.name)) ? [it, ...later] : later), []);
    const changes = this.declarations.filter(it => it.changes).map(it => this.line(() => (needed.includes(it) && this.oneIn(4) ? this.pick(...it.changes) : ''), it.id));
    const change = changes.filter(Boolean).join(' ');
    return [
      ...needed.map(it => it.text), `const kernel = function (${args}) {`, head, body, '};',
      `return { kernel, args: () => [${args}]${constants && `, constants: () => ({ ${constants} })`}${change && `, change() { ${change} }`} };`,
    ].join('\n');
  }
}

module.exports = { Program };
