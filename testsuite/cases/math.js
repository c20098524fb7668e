'use strict';
const { group, code, NEAR, MATH } = require('./support/define');

const { add } = group('math');

function unary(name, a, options = MATH) {
  const kernel = code`
    function (a) {
      return Math.${name}(a[this.thread.x]);
    }
  `;
  add(name, kernel, [a.length], { args: { a }, ...options });
}

for (const name of ['abs', 'ceil', 'floor', 'round', 'sign', 'trunc', 'fround']) {
  unary(name, [-2.5, -1.5, -0.75, 0, 0.49999997, 0.5, 2.5, 8388609, 1e10], {});
}
for (const name of ['sin', 'cos', 'tan', 'atan', 'asinh', 'cbrt', 'tanh']) {
  unary(name, [-100, -3, -0.5, 0, 1e-3, 1, 4, 100]);
}
for (const name of ['exp', 'expm1', 'sinh', 'cosh']) {
  unary(name, [-20, -1, 0, 1e-3, 0.5, 3, 20]);
}
for (const name of ['log', 'log2', 'log10', 'log1p', 'sqrt']) {
  unary(name, [1e-6, 0.5, 1, 2, 1000, 1e20]);
}
for (const name of ['asin', 'acos', 'atanh']) {
  unary(name, [-0.99, -0.5, 0, 0.1, 0.75]);
}
unary('acosh', [1, 1.5, 10, 1e6]);

add('atan2-quadrants-and-axes', function (v) {
  return Math.atan2(v[this.thread.y], v[this.thread.x]);
}, [3, 3], { args: { v: [-2, 0, 3] }, ...MATH });

add('pow-negative-base-and-zero', function (b, e) {
  return Math.pow(b[this.thread.x], e[this.thread.y]);
}, [4, 4], { args: { b: [-2, 0, 1.5, 10], e: [0, 1, 2, 3] }, ...MATH });

add('min-max-of-many', function () {
  return Math.max(1, this.thread.x, 2.5) * 10 + Math.min(4, this.thread.x, 3, 9);
}, [5]);

add('hypot', function () {
  return Math.hypot(this.thread.x, 4, 12);
}, [4], MATH);

add('constants', function () {
  return Math.PI * this.thread.x + Math.E + Math.LN2 + Math.LN10 + Math.LOG2E + Math.LOG10E +
    Math.SQRT2 + Math.SQRT1_2;
}, [2], NEAR);
