// Expressions that give numbers, booleans, tags and objects.
'use strict';
const { Choices } = require('../choices');
const { single: exact } = require('../tracing');
const { GROWING, SORTS, THEMES, fits } = require('./sorts');

class Values extends Choices {
  /** False inside a class, whose methods would otherwise be recursive. */
  hasClasses = true;
  theme = this.pick(...THEMES);
  /** Whether its records are all alike, which lets a list keep them as columns. */
  isUniform = this.oneIn(2);
  hasIds = this.oneIn(4);

  /** An expression of a sort, which can be an operand or a receiver. The method of the sort's name writes the compound ones. */
  of(sort, depth) {
    return this.part(sort, () => {
      const e = inner => this.of(inner, depth - 1);
      if (depth <= 0 || this.oneIn(4)) return this.named(sort)?.name ?? this.literal(sort);
      const helper = this.oneIn(4) && this.find(it => it.parameters && fits(it.sort, sort));
      if (helper) return `${helper.name}(${helper.parameters.map(e).join(', ')})`;
      return this.oneIn(12) ? `(${e('flag')} ? ${e(sort)} : ${e(sort)})` : this[sort](e, depth);
    }, SORTS[sort].simplest);
  }

  /** A variable of a sort. The kernel's own are likelier than the many from outside. */
  named(sort) {
    const test = it => !it.parameters && fits(it.sort, sort) && (this.hasClasses || !it.needsClasses);
    return (!this.oneIn(3) && this.find(it => test(it) && !it.home)) || this.find(test);
  }

  /** A small value of a sort, of which only the numbers are variables. */
  literal(sort) {
    const n = () => this.of('number', 0);
    if (SORTS[sort].element) return this.arrayLiteral(sort, 0);
    switch (sort) {
      case 'number': case 'index': return `${this.below(6)}`;
      case 'flag': return `(${n()} > ${this.below(4)})`;
      case 'tag': return this.pick("'a'", "'b'", "'c'");
      case 'body': case 'instance': return this.pick(() => `new Base(${n()})`, () => `new Derived(${n()}, ${n()})`);
      case 'holder': return `({ v: ${n()}, w: 1, it: ${this.of('record', 0)}, all: ${this.of('list', 0)} })`;
      case 'closure': return this.closure(n);
      default: return `({ v: ${n()}, w: ${this.below(6)}, kind: ${this.literal('tag')}${this.hasIds ? `, id: 2 ** 40 + ${this.of('index', 0)}` : ''} })`;
    }
  }

  /** One of the choices that need classes, or where there are none one of the rest. */
  pickWithClasses(needing, ...rest) { return this.pick(...rest, ...(this.hasClasses ? needing : [])); }

  index(e) {
    return this.pick(
      () => `${this.below(5)}`, () => `(${e('index')} ${this.pick('+', '-')} ${this.pick(1, 2, () => e('index'))})`,
      () => `(${e('index')} % ${this.pick(2, 3)})`, () => `(${e('number')} & 3)`, () => `(${e('index')} * 2)`,
    );
  }

  number(e, depth) {
    const array = () => this.anyArray(e);
    return exact(this.pickWithClasses(
      [() => `${e('body')}.${this.pick('total', 'secret', () => `score(${e('number')})`)}`],
      () => `(${e('number')} ${this.pick('+', '-')} ${e('number')})`, () => `(${e('number')} + ${e('number')})`,
      () => this.pick(() => `(${e('number')} * ${this.pick(2, 3, -1, 0.5, () => e('index'))})`, () => `(${e('number')} % ${this.pick(3, 7)})`, () => `(${e('flag')} ? 1 : 0)`, `${this.below(9)}`),
      () => `${e('item')}.${this.pick('v', 'w')}`, () => this.property(e),
      () => this.element('numbers', e), () => this.element('numbers', e),
      () => this.pick(() => `${array()[0]}.length`, () => `Math.${this.pick('max(-1', 'min(9')}, ...${e('numbers')})`),
      () => this.reduction(array(), e, depth), () => this.search(array(), e, depth),
      () => this.effect(e), () => (this.named('closure') ? `${e('closure')}(${e('number')})` : this.effect(e)),
    ));
  }

  /** A number from a property that may be missing, or whose name is computed. */
  property(e) {
    const missing = text => `(${text} ?? ${this.below(9)})`;
    return this.pick(
      () => missing(`${e('item')}.opt`), () => missing(`${e('record')}.late`), () => missing(`${e('item')}.pos?.[${e('index')}]`),
      () => missing(`${e('items')}[${e('index')}]?.${this.pick('v', 'w', 'opt')}`), () => missing(`${e('rows')}[${e('index')}]?.[${e('index')}]`),
      () => `(${missing(`${e('item')}.id`)} % 13)`, () => `Object.keys(${this.literal(this.hasClasses ? 'body' : 'record')}).length`,
      () => `Object.values({ p: ${e('number')}, q: 2 })[${e('index')} & 1]`, () => `${e('item')}[${e('flag')} ? 'v' : 'w']`, () => `({ a: 1, b: ${e('number')}, c: 5 })[${e('tag')}]`,
    );
  }

