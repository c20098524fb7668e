'use strict';
const { group, typed, NEAR } = require('./support/define');

const { add } = group('numbers');

add('thread-times-float-argument', function (k) {
  return this.thread.x * k;
}, [10], { args: { k: 1.77 }, ...NEAR });

add('float-argument-times-thread', function (k) {
  return k * this.thread.x;
}, [10], { args: { k: 1.77 }, ...NEAR });

add('thread-times-float-literal', function () {
  return this.thread.y * 0.35 + this.thread.x * 1.77;
}, [5, 3], NEAR);

add('byte-element-times-float', function (a, k) {
  return a[this.thread.x] * k;
}, [4], { args: { a: typed('Uint8Array', [0, 3, 128, 255]), k: 0.5 } });

add('thread-index-is-exact', function () {
  return this.thread.x;
}, [67]);

add('thread-over-thread', function () {
  return (this.thread.x + 1) / (this.thread.y + 2);
}, [4, 3], NEAR);

add('integer-literals-divide-as-floats', function () {
  return 7 / 2 + this.thread.x / 4;
}, [5]);

add('integer-variable-turns-fractional', function () {
  let v = this.thread.x;
  v += 0.25;
  v /= 2;
  return v;
}, [5]);

add('variable-turns-fractional-in-one-branch', function () {
  let v = 1;
  if (this.thread.x > 1) v = 0.5;
  return v * 3;
}, [4]);

add('thread-compared-with-fraction', function (t) {
  return this.thread.x < t ? 1 : 0;
}, [5], { args: { t: 2.5 } });

// A GPU may divide by multiplying with the reciprocal, which makes 41 / 41 less than 1.
add('whole-quotients-are-exact', function (d) {
  return (this.thread.x * d[this.thread.y]) / d[this.thread.y];
}, [50, 6], { args: { d: [3, 7, 11, 41, 47, 255] } });

add('floor-of-quotient', function (w) {
  return Math.floor(this.thread.x / w);
}, [250], { args: { w: 41 } });

add('remainder-of-multiples', function (m) {
  return this.thread.x % m[this.thread.y];
}, [100, 5], { args: { m: [3, 7, 13, 41, 47] } });

add('remainder-takes-dividend-sign', function (m) {
  return (this.thread.x - 6) % m[this.thread.y];
}, [13, 2], { args: { m: [4, -4] } });

add('remainder-of-fractions', function () {
  return (this.thread.x * 0.75 - 3) % 1.25;
}, [12]);

add('product-past-32-bits', function () {
  const n = 65536 + this.thread.x * 1024;
  return n * n;
}, [4]);

add('factorial-does-not-wrap', function () {
  let f = 1;
  for (let i = 2; i <= this.thread.x; i++) f *= i;
  return f;
}, [21], NEAR);

add('integers-past-24-bits', function () {
  const n = 20000001 + this.thread.x;
  return n % 10;
}, [6]);

add('exponent-operator', function () {
  return (this.thread.x - 3) ** 2 + 2 ** this.thread.x;
}, [8]);

add('literal-spellings', function () {
  return 0x1f + 0b101 + 0o17 + 1e2 + .5 + 2. + 1_000 + 25e-2 + this.thread.x;
}, [2]);

add('tiny-and-huge-literals', function () {
  return (1e-30 * (this.thread.x + 1)) * 1e30;
}, [3], NEAR);

add('unary-operators', function (k) {
  return -(-k) + +this.thread.x - -1;
}, [3], { args: { k: 2 } });

add('increments-as-values', function () {
  let i = this.thread.x;
  const a = i++ * 10;
  const b = ++i * 100;
  return a + b + i-- - --i;
}, [4]);

add('left-to-right-evaluation', function () {
  let i = this.thread.x;
  return i + (i = i * 3) + i;
}, [4]);

add('compound-assignments', function () {
  let v = this.thread.x + 8;
  v -= 1;
  v *= 3;
  v %= 10;
  v **= 2;
  v /= 4;
  return v;
}, [6]);

add('boolean-as-number', function () {
  return (this.thread.x > 1) + (this.thread.x > 2) * 10;
}, [4]);

add('number-as-condition', function (a) {
  return a[this.thread.x] ? (!a[0] ? 2 : 3) : 4;
}, [3], { args: { a: [0, 0.25, -1] } });

add('or-and-return-operands', function (a) {
  return (a[this.thread.x] || 7) + (a[this.thread.x] && 100);
}, [3], { args: { a: [0, 2, -3] } });

add('boolean-argument', function (on) {
  return on && this.thread.x !== 1 ? 5 : 6;
}, [3], { args: { on: true } });

add('boolean-result', function () {
  return this.thread.x % 2 === 0;
}, [4]);

add('constants', function () {
  return this.constants.on
    ? this.thread.x / this.constants.n + this.constants.k * this.constants.t[1]
    : 0;
}, [4], { constants: { on: true, n: 2, k: 0.5, t: [4, 6] } });

add('output-size', function () {
  return this.thread.x / this.output.x + this.output.y;
}, [4, 3]);

add('power-of-loop-counters', function () {
  let s = 0;
  for (let i = 1; i < 4; i++) for (let j = 0; j < 3; j++) s += Math.pow(i + this.thread.x, j);
  return s;
}, [3]);

add('quotient-of-huge-operands', function (a) {
  return a[this.thread.x] / a[2];
}, [3], { args: { a: [6e12, -9e15, 3e9] }, ...NEAR });

add('whole-argument-past-24-bits', function (n) {
  return (n + this.thread.x) & 15;
}, [3], { args: { n: 123456789 } });
