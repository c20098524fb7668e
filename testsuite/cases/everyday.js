'use strict';
const { group, range } = require('./support/define');

const { add } = group('everyday');
const MIXED = range(40, i => (i * 37) % 41);

add('class-with-a-getter', function () {
  class Box {
    #depth = 2;
    constructor(width) { this.width = width; }
    get volume() { return this.width * this.#depth; }
    grown(by) { return new Box(this.width + by); }
  }
  let box = new Box(1);
  for (let i = 0; i < this.thread.x; i++) box = box.grown(i);
  return box.volume;
}, [6]);

add('method-of-either-class', function () {
  class Animal { legs() { return 4; } feet() { return this.legs() * 10; } }
  class Bird extends Animal { legs() { return super.legs() - 2; } }
  return (this.thread.x % 2 ? new Bird() : new Animal()).feet();
}, [4]);

add('string-tags', function () {
  const kind = this.thread.x > 1 ? 'glass' : 'metal';
  return { metal: 1, glass: 2 }[kind] * 10 + (kind === 'glass' ? 1 : 0);
}, [4]);

add('optional-chain-and-typeof', function (m) {
  const cell = m[this.thread.x - 1]?.[1];
  return typeof cell === 'number' ? cell : -1;
}, [4], { args: { m: [[1, 2], [3, 4]] } });

add('searches', function (a) {
  const x = this.thread.x * 10;
  return [a.indexOf(x), a.findIndex(v => v > x), a.find(v => v % 13 === this.thread.x), a.some(v => v === x + 1) ? 1 : 0];
}, [5], { args: { a: MIXED } });

add('median-of-a-slice', function (a) {
  return a.slice(this.thread.x, this.thread.x + 5).sort((p, q) => p - q).at(-3);
}, [9], { args: { a: MIXED } });

add('spread-and-map-of-an-argument', function (a) {
  const most = Math.max(...a);
  return a.map(v => most - v).filter(v => v % 5 === this.thread.x).reduce((sum, v) => sum + v, 0);
}, [5], { args: { a: MIXED } });

add('stack', function () {
  const stack = [this.thread.x];
  let leaves = 0;
  while (stack.length > 0) {
    const n = stack.pop();
    if (n > 1) stack.push(n - 1, n - 2);
    else leaves++;
  }
  return leaves;
}, [7]);

add('concat-and-reverse', function (a) {
  return [this.thread.x].concat(a).reverse();
}, [3], { args: { a: [7, 8] } });
