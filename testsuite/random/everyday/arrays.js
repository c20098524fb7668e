// Expressions that make arrays, and those that call their methods.
'use strict';
const { single: exact } = require('../tracing');
const { SORTS, TYPED_ARRAYS } = require('./sorts');
const { Values } = require('./values');

/** For each sort of element, a number that has no effects, by which to sort. */
const KEYS = { number: it => it, item: it => `${it}.v`, record: it => `${it}.w`, holder: it => `${it}.it.v`, body: it => `${it}.v`, plain: it => `${it}.length`, list: it => `(${it}[0] ?? 0)` };

class Arrays extends Values {
  /** An array's text, and the sort of its elements. */
  anyArray(e, sorts = ['numbers', 'numbers', 'items', 'rows', ...this.theme.filter(it => SORTS[it].element)]) {
    const sort = this.pick(...sorts);
    return [e(sort), SORTS[sort].element];
  }

  /** An arrow function of an element and sometimes its index and its array, after any `leading` variables. `write` is given their names. */
  callback(element, write, leading = []) {
    const index = () => [this.variable('i', { sort: 'index' })];
    const whole = () => [...index(), ...(element === 'number' ? [this.variable('a', { sort: 'numbers' })] : [])];
    const variables = [...leading, this.variable('e', { sort: element }), ...this.pick([], [], [], index, index, whole)];
    const names = variables.map(it => it.name);
    return `(${names.join(', ')}) => ${this.scoped(variables, () => write(...names.slice(leading.length)), { jumps: [] })}`;
  }

  /** A number that depends on a variable of any sort that can be an element. */
  measure(name, sort) {
    if (sort === 'number' || sort === 'index') return name;
    if (sort === 'holder') return `${name}.${this.pick('v', 'it.v', 'all.length')}`;
    return SORTS[sort].element ? this.pick(`${name}.length`, `(${name}[0] ?? 2)`, `(${name}.at(-1) ?? 2)`) : `${name}.${this.pick('v', 'v', 'w')}`;
  }

  /** A callback that gives a sort. Most use their element, and a variable that may change later. */
  mapper(element, sort, depth) {
    return this.callback(element, it => {
      const other = () => this.of('number', depth - 1);
      const n = () => this.part('number', () => exact(`(${this.measure(it, element)} ${this.pick('+', '+', '-')} ${other()})`), '1');
      const using = {
        number: n, flag: () => `(${this.measure(it, element)} ${this.pick('>', '<', '% 3 ===', '!==')} ${other()})`,
        record: () => `({ v: ${n()}, w: ${other()}, kind: ${this.of('tag', 0)} })`, list: () => `[${n()}, ${other()}]`,
      }[sort];
      return using && !this.oneIn(4) ? using() : this.of(sort, depth - 1);
    });
  }

  comparator(element) {
    // A remainder makes ties, which show whether the sort is stable.
    const suffix = this.pick('', '', ' % 3');
    return `(p, q) => ${this.pick(['p', 'q'], ['q', 'p']).map(it => KEYS[element](it) + suffix).join(' - ')}`;
  }

  /** The arguments of `slice`, which may be negative or past an end. */
  ends(e) {
    const start = this.of('index', 0);
    return this.pick(
      '', () => e('index'), () => `${start}, ${start} + ${this.pick(2, 3, 6)}`, () => `${e('index')}, ${e('index')}`, `0, ${this.pick(2, 5, 35)}`, `-${1 + this.below(3)}`, '1, -1',
      () => `Math.max(0, ${start} - 1), ${start} + 2`,
    );
  }

  /** An element of an array, or another value if it is missing. */
  element(sort, e) {
    const { element } = SORTS[sort];
    const read = this.pick(
      () => `[${e('index')}]`, () => `[${e('index')}]`, () => `.at(${this.pick('-1', () => e('index'), () => `-1 - ${e('index')}`)})`,
      () => `.${this.pick('find', 'findLast')}(${this.mapper(element, 'flag', 1)})`,
    );
    return `(${e(sort)}${read} ?? ${this.of(element, 0)})`;
  }

  /** The object that a reduction picks. */
  best(sort, e) { return `${e(sort)}.reduce((p, q) => (q.v ${this.pick('<', '>=')} p.v ? q : p), ${e(SORTS[sort].element)})`; }

  reduction([array, element], e, depth) {
    const total = this.variable('t', { sort: 'number' });
    const step = it => exact(`(${total.name} ${this.pick('+', '+', '* 2 % 61 +')} ${this.measure(it, element)}${this.pick('', () => ` + ${this.of('number', depth - 1)}`)})`);
    return `${array}.${this.pick('reduce', 'reduce', 'reduceRight')}(${this.callback(element, step, [total])}, ${e('number')})`;
  }

