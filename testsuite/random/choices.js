// The random choices behind one kernel, in a form that can be shrunk.
//
// A kernel is a tree of parts, and each part draws from a stream of its own. So an edit to one part
// leaves the others as they were, and what comes out is still a kernel that the generator could write.
'use strict';

/** The edit that makes a part the simplest of its sort. Any other names a part inside it to stand in. */
const SIMPLEST = 'simplest';

function mix(a, b) {
  let bits = Math.imul(a, 0x9e3779b9) + b + 0x6d2b79f5;
  bits = Math.imul(bits ^ (bits >>> 16), 0x7feb352d);
  bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
  return (bits ^ (bits >>> 16)) >>> 0;
}

const newPart = (id, sort) => ({ id, sort, draws: 0, parts: [], text: '' });

const inside = part => part.parts.flatMap(it => [it, ...inside(it)]);

class Choices {
  /** `edits` maps a part's id to its edit. */
  constructor(seed, edits = new Map()) {
    this.edits = edits;
    this.root = this.current = newPart(mix(seed, 0), 'kernel');
    this.names = 0;
    /** Variables and helpers in scope. */
    this.scope = [];
  }

  draw() { return mix(this.current.id, this.current.draws++); }

  below(n) { return this.draw() % n; }

  oneIn(n) { return this.below(n) === 0; }

  /** One of the choices, called if it is a function. */
  pick(...choices) {
    const choice = choices[this.below(choices.length)];
    return typeof choice === 'function' ? choice() : choice;
  }

  /** A new variable, which isn't in scope yet. */
  variable(prefix, facts) { return { name: `${prefix}${this.names++}`, id: this.draw(), ...facts }; }

  /** A variable that passes a test. It stays the one chosen when others are edited away. */
  find(test) {
    const draw = this.draw();
    return this.scope.filter(test).reduce((best, it) => (best && mix(draw, best.id) < mix(draw, it.id) ? best : it), undefined);
  }

  /** Writes with more variables in scope, and with other fields changed, for that time. */
  scoped(variables, write, fields = {}) {
    const outer = Object.fromEntries(['scope', ...Object.keys(fields)].map(key => [key, this[key]]));
    Object.assign(this, fields, { scope: [...this.scope, ...variables] });
    const text = write();
    Object.assign(this, outer);
    return text;
  }

  /** Writes something that the shrinker may replace with `simplest`, or with a part of its sort inside it. */
  part(sort, write, simplest, id = this.draw()) {
    const outer = this.current;
    const part = newPart(mix(id, 1 << 30), sort);
    const edit = this.edits.get(part.id);
    if (edit === SIMPLEST) return simplest;
    this.current = part;
    part.text = write();
    this.current = outer;
    const kept = (edit !== undefined && inside(part).find(it => it.id === edit)) || part;
    outer.parts.push(kept);
    return kept.text;
  }

  /** Every further edit, as `[id, edit]`, outermost first. */
  possibleEdits() {
    const nearest = (part, sort) => part.parts.flatMap(it => (it.sort === sort ? [it] : nearest(it, sort)));
    return inside(this.root).flatMap(part => [SIMPLEST, ...nearest(part, part.sort).map(it => it.id)].map(edit => [part.id, edit]));
  }
}

module.exports = { Choices };
