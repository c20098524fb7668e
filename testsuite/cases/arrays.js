'use strict';
const { group, typed, range, grid } = require('./support/define');

const { add } = group('arrays');

add('matrix-product', function (a, b) {
  let s = 0;
  for (let i = 0; i < 5; i++) s += a[this.thread.y][i] * b[i][this.thread.x];
  return s;
}, [7, 3], { args: { a: grid(3, 5, (y, x) => y - x), b: grid(5, 7, (y, x) => y * x + 1) } });

add('cell-coordinates-in-3d', function () {
  return this.thread.z * 10000 + this.thread.y * 100 + this.thread.x;
}, [5, 23, 3]);

add('three-dimensions', function (a) {
  return a[this.thread.z][this.thread.y][this.thread.x] + this.thread.z * 100;
}, [5, 3, 2], { args: { a: typed('Float32Array', range(30), [2, 3, 5]) } });

add('transpose', function (a) {
  return a[this.thread.x][this.thread.y];
}, [3, 9], { args: { a: grid(3, 9, (y, x) => y * 10 + x) } });

add('index-from-another-array', function (a, i) {
  return a[i[i[this.thread.x]]];
}, [4], { args: { a: [10, 20, 30, 40], i: [2, 0, 3, 1] } });

add('flat-index-with-width-argument', function (a, w) {
  return a[this.thread.y * w + this.thread.x];
}, [5, 3], { args: { a: range(15, i => i * i), w: 5 } });

add('lengths', function (a) {
  return a.length * 10 + a[0].length;
}, [1], { args: { a: grid(2, 3, () => 0) } });

add('row-in-a-variable', function (a) {
  const row = a[this.thread.y];
  return row[this.thread.x] - row[0];
}, [3, 2], { args: { a: [[1, 2, 4], [8, 16, 32]] } });

add('guarded-read', function (a) {
  const x = this.thread.x;
  return x > 0 && a[x - 1] > 1 ? a[x - 1] : -1;
}, [4], { args: { a: [1, 2, 3, 4] } });

add('vector-result-2', function () {
  return [this.thread.x, this.thread.x / 2];
}, [3]);

add('vector-result-3', function () {
  const v = [1, 2, 3];
  v[1] = this.thread.y;
  return v;
}, [2, 2]);

add('vector-result-4', function () {
  return this.thread.x ? [1, 2, 3, 4] : [5, 6, 7, 8];
}, [2]);

add('vector-with-computed-index', function () {
  const v = [1, 2, 3, 4];
  v[this.thread.x] *= 10;
  return v[(this.thread.x + 1) % 4] + v[this.thread.x];
}, [4]);

add('local-arrays-alias', function () {
  const a = [1, 2];
  const b = a;
  b[0] = this.thread.x;
  return a[0];
}, [3]);

add('local-table', function () {
  const t = [2, 3, 5, 7, 11, 13, 17, 19, 23];
  return t[this.thread.x];
}, [9]);

add('local-matrix', function () {
  const m = [[1, 2, 1], [2, 4, 2], [1, 2, 1]];
  return m[this.thread.y][this.thread.x];
}, [3, 3]);

add('median-by-local-sort', function (a) {
  const w = new Float32Array(5);
  for (let i = 0; i < 5; i++) {
    const v = a[this.thread.x + i];
    let j = i;
    for (; j > 0 && w[j - 1] > v; j--) w[j] = w[j - 1];
    w[j] = v;
  }
  return w[2];
}, [6], { args: { a: [9, 1, 8, 2, 7, 3, 6, 4, 5, 0] } });

add('for-of', function (a) {
  let s = 0;
  for (const v of a[this.thread.x]) s += v;
  for (const v of [10, 20]) s += v;
  return s;
}, [2], { args: { a: [[1, 2], [3, 4]] } });

add('destructuring', function (p) {
  const { thread: { x, y }, constants: { k } } = this;
  const [u, v] = p[x];
  return u * k + v + y;
}, [2, 2], { args: { p: [[1, 2], [3, 4]] }, constants: { k: 10 } });

add('object-literals', function () {
  function mul(a, b) {
    return { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re };
  }
  let z = { re: this.thread.x, im: 1 };
  z = mul(z, z);
  return [z.re, z.im];
}, [4]);
