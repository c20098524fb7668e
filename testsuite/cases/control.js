'use strict';
const { group } = require('./support/define');

const { add } = group('control');

add('return-inside-loop', function () {
  for (let n = 1; n < 30; n++) {
    if (n * n * n > this.thread.x * 9) return n * 100 + this.thread.x;
  }
  return -1;
}, [9]);

add('return-inside-nested-loops', function () {
  for (let i = 0; i < 5; i++)
    for (let j = 0; j < 5; j++)
      if (i * j === this.thread.x) return i * 10 + j;
  return -1;
}, [11]);

add('do-while-continue-reaches-test', function () {
  let i = 0, s = 0;
  do {
    i++;
    if (i % 4 === 0) continue;
    s += i;
  } while (i < 8 + this.thread.x);
  return s;
}, [6]);

add('do-while-runs-once', function () {
  let n = 0;
  do {
    n++;
  } while (n < this.thread.x);
  return n;
}, [4]);

add('argument-assignment-is-per-cell', function (start) {
  start += this.thread.x;
  return start;
}, [9], { args: { start: 10 } });

add('array-argument-reassigned', function (a, b) {
  if (this.thread.x > 1) a = b;
  return a[this.thread.x];
}, [4], { args: { a: [1, 2, 3, 4], b: [5, 6, 7, 8] } });

add('for-continue-runs-update', function () {
  let s = 0;
  for (let i = 0; i < 10; i++) {
    if (i % (this.thread.x + 2)) continue;
    s += i;
  }
  return s;
}, [5]);

add('while-true-break', function () {
  let n = this.thread.x + 1, steps = 0;
  while (true) {
    if (n === 1) break;
    n = n % 2 ? 3 * n + 1 : n / 2;
    steps++;
  }
  return steps;
}, [30]);

add('more-than-1000-iterations', function (n) {
  let s = 0;
  for (let i = 0; i < n; i++) s += 1;
  return s + this.thread.x;
}, [3], { args: { n: 5000 } });

add('fractional-step', function () {
  let s = 0;
  for (let t = 0; t < this.thread.x; t += 0.25) s += t;
  return s;
}, [5]);

add('counter-changed-in-body', function () {
  let s = 0;
  for (let i = 0; i < 20; i++) {
    s += i;
    i += this.thread.x;
  }
  return s;
}, [5]);

add('two-counters', function () {
  let s = 0;
  for (let i = 0, j = 9 + this.thread.x; i < j; i++, j--) s += i * j;
  return s;
}, [4]);

add('counter-read-after-loop', function () {
  for (var i = 0; i * i < this.thread.x; i++);
  return i;
}, [11]);

add('condition-with-side-effect', function () {
  let n = this.thread.x, s = 0;
  while (n-- > 0) s += n;
  return s * 10 + n;
}, [5]);

add('short-circuit-skips-effects', function () {
  let n = 0;
  if (this.thread.x > 1 && ++n > 0 || (n += 10) > 99) n += 100;
  return n;
}, [4]);

add('ternary-runs-one-arm', function () {
  let n = 0;
  const v = this.thread.x % 2 ? n += 1 : n -= 5;
  return v * 10 + n;
}, [4]);

add('switch-falls-through', function () {
  let s = 0;
  switch (this.thread.x) {
    case 0:
      s += 1;
    case 1:
      s += 10;
      break;
    default:
      s += 100;
    case 3:
      s += 1000;
  }
  return s;
}, [5]);

add('switch-inside-loop', function () {
  let s = 0;
  for (let i = 0; i < 6; i++) {
    switch ((i + this.thread.x) % 3) {
      case 0:
        continue;
      case 1:
        s += 1;
        break;
      default:
        s += 10;
    }
    s += 100;
  }
  return s;
}, [4]);

add('labelled-break-and-continue', function () {
  let s = 0;
  rows: for (let i = 0; i < 5; i++) {
    for (let j = 0; j < 5; j++) {
      if (j > i) continue rows;
      if (i + j > this.thread.x) break rows;
      s++;
    }
  }
  return s;
}, [9]);

add('block-scopes-shadow', function () {
  let v = 1;
  {
    let v = 20 + this.thread.x;
    v++;
  }
  for (let v = 0; v < 3; v++);
  return v;
}, [2]);

add('var-counter-shared-by-two-loops', function () {
  let s = 0;
  for (var i = 0; i < 6; i++) {
    for (var i = i; i < this.thread.x; i++) s += 10;
    s += 1;
  }
  return s;
}, [5]);

add('var-is-function-scoped', function () {
  if (this.thread.x > 0) {
    var v = 2;
  } else {
    var v = 3;
  }
  return v;
}, [2]);

add('declared-then-assigned', function () {
  let v;
  if (this.thread.x) v = 0.5;
  else v = 2;
  return v;
}, [2]);

add('swap-in-loop', function () {
  let a = 0, b = 1;
  for (let i = 0; i < this.thread.x; i++) [a, b] = [b, a + b];
  return a;
}, [20]);
