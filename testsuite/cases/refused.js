'use strict';
const { group } = require('./support/define');

const { refuse } = group('refused');

refuse('syntax-error', 'function () {\n  return (1 + ;\n}', 2, '');
refuse('missing-brace', 'function () { if (this.thread.x) { return 1; return 2; }', 1, '');
refuse('outer-variable', 'function () {\n  const a = 1;\n  return a * gain;\n}', 3, 'gain');
refuse('outer-variable-in-a-helper', 'function () {\n  function f() { return g(); }\n  function g() { return false && gain; }\n  return f();\n}', 3, 'gain');
refuse('unknown-math-function', 'function () {\n  return Math.sine(1);\n}', 2, 'sine');
refuse('missing-constant', 'function () {\n  return this.constants.size;\n}', 2, 'size');
refuse('string-value', 'function () {\n  return "1" + 1;\n}', 2, 'string');
refuse('assignment-to-const', 'function () {\n  const a = 1;\n  a = 2;\n  return a;\n}', 3, 'const');
refuse('write-to-argument-array', 'function (a) {\n  a[0] = 1;\n  return a[0];\n}', 2, '', { a: [1, 2] });
refuse('indexing-a-number', 'function (a) {\n  return a[0][1];\n}', 2, '', { a: [1, 2] });
refuse('unbounded-recursion', 'function () {\n  function f(n) { return n < 1 ? 1 : f(n - 1); }\n  return f(this.thread.x);\n}', 2, 'recurs');
refuse('results-of-two-shapes', 'function () {\n  if (this.thread.x) return [1, 2];\n  return 1;\n}', 3, '');
for (const [name, statement, mentions] of [
  ['class', 'class A {}', 'class'],
  ['exception', 'if (this.thread.x < 0) throw 1;', 'exception'],
  ['for-in', 'for (const k in [1]) ;', 'for'],
  ['const-without-value', 'const c;', 'const'],
  ['increment-of-a-literal', '1++;', 'assigned'],
  ['negated-power', 'return -2 ** 2;', 'order'],
  ['legacy-octal', 'return 010;', 'zero'],
  ['stray-break', 'break;', 'break'],
  ['continue-to-a-block', 'a: { for (;;) continue a; }', 'labelled'],
  ['declared-twice', 'let a; var a;', 'already'],
  ['used-before-declared', 'const a = b; const b = 1;', 'before'],
  ['declaration-in-an-earlier-case', 'switch (this.thread.x) { case 0: const t = 5; case 1: return t; }', 'before'],
  ['loop-over-its-own-name', 'const a = [1]; for (const a of a) return a;', 'before'],
  ['assignment-as-an-operand', 'let n = 7, d = 3; if (n % d = 2) return 1;', 'assignment'],
  ['assignment-after-not', 'let r; return !r = 1;', 'assignment'],
  ['arrow-as-a-callee', 'let r = 0; const f = v => { r += v }\n(r = 5); return r;', 'arrow'],
  ['arrow-as-an-array', 'let r = 0; const f = v => { r += v }\n[1, 2].forEach(f); return r;', 'arrow'],
  ['arrow-as-an-operand', 'return (0 || () => 1)();', 'arrow'],
  ['increment-before-a-bracket', 'let n = 1, r = 0; n++\n[r] = [5]; return n + r;', 'runs into'],
  ['increment-before-a-parenthesis', 'let n = 1; n++\n(() => n *= 3)(); return n;', 'runs into'],
  ['function-without-a-name', 'function () { return 1; }; return 2;', 'no name'],
  ['keyword-as-a-name', 'let enum = 1; return enum;', 'keyword'],
  ['keyword-as-a-function-name', 'return (function enum() { return 1; })();', 'keyword'],
  ['hole-in-an-object', 'return { , v: 1 }.v;', 'comma'],
  ['static-method', 'return { static f() { return 1; } }.f();', 'class'],
  ['let-as-a-name', 'let let = 1; return 1;', '`let`'],
  ['undefined-as-a-name', 'const [undefined] = [1]; return undefined;', '`undefined`'],
  ['label-inside-itself', 'a: for (;;) a: for (;;) break a;', 'already'],
  ['prototype', 'const o = { __proto__: { v: 1 } }; return 1;', 'prototype'],
  ['inherited-property-with-a-default', 'const { valueOf = 1 } = { v: 2 }; return valueOf;', 'no property'],
  ['typed-array-without-new', 'return Int8Array(3).length;', '`new`'],
  ['block-like-an-object', 'const g = () => { v: 1 }; return g() ? 1 : 2;', 'block'],
  ['mutual-recursion', 'const f = n => g(n), g = n => f(n); return f(1);', 'recurs'],
  ['array-of-run-time-length', 'return new Array(this.thread.x).length;', 'length'],
  ['growing-array', 'const a = []; a.push(1);', 'push'],
  ['new-property', 'const o = { a: 1 }; o.b = 2;', '`b`'],
  ['array-as-number', 'return [1, 2] * 2;', 'number'],
  ['long-result', 'return [1, 2, 3, 4, 5];', 'array of 5'],
  ['closure-in-a-loop-head', 'for (let i = 0, f = () => i; i < 3; i++) f();', 'head'],
  ['var-behind-a-default-closure', 'function f(p, g = () => p) { var p = 5; return g(); }', 'both'],
  ['list-that-grows', 'let list = null; for (let i = 0; i < this.thread.x; i++) list = { list };', 'larger'],
]) refuse(name, `function () {\n  ${statement}\n}`, 2, mentions);
refuse('random-at-the-top-level', 'const r = Math.random();\nfunction kernel() { return r; }', 1, 'random');
refuse('kernel-reassigned', 'let k = () => 1;\nk = () => 2;\nexport default k;', 1, 'another');
refuse('increment-after-a-line-end', 'function () {\n  let n = 1; return (n\n++);\n}', 3, '`++`');
refuse('arrow-after-a-line-end', 'function () {\n  const f = (v /*\n*/ => v); return f(1);\n}', 3, '`=>`');
refuse('value-below-a-lone-return', 'function () {\n  if (this.thread.x) return\n  (5);\n  return 2;\n}', 3, 'return');
refuse('html-comment', 'function () {\n  let n = this.thread.x;\n  return 1 <!--n\n}', 3, '<!--');
