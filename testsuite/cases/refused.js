'use strict';
const { group } = require('./support/define');

const { refuse } = group('refused');

refuse('syntax-error', 'function () {\n  return (1 + ;\n}', 2, '');
refuse('missing-brace', 'function () { if (this.thread.x) { return 1; return 2; }', 1, '');
refuse('outer-variable', 'function () {\n  const a = 1;\n  return a * gain;\n}', 3, 'gain');
refuse('unknown-math-function', 'function () {\n  return Math.sine(1);\n}', 2, 'sine');
refuse('missing-constant', 'function () {\n  return this.constants.size;\n}', 2, 'size');
refuse('string-value', 'function () {\n  return "1" + 1;\n}', 2, 'string');
refuse('assignment-to-const', 'function () {\n  const a = 1;\n  a = 2;\n  return a;\n}', 3, 'const');
refuse('write-to-argument-array', 'function (a) {\n  a[0] = 1;\n  return a[0];\n}', 2, '', { a: [1, 2] });
refuse('indexing-a-number', 'function (a) {\n  return a[0][1];\n}', 2, '', { a: [1, 2] });
refuse('unbounded-recursion', 'function () {\n  function f(n) { return n < 1 ? 1 : f(n - 1); }\n  return f(this.thread.x);\n}', 2, 'recurs');
refuse('results-of-two-shapes', 'function () {\n  if (this.thread.x) return [1, 2];\n  return 1;\n}', 3, '');
