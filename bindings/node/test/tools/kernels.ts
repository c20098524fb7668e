// Ordinary kernels, for build tools to rewrite. Each takes an array of four numbers.

import cube, { GAIN, Kind, lerp, Shape, TAPS, total } from './helpers';
import * as helpers from './helpers';

interface Cell { thread: { x: number } }

enum Side { Left = -1, Right = 1 }
enum Tag { Low = 'low', High = 'high' }
const enum Bit { One = 1, Two = One << 1 }

class Square extends Shape {
  rim = 0.5;
  constructor(public side: number) { super(4); }
  get diagonal(): number { return this.side * 1.5; }
  set diagonal(length: number) { this.side = length / 1.5; }
  area(): number { return this.side ** 2; }
  cost(): number { return super.cost() + this.rim; }
}

class Tile extends Square {}

class Account {
  #balance = 10;
  add(amount: number): number { return (this.#balance += amount); }
}

const SHAPES = [new Square(2), new Shape(5), new Tile(3)];

class Vector {
  static unit = 2;
  constructor(public x = Vector.unit) {}
}

const DEFAULTS = { gain: 2, bias: 1 };

export const kernels: Record<string, (this: Cell, a: number[]) => number> = {
  innerFunctions(a) {
    function twice(v: number): number { return 2 * v; }
    const shifted = (v: number): number => v + this.thread.x;
    const negated = function (v: number): number { return -v; };
    return negated(twice(shifted(a[1])));
  },
  branches(a) {
    const { x } = this.thread;
    let sum = x > 1 && x < 3 ? 1 : 2;
    if (x === 0 || a[x] > 3) sum += 10;
    switch (x) { case 1: sum *= 2; break; default: sum -= 1; }
    while (sum > 5) sum -= 4;
    return sum;
  },
  forOf(a) {
    let sum = 0;
    for (const v of a) {
      if (v === this.thread.x) continue;
      for (const tap of TAPS) sum += v * tap;
      if (sum > 6) break;
    }
    return sum;
  },
  forOfPairs(a) {
    for (const [dx, dy] of [[1, 0], [0, 1], [2, 3]]) if (dx === this.thread.x) return a[dy];
    return -1;
  },
  destructuring(a) {
    const { thread: { x } } = this;
    let [p, q] = a;
    [p, q] = [q + x, p];
    const [, second = 7, ...others] = a;
    const { gain, missing = 4 } = DEFAULTS as { gain: number; missing?: number };
    return p * 100 + q * 10 + second + others[1] * gain + missing;
  },
  spreads(a) {
    const all = [this.thread.x, ...a, 2, ...TAPS];
    const copy = [...a];
    copy[0] = 50;
    return Math.max(...a) + all[this.thread.x] + all.length + copy[0] + a[0] + lerp(...([1, this.thread.x] as [number, number]));
  },
  spreadArguments(a) {
    const all = [1];
    all.push(...a);
    return all[this.thread.x] + all.length;
  },
  defaultParameters(a) {
    function scaled(v: number, by = 3, { bias } = DEFAULTS): number { return v * by + bias; }
    return scaled(a[this.thread.x]) + scaled(1, 2);
  },
  restParameters(a) {
    const weighted = (by: number, ...values: number[]): number => values.reduce((sum, v) => sum + v * by, values.length);
    return weighted(2, this.thread.x, 5) + weighted(3, ...a);
  },
  powers(a) {
    let v = a[this.thread.x] ** 2;
    v **= 2;
    return v + 2 ** this.thread.x;
  },
  optionalChains(a) {
    const found = this.thread.x % 2 ? { inner: { v: a[0] }, twice: (v: number) => 2 * v } : undefined;
    let last: number | undefined = a[this.thread.x + 2];
    last ??= 9;
    return (found?.inner.v ?? -1) + (found?.twice(3) ?? -2) + last;
  },
  objectSpread(a) {
    const { x } = this.thread;
    const options = { x, ...DEFAULTS, bias: a[x] };
    return options.gain * options.x + options.bias + { ...options }.bias;
  },
  objectRest(a) {
    const { gain, ...others } = { gain: 2, v: a[this.thread.x], w: 1 };
    return gain * others.v + others.w;
  },
  objectLiterals(a) {
    const key = 'v';
    const it = { [key]: a[this.thread.x], twice() { return 2 * this.v; }, get next() { return this.v + 1; } };
    return it.twice() + it.next + (typeof it === 'object' ? 1 : 0);
  },
  closuresInLoops(a) {
    let sum = 0;
    for (let i = 0; i < 4; i++) {
      if (i === 1) continue;
      sum += a.reduce((part, v) => part + v * i + this.thread.x, 0);
      if (sum > 45) break;
    }
    return sum;
  },
  closuresThatReturn(a) {
    for (const limit of [5, 3, 1]) if (a.some((v) => v + this.thread.x === limit + 3)) return limit;
    return 0;
  },
  innerClasses(a) {
    class Base {
      static unit = 10;
      offset = 1;
      constructor(public v: number) {}
      get doubled(): number { return 2 * this.v; }
      value(): number { return this.doubled + this.offset; }
    }
    return new Base(a[this.thread.x]).value() + Base.unit;
  },
  innerInheritance(a) {
    class Base {
      constructor(public v: number) {}
      value(): number { return this.v + 1; }
    }
    class Derived extends Base {
      extra = 5;
      constructor(v: number) { super(v * 2); }
      value(): number { return super.value() * this.extra; }
    }
    class Leaf extends Derived {}
    const leaf = new Leaf(a[this.thread.x]);
    return leaf.value() + (leaf instanceof Base ? 100 : 0);
  },
  outerClasses(a) {
    return new Shape(a[this.thread.x]).cost() + Shape.triangle().corners + Shape.made;
  },
  outerInheritance(a) {
    const square = new Square(a[this.thread.x]);
    const tile = new Tile(1);
    tile.diagonal = 3;
    return square.cost() + square.diagonal + tile.cost();
  },
  outerInstances() {
    return SHAPES.reduce((sum, it) => sum + it.cost() * (it instanceof Square ? this.thread.x : 1), 0);
  },
  classesThatNameThemselves(a) {
    return new Vector().x + new Vector(a[this.thread.x]).x;
  },
  privateFields(a) {
    return new Account().add(a[this.thread.x]);
  },
  innerEnums() {
    enum Turn { None, Quarter, Half = 4 }
    const enum Size { Small = 10, Large = 20 }
    return (this.thread.x === Turn.Quarter ? Turn.Half : Turn.None) + (this.thread.x > 1 ? Size.Large : Size.Small);
  },
  outerEnums() {
    const tag = this.thread.x > 1 ? Tag.High : Tag.Low;
    return (tag === Tag.High ? Side.Right : Side.Left) * (this.thread.x & Bit.Two ? Kind.Glass : Kind.Metal);
  },
  imports(a) {
    return lerp(a[this.thread.x], GAIN) + cube(this.thread.x) + total(1, this.thread.x) + helpers.lerp(0, helpers.TAPS[1], 2);
  },
};
