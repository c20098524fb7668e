// What a kernel may not do. Each gives the line of its error, and a word that the message has.
'use strict';
const { group, code } = require('./support/define');

const { refuse } = group('refused');

refuse('outer-variable', code`
  function () {
    const a = 1;
    return a * gain;
  }
`, 3, 'gain');

refuse('outer-variable-in-a-helper', code`
  function () {
    function f() {
      return g();
    }
    function g() {
      return false && gain;
    }
    return f();
  }
`, 6, 'gain');

refuse('unknown-math-function', code`
  function () {
    return Math.sine(1);
  }
`, 2, 'sine');

refuse('missing-constant', code`
  function () {
    return this.constants.size;
  }
`, 2, 'size');

refuse('string-value', code`
  function () {
    return "1" + 1;
  }
`, 2, 'string');

refuse('assignment-to-const', code`
  function () {
    const a = 1;
    a = 2;
    return a;
  }
`, 3, 'const');

refuse('write-to-argument-array', code`
  function (a) {
    a[0] = 1;
    return a[0];
  }
`, 2, '', { a: [1, 2] });

refuse('indexing-a-number', code`
  function (a) {
    return a[0][1];
  }
`, 2, '', { a: [1, 2] });

refuse('unbounded-recursion', code`
  function () {
    function f(n) {
      return n < 1 ? 1 : f(n - 1);
    }
    return f(this.thread.x);
  }
`, 3, 'recurs');

refuse('mutual-recursion', code`
  function () {
    const f = n => g(n), g = n => f(n);
    return f(1);
  }
`, 2, 'recurs');

refuse('results-of-two-shapes', code`
  function () {
    if (this.thread.x) return [1, 2];
    return 1;
  }
`, 3, '');

refuse('used-before-declared', code`
  function () {
    const a = b;
    const b = 1;
  }
`, 2, 'before');

refuse('declaration-in-an-earlier-case', code`
  function () {
    switch (this.thread.x) {
      case 0:
        const t = 5;
      case 1:
        return t;
    }
  }
`, 6, 'before');

refuse('loop-over-its-own-name', code`
  function () {
    const a = [1];
    for (const a of a) return a;
  }
`, 3, 'before');

refuse('prototype', code`
  function () {
    const o = { __proto__: { v: 1 } };
    return 1;
  }
`, 2, 'prototype');

refuse('inherited-property-with-a-default', code`
  function () {
    const { valueOf = 1 } = { v: 2 };
    return valueOf;
  }
`, 2, 'no property');

refuse('growing-typed-array', code`
  function () {
    const a = new Int8Array(2);
    a.push(1);
  }
`, 3, 'length');

refuse('missing-property', code`
  function () {
    const o = { a: 1 };
    return o.b;
  }
`, 3, '`b`');

// JavaScript has two variables named `p` here, and `g` sees the parameter.
refuse('var-behind-a-default-closure', code`
  function () {
    function f(p, g = () => p) {
      var p = 5;
      return g();
    }
  }
`, 3, 'both');

refuse('list-that-grows', code`
  function () {
    let list = null;
    for (let i = 0; i < this.thread.x; i++) list = { list };
  }
`, 3, 'larger');

refuse('random-at-the-top-level', code`
  const r = Math.random();
  function kernel() {
    return r;
  }
`, 1, 'random');

refuse('kernel-reassigned', code`
  let k = () => 1;
  k = () => 2;
  export default k;
`, 1, 'another');

// Kernels of one statement.
for (const [name, statement, mentions] of [
  ['class-without-new', 'class A {} return A();', '`new`'],
  ['exception', 'try { return 1; } catch { return 2; }', 'exception'],
  ['joined-strings', 'return `${this.thread.x}` === "1";', 'strings'],
  ['sort-as-strings', 'return [10, 9].sort();', 'strings'],
  ['built-in-with-too-much', 'return fract(1, 2);', 'takes 1'],
  ['for-in', 'for (const k in [1]) ;', 'for'],
  ['static-method', 'return { static f() { return 1; } }.f();', 'class'],
  ['typed-array-without-new', 'return Int8Array(3).length;', '`new`'],
  ['array-of-run-time-length', 'return new Array(this.thread.x).length;', 'length'],
  ['array-as-number', 'return [1, 2] * 2;', 'number'],
  ['long-result', 'return new Int8Array(65);', 'array of 65'],
  ['closure-in-a-loop-head', 'for (let i = 0, f = () => i; i < 3; i++) f();', 'head'],
]) {
  refuse(name, `function () {\n  ${statement}\n}`, 2, mentions);
}