  search([array, element], e, depth) {
    return `${array}.${this.pick(
      () => `${this.pick('indexOf', 'lastIndexOf')}(${e(element)}${this.pick('', '', () => `, ${e('index')}`)})`,
      () => `${this.pick('findIndex', 'findLastIndex')}(${this.mapper(element, 'flag', depth)})`,
    )}`;
  }

  test([array, element], e, depth) {
    return `${array}.${this.pick(() => `includes(${e(element)})`, () => `${this.pick('some', 'every')}(${this.mapper(element, 'flag', depth)})`)}`;
  }

  arrayLiteral(sort, depth) {
    const { element } = SORTS[sort];
    const count = element === 'number' ? this.pick(0, 1, 2, 3, 3, 5, 6) : this.pick(0, 1, 1, 2, 3, 5);
    const elements = Array.from({ length: sort === 'typed' ? count + 1 : count }, (_, at) => this.of(element, at < 2 ? depth : 0)).join(', ');
    return sort === 'typed' ? `${this.pick(...TYPED_ARRAYS)}.of(${elements})` : `[${elements}]`;
  }

  /** A method that gives some of an array's elements in a new one. */
  selection(element, e, depth) {
    return this.pick(
      () => `slice(${this.ends(e)})`, () => `slice(${this.ends(e)})`, () => `filter(${this.mapper(element, 'flag', depth)})`,
      () => this.pick('toReversed()', () => `toSorted(${this.comparator(element)})`),
    );
  }

  /** A new plain array of a sort, which may have the elements of one of sort `source`. */
  fresh(sort, source, e, depth) {
    const { element } = SORTS[sort];
    const mapped = () => {
      const [array, from] = this.anyArray(e, ['plain', 'plain', 'plain', 'items', 'records', 'rows']);
      return `${array}.map(${this.mapper(from, element, depth)})`;
    };
    const selected = () => `${e(source)}.${this.selection(element, e, depth)}`;
    return exact(this.pick(
      () => this.arrayLiteral(sort, depth - 1), mapped, mapped, selected, selected,
      () => this.pick(
        () => `[...${e(source)}, ${e(element)}]`, () => `[${e(element)}, ...${e(source)}, ...${e(source)}]`, () => `${e(source)}.concat(${e(source)})`,
        () => `[...${e(source)}].${this.pick('reverse()', () => `sort(${this.comparator(element)})`)}`,
      ),
      () => this.pick(
        () => `Array.from(${e('numbers')}, ${this.mapper('number', element, depth)})`, () => `new Array(${this.pick(2, 3, 6)}).fill(${e(element)})`,
        () => `Array.from({ length: ${this.pick(2, 3, 6, 34)} }, (_, at) => ${this.scoped([{ name: 'at', sort: 'index', id: 1 }], () => e(element))})`,
      ),
    ));
  }

  numbers(e, depth) {
    return this.pick(
      () => this.plain(e, depth), () => this.plain(e, depth), () => this.typed(e, depth), () => `${e('numbers')}.${this.selection('number', e, depth)}`,
      () => `packed.subarray(${this.ends(e)})`, () => exact(`${e('numbers')}.map(${this.mapper('number', 'number', depth)})`),
    );
  }

  plain(e, depth) { return this.oneIn(5) ? this.element('rows', e) : this.list(e, depth); }

  list(e, depth) {
    if (this.named('holder') && this.oneIn(2)) return `${e('holder')}.all`;
    if (this.named('lists') && this.oneIn(2)) return this.element('lists', e);
    if (!this.oneIn(5)) return this.fresh('list', 'plain', e, depth);
    return this.pick(() => this.element('lists', e), () => `[...${e('numbers')}]`, () => `[...${e('numbers')}.keys()]`, () => `${e('plain')}.concat(${e('number')}, [${e('number')}])`);
  }

  typed(e, depth) {
    const type = this.pick(...TYPED_ARRAYS);
    return exact(this.pick(
      `new ${type}(${this.pick(3, 6, 36)})`, () => `${type}.from(${e('numbers')})`, () => `new ${type}(${e('numbers')})`,
      () => `${e('typed')}.map(${this.mapper('number', 'number', depth)})`, () => `${e('typed')}.${this.selection('number', e, depth)}`,
    ));
  }

  items(e, depth) { return this.oneIn(3) ? this.records(e, depth) : this.picks(e, depth); }

  picks(e, depth) { return this.fresh('picks', 'items', e, depth); }

  records(e, depth) { return this.fresh('records', 'records', e, depth); }

  holders(e, depth) { return this.fresh('holders', 'holders', e, depth); }

  bodies(e, depth) { return this.fresh('bodies', 'bodies', e, depth); }

  rows(e, depth) { return this.fresh('rows', 'rows', e, depth); }

  lists(e, depth) { return this.fresh('lists', 'lists', e, depth); }
}

module.exports = { Arrays };
