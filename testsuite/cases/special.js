// NaN, the infinities and -0, which an OpenGL ES 2.0 driver may lack.
'use strict';
const { group } = require('./support/define');

const { add } = group('special');

add('infinity', function () {
  let least = Infinity;
  for (let i = 0; i < this.thread.x; i++) least = Math.min(least, 5 - i);
  return least;
}, [3]);

add('infinity-over-infinity-in-a-loop', function () {
  let v = -Infinity;
  for (let i = 0; i < this.thread.x; i++) v = Math.fround(v / -Infinity);
  return v;
}, [3]);

add('division-by-zero', function (a) {
  return (this.thread.x - 1) / a[0];
}, [3], { args: { a: [0] } });

add('nan-compares-false', function (a) {
  const v = Math.sqrt(a[this.thread.x]);
  return (v === v ? 1 : 0) + (v < 9 ? 10 : 0) + (!(v >= 0) ? 100 : 0);
}, [2], { args: { a: [4, -4] } });

add('nan-is-falsy', function (a) {
  return Math.sqrt(a[this.thread.x]) || 9;
}, [2], { args: { a: [4, -4] } });

add('is-nan', function (a) {
  const v = 1 / a[this.thread.x] * a[this.thread.x];
  return Number.isNaN(v) ? 1 : isFinite(v) ? 2 : 3;
}, [2], { args: { a: [0, 2] } });

add('remainder-by-zero', function () {
  return 5 % this.thread.x;
}, [3]);

add('quotient-by-zero', function () {
  return Math.floor((this.thread.x - 1) / this.thread.y);
}, [3, 2]);

add('nan-index-reads-zero', function (a) {
  return a[Math.sqrt(a[this.thread.x])];
}, [2], { args: { a: [-1, 1] }, expect: [0, 1] });

add('min-and-max-keep-nan', function (a) {
  const v = Math.sqrt(a[this.thread.x]);
  return [Math.min(v, 1), Math.max(1, v)];
}, [2], { args: { a: [4, -4] } });

add('negative-zero-literal', function (a) {
  return 1 / (a[this.thread.x] * -0);
}, [2], { args: { a: [1, -1] } });