  /** A number whose evaluation changes something, so that the order of operands shows. */
  effect(e) {
    const [variable, list, record] = [this.find(it => it.isMutable && it.sort === 'number'), this.named('list'), this.named('record')];
    return this.pick(
      () => e('number'),
      ...(variable ? [`(${variable.name}++)`, () => `(${variable.name} += ${e('number')})`] : []),
      ...(list ? [() => `(${list.name}.${this.pick('pop', 'shift')}() ?? 3)`, () => `${list.name}.push(${e('number')})`] : []),
      ...(record ? [`(++${record.name}.v)`] : []),
    );
  }

  flag(e, depth) {
    const equals = () => this.pick('===', '!==');
    return this.pickWithClasses(
      [() => `(${e('item')} instanceof ${this.pick('Base', 'Derived')})`],
      () => `(${e('number')} ${this.pick('<', '>', '<=', '===', '!==')} ${e('number')})`, () => `(${e('index')} % 2 === ${this.below(2)})`,
      () => `(${e('number')} > ${this.below(6)})`, () => `(${e('tag')} ${equals()} ${e('tag')})`,
      () => this.pick(() => `(${e('flag')} ${this.pick('&&', '||')} ${e('flag')})`, () => `(!${e('flag')})`),
      () => { const sort = this.pick('item', 'item', 'record', 'plain'); return `(${e(sort)} ${equals()} ${e(sort)})`; },
      () => this.pick(
        () => `('${this.pick('opt', 'late', 'pos')}' in ${e('item')})`, () => `(typeof ${e('item')}.opt ${equals()} '${this.pick('number', 'undefined')}')`,
        () => `(typeof ${this.anyArray(e)[0]}[${e('index')}] ${equals()} '${this.pick('number', 'object', 'undefined')}')`,
      ),
      () => this.test(this.anyArray(e), e, depth),
    );
  }

  tag(e) { return this.pick(() => `${e('item')}.kind`, () => `${e('item')}.kind`, () => this.literal('tag')); }

  item(e, depth) {
    return this.pickWithClasses([() => e('body')], () => this.element('items', e), () => this.element('items', e), () => this.best('items', e), () => this.record(e, depth));
  }

  record(e) {
    if (this.named('holder') && this.oneIn(2)) return `${e('holder')}.it`;
    if (this.isUniform) return this.pick(() => this.literal('record'), () => this.element('records', e), () => this.element('records', e), () => this.best('records', e), () => `({ ...${e('record')} })`);
    const extra = () => this.pick('', '', '', () => `, opt: ${e('number')}`, () => `, pos: [${e('number')}, ${e('number')}]`);
    const literal = () => `({ v: ${e('number')}, w: ${e('number')}, kind: ${e('tag')}${extra()} })`;
    return this.pickWithClasses(
      [() => e('instance')], literal, literal, () => this.element('records', e), () => this.element('records', e), () => this.best('records', e),
      () => this.pick(() => `({ ...${e('item')}, v: ${e('number')} })`, () => `({ opt: ${e('number')}, ...${e('item')} })`, () => this.withAccessors(e)),
    );
  }

  withAccessors(e) {
    return `({ v: ${e('number')}, kind: 'c', half: 1, get w() { return this.half * 2 + ${this.named('number')?.name ?? 1}; }, set w(it) { this.half = it; } })`;
  }

  holder(e) {
    return this.pick(() => `({ v: ${e('number')}, w: 1, it: ${e('record')}, all: ${e('list')} })`, () => this.element('holders', e), () => `({ ...${e('holder')}, w: ${e('number')} })`);
  }

  closure(e) {
    const [parameter, state] = [this.variable('n', { sort: 'number' }), this.variable('s', { sort: 'number', isMutable: true })];
    const arrow = variables => `((${parameter.name}) => ${this.scoped([parameter, ...variables], () => exact(`(${parameter.name} + ${e('number')})`))})`;
    return this.pick(() => arrow([]), () => `((${state.name}) => ${arrow([state])})(${e('number')})`, () => `((${state.name}) => (n) => ${exact(`(${state.name} += n)`)})(${e('number')})`);
  }

  body(e, depth) { return this.pick(() => this.element('bodies', e), () => this.instance(e, depth)); }

  instance(e) {
    const local = this.find(it => it.isClass);
    return this.pick(
      () => `new ${local?.name ?? 'Base'}(${e('number')})`, () => `new Derived(${e('number')}, ${e('number')})`, () => `Base.of(${e('number')})`,
      () => `${e('instance')}.bump(${e('number')})`, () => `${e('body')}.plus(${e('item')})`,
    );
  }

  /** A variable that holds an array with `push`. */
  growing() { return this.find(it => !it.parameters && GROWING.includes(it.sort)); }
}

module.exports = { Values };
