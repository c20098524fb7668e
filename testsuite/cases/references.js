'use strict';
const { group, grid } = require('./support/define');

const { add } = group('references');

add('write-through-a-chosen-alias', function () {
  const p = [1, 2], q = [3, 4];
  const t = this.thread.x ? p : q;
  t[0] = 9;
  return p[0] * 10 + q[0];
}, [2]);

add('alias-sees-a-later-write', function () {
  const p = [1, 2], q = [3, 4];
  const t = this.thread.x ? p : q;
  p[1] = 7;
  return t[1];
}, [2]);

add('object-rebound-in-a-loop', function () {
  let z = { re: 0, im: 1 };
  for (let i = 0; i < this.thread.x; i++) z = { re: z.re - z.im, im: z.re + z.im };
  return [z.re, z.im];
}, [6]);

// Each iteration makes a new array while those of the two before it are still in use.
add('previous-and-current', function () {
  let before = [0, 0], now = [1, 1];
  for (let i = 0; i < this.thread.x; i++) {
    const next = [before[0] + now[0], i];
    before = now;
    now = next;
  }
  return [before[0], before[1], now[0], now[1]];
}, [7]);

// `a` and `b` start as two arrays, and become one partway through the loop.
add('two-names-for-a-carried-array', function () {
  let a = [0, 0], b = [5, 5];
  for (let i = 0; i < this.thread.x; i++) {
    a[0] += 1;
    b[1] += b[0];
    if (i % 3 === 1) a = b = [i, a[0] + b[1]];
  }
  return [a[0], a[1], b[0], b[1]];
}, [8]);

add('buffers-swapped-in-a-loop', function () {
  let from = new Float32Array(6), to = new Float32Array(6);
  from[0] = 1;
  for (let step = 0; step < this.thread.x; step++) {
    for (let i = 0; i < 6; i++) to[i] = from[i] + (i ? from[i - 1] : 0);
    [from, to] = [to, from];
  }
  return from[2] * 100 + to[1];
}, [6]);

add('long-array-made-in-a-loop', function () {
  let row = [1, 0, 0, 0, 0, 0];
  for (let n = 0; n < this.thread.x; n++) {
    const next = new Array(6).fill(1);
    for (let i = 1; i < 6; i++) next[i] = row[i] + row[i - 1];
    row = next;
  }
  return row[2];
}, [6]);

add('best-starts-as-null', function (a) {
  let best = null;
  for (let i = 0; i < this.thread.x; i++)
    if (best === null || a[i] > best.value) best = { value: a[i], at: i };
  return best ? best.at : -1;
}, [6], { args: { a: [3, 1, 4, 1, 5] } });

add('nested-object-in-a-loop', function () {
  let ray = { at: [0, 0], steps: 0 };
  while (ray.steps < this.thread.x) ray = { at: [ray.at[0] + 2, ray.at[0]], steps: ray.steps + 1 };
  ray.at[1] += 100;
  return ray.at;
}, [4]);

add('array-of-objects', function () {
  const all = [
    { c: [1, 2], r: 3 },
    { c: [4, 5], r: 6 },
    { c: [7, 8], r: 9 }
  ];
  all[this.thread.x].r = 0;
  let s = 0;
  for (const it of all) s = s * 10 + it.c[1] + it.r;
  return s;
}, [3]);

add('one-row-twice-in-a-matrix', function () {
  const row = [1, 2];
  const m = [row, row];
  m[this.thread.x][0] = 5;
  return m[0][0] + m[1][0];
}, [2]);

add('rows-made-in-a-loop', function () {
  const m = new Array(5);
  for (let i = 0; i < 5; i++) m[i] = [i, i * i];
  m[1][0] = 50;
  return m[this.thread.x][0] + m[this.thread.x][1];
}, [5]);

add('rows-swapped', function () {
  const m = [[1, 2], [3, 4], [5, 6]];
  const i = this.thread.x;
  [m[0], m[i]] = [m[i], m[0]];
  return m[0][1] * 10 + m[2][0];
}, [3]);

