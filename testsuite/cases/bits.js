'use strict';
const { group } = require('./support/define');

const { add } = group('bits');

add('and-or-xor', function () {
  const x = this.thread.x * 37;
  return (x & 0x55) + (x | 9) * 2 + (x ^ 0xff) * 4;
}, [16]);

add('negative-operands', function () {
  const x = this.thread.x - 5;
  return (x & 7) * 1000 + (x >> 1) * 100 + (~x);
}, [10]);

add('truncating-or', function (a) {
  return (a[this.thread.x] | 0) + ~~a[this.thread.x];
}, [4], { args: { a: [2.75, -2.75, 0.5, -0.5] } });

add('shift-wraps-to-sign', function () {
  return 1 << (this.thread.x + 29);
}, [5]);

add('unsigned-shift', function () {
  return (-1 - this.thread.x) >>> 12;
}, [3]);

add('unsigned-compare', function () {
  return ((-this.thread.x) >>> 0) > 100 ? 1 : 0;
}, [3]);

add('float-past-32-bits-wraps', function (a) {
  return (a[this.thread.x] | 0) / 1024;
}, [3], { args: { a: [4294968320, 2147483648, -4294968320] } });

add('imul-hash', function () {
  let h = this.thread.x + 1;
  h = Math.imul(h ^ (h >>> 16), 0x45d9f3b);
  h = Math.imul(h ^ (h >>> 16), 0x45d9f3b);
  return (h ^ (h >>> 16)) & 0xffff;
}, [16]);

add('truncated-sum-keeps-low-bits', function () {
  let h = this.thread.x;
  for (let i = 0; i < 12; i++) h = (h * 31 + i) | 0;
  return h & 0xfffff;
}, [8]);

add('xorshift', function () {
  let s = this.thread.x + 2463534242;
  for (let i = 0; i < 4; i++) {
    s ^= s << 13;
    s ^= s >>> 17;
    s ^= s << 5;
  }
  return (s >>> 0) % 1000;
}, [8]);

add('remainder-of-wide-product', function (m) {
  let s = this.thread.x + 1;
  for (let i = 0; i < 5; i++) s = (s * 48271) % m;
  return s % 10007;
}, [6], { args: { m: 2147483647 } });

// JavaScript rounds the product to a double before the mask, so its low bits are lost.
add('product-rounds-past-53-bits', function () {
  let s = this.thread.x + 1;
  for (let i = 0; i < 5; i++) s = (s * 1103515245 + 12345) & 0x7fffffff;
  return s >> 8;
}, [6]);

add('count-bits', function () {
  let n = 0;
  for (let v = this.thread.x * 1021; v; v &= v - 1) n++;
  return n + Math.clz32(this.thread.x) * 100;
}, [9]);
