// Where the language departs from JavaScript, so each case states what it expects.
'use strict';
const { group } = require('./support/define');

const { add } = group('defined');

add('read-past-the-end-is-zero', function (a) {
  return a[this.thread.x - 2];
}, [7], { args: { a: [1, 2, 3] }, expect: [0, 0, 1, 2, 3, 0, 0] });

add('each-dimension-is-checked', function (a) {
  return a[this.thread.y - 1][this.thread.x - 1];
}, [4, 3], { args: { a: [[1, 2], [3, 4]] }, expect: [0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0] });

add('far-out-of-range-is-zero', function (a, i) {
  return a[i[this.thread.x]];
}, [4], { args: { a: [7, 8], i: [1e9, -1e9, 4294967296, 1] }, expect: [0, 0, 0, 8] });

add('fractional-index-truncates', function (a) {
  return a[this.thread.x / 2];
}, [4], { args: { a: [5, 6] }, expect: [5, 5, 6, 6] });

add('row-used-as-a-number-reads-flat', function (a) {
  return a[this.thread.x] * 2;
}, [4], { args: { a: [[1, 2], [3, 4]] }, expect: [2, 4, 6, 8] });

add('named-components', function () {
  const p = [1, 2, 3, this.thread.x];
  return p.r + p.g * 10 + p.z * 100 + p.a * 1000;
}, [2], { expect: [321, 1321] });

add('shader-helpers', function () {
  const x = this.thread.x - 1;
  return mod(x, 3) * 100 + clamp(x, 0, 1) * 10 + mix(0, 4, fract(x * 0.25));
}, [4], { expect: [203, 0, 111, 212] });

add('no-return-is-zero', function () {
  if (this.thread.x === 1) return 4;
}, [3], { expect: [0, 4, 0] });

add('local-index-out-of-range', function () {
  const short = new Int32Array([1, 2]), long = new Float64Array([1, 2, 3, 4, 5]);
  const i = this.thread.x * 6 - 1;
  short[i] = long[i] = 9;
  return short[i] + long[i] + short[1] + long[4];
}, [2], { expect: [7, 7] });

add('local-row-out-of-range', function () {
  const m = [[1, 2], [3, 4]];
  return m[this.thread.x][1] + m[7][0];
}, [3], { expect: [2, 4, 0] });

add('small-negative-index-truncates-to-zero', function (a, i) {
  return a[i[this.thread.x]];
}, [3], { args: { a: [5, 6], i: [-0.5, -1, 1.75] }, expect: [5, 0, 6] });

add('unassigned-is-zero', function () {
  let v;
  if (this.thread.x) v = 4;
  return v + 1;
}, [2], { expect: [1, 5] });

add('short-row-is-a-vector', function (a) {
  return a[this.thread.x];
}, [3], { args: { a: [[1, 2], [3, 4]] }, expect: [1, 2, 3, 4, 0, 0] });

add('long-row-returned-reads-flat', function (a) {
  return a[this.thread.x * 3 - 1];
}, [5], { args: { a: [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]] }, expect: [0, 3, 6, 9, 0] });

add('more-shader-helpers', function () {
  const x = this.thread.x;
  return [step(1, x), smoothstep(0, 2, x), mod(x + 0.5, -2), floor(x / 2)];
}, [3], { expect: [0, 0, -1.5, 0, 1, 0.5, -0.5, 0, 1, 1, -1.5, 1] });

add('helper-sees-the-kernels-this', function () {
  function where() {
    return this.thread.x;
  }
  return where();
}, [3], { expect: [0, 1, 2] });