add('row-or-literal', function (p) {
  let best = [0, 0];
  for (let i = 0; i < this.thread.x; i++) if (p[i][0] > best[0]) best = p[i];
  return best;
}, [4], { args: { p: [[2, 7], [1, 8], [3, 9]] } });

add('row-rebound-in-a-loop', function (m) {
  let row = m[0];
  for (let i = 0; i < this.thread.x; i++) row = m[row[0]];
  return row[4];
}, [5], { args: { m: grid(3, 5, (y, x) => (x ? y * 10 + x : (y + 2) % 3)) } });

// Arrays are equal only if they are the same array, whatever they hold.
add('identity', function (m) {
  const a = [1, 2], b = [1, 2];
  const c = this.thread.x ? a : b;
  return (c === a) + (a === b) * 10 + (m[0] === m[this.thread.x]) * 100;
}, [2], { args: { m: [[1, 1], [1, 1]] } });

add('function-chosen-at-run-time', function () {
  const all = [Math.abs, v => v * 2, v => -v];
  return all[this.thread.x](-4);
}, [3]);

add('closure-outlives-its-maker', function () {
  function counter(n) {
    return () => ++n;
  }
  const a = counter(this.thread.x), b = counter(10);
  a();
  for (let i = 0; i < 3; i++) b();
  return a() * 100 + b();
}, [3]);

add('method-sees-its-object', function () {
  const o = {
    n: this.thread.x,
    twice() {
      return this.n * 2;
    }
  };
  return o.twice();
}, [3]);

add('spread-and-rest', function (a) {
  const sum = (first, ...others) => first * 100 + Math.max(...others);
  const copy = [...a];
  copy[0] = this.thread.x;
  const o = { ...{ u: 1, v: 2 }, v: 5 };
  return sum(...copy) + o.u + o.v;
}, [2], { args: { a: [1, 7, 3] } });

add('pattern-defaults', function (a) {
  const [p, , q = 5, r = 6] = a;
  const { s = 7, t: [u] } = { t: [8] };
  return p + q * 10 + r * 100 + s * 1000 + u * 10000;
}, [1], { args: { a: [1, 2, 3] } });

add('typed-arrays-convert', function (a) {
  const v = a[this.thread.x];
  const i8 = new Int8Array(1), u16 = new Uint16Array(6), c = new Uint8ClampedArray(1);
  i8[0] = u16[5] = c[0] = v;
  return [i8[0], u16[5], c[0]];
}, [7], { args: { a: [-1.5, 0.5, 1.5, 2.5, 200.75, 300, 70000] } });

add('booleans-in-a-long-array', function () {
  const seen = new Array(9).fill(0);
  seen[this.thread.x] = true;
  return (seen[1] === true) + (seen[1] === 1) * 10 + (seen[2] === 0) * 100;
}, [3]);

add('array-as-long-as-an-argument', function (a) {
  const copy = new Float32Array(a.length + 1);
  for (let i = 0; i < a.length; i++) copy[i + 1] = copy[i] + a[i];
  return copy[this.thread.x];
}, [6], { args: { a: [1, 2, 3, 4, 5] } });

add('array-methods', function (a) {
  const squares = Array.from({ length: 5 }, (_, i) => i * i);
  let n = 0;
  a.forEach(v => {
    n += v;
  });
  return squares.slice(1, -1).map(v => v + this.thread.x).reduce((s, v) => s * 10 + v) + n * 1e4;
}, [2], { args: { a: [1, 2] } });

add('missing-row-is-undefined', function (m) {
  const row = m[this.thread.x - 1];
  return (row ? 1 : 0) + (row === undefined) * 10 + (row || m[1])[0] * 100;
}, [4], { args: { m: [[1, 2], [3, 4]] } });

// An end of `undefined` is the length, and not 0.
add('slice-to-undefined', function () {
  const part = (t, from, to) => t.slice(from, to);
  return part([1, 2, 3], 1);
}, [1]);
