'use strict';
const { group, code, range } = require('./support/define');

const { add } = group('syntax');

add('shader-keywords-as-names', function (input, output) {
  const float = 1, vec2 = 2, main = 3, gl_FragColor = 4, texture = 5, sin = 6;
  return input + output + float + vec2 + main + gl_FragColor + texture + Math.sin(0) * sin;
}, [1], { args: { input: 10, output: 20 } });

add('unusual-names', code`
  function () {
    const $ = 1, _ = 2, __a = 3, a__b = 4, a_b = 5, größe = 6, π = 7;
    return $ + _ * 10 + __a * 100 + a__b * 1e3 + a_b * 1e4 + größe * 1e5 + π * 1e6;
  }
`, [1]);

add('transpiled-this-alias', code`
  function () {
    var _this = this, _t = _this.thread;
    return _t.x + (0, Math.abs)(-2);
  }
`, [2]);

add('math-destructured', function () {
  const { sqrt, max } = Math;
  return max(sqrt(16), this.thread.x);
}, [6]);

add('method', code`
  kernel(a) {
    return a + this.thread.x;
  }
`, [2], { args: { a: 1 }, expect: [1, 2] });

add('arrow', code`
  a => a * 2 + this.thread.x
`, [2], { args: { a: 2 }, expect: [4, 5] });

add('last-function-of-a-file', code`
  const GAIN = 3;
  function helper(v) {
    return v * GAIN;
  }
  function kernel(a) {
    return helper(a);
  }
`, [1], { args: { a: 2 }, expect: [6] });

add('export-default', code`
  #!/usr/bin/env percell
  export default function (a) {
    return after(a);
  }
  export function after(v) {
    return v + 1;
  }
`, [1], { args: { a: 2 }, expect: [3] });

add('module-exports', code`
  "use strict";
  const kernel = a => twice(a);
  const twice = v => v * 2;
  module.exports = kernel;
`, [1], { args: { a: 2 }, expect: [4] });

// A bundler turns a call of an imported `half` into this form.
add('bundled-import', code`
  function half(v) {
    return v / 2;
  }
  function kernel() {
    return (0, _helpers.half)(5);
  }
`, [1], { expect: [2.5] });

add('called-in-place', function () {
  return (function (v) {
    return v + this.thread.x;
  }).call(this, 1) + (() => 10)();
}, [2]);

add('logical-assignment', function (a) {
  let p = a[this.thread.x], q = p, r;
  p ||= 5;
  q &&= 6;
  r ??= 7;
  return p * 100 + q * 10 + r;
}, [2], { args: { a: [0, 1] } });

add('loose-and-strict-equality', function () {
  const odd = this.thread.x % 2 === 1;
  return (odd == 1) + (odd === 1) * 10 + (odd === true) * 100 + (null == this.thread.x) * 1000;
}, [2]);

add('kernel-default-parameter', function (a, k = 3) {
  return a * k;
}, [1], { args: { a: 2 } });

add('flat-sum-of-many-terms', code`
  function () {
    const x = this.thread.x;
    return ${range(600, i => `(x ^ ${i})`).join('+')};
  }
`, [3]);

const earlyReturn = i => `const v${i} = ${i ? `v${i - 1}` : 0} + x; if (x === ${i}) return v${i};`;
add('many-early-returns', code`
  function () {
    const x = this.thread.x;
    ${range(40, earlyReturn).join(' ')}
    return v3 - v39;
  }
`, [42]);

add('transpiled-default-parameter', function () {
  function f(v) {
    var k = arguments.length > 1 && arguments[1] !== undefined ? arguments[1] : 2;
    return v * k;
  }
  return f(this.thread.x) + f(10, 5);
}, [3]);

// A constant rules out the call of `this.color`, so the result is a number.
add('colour-that-is-never-drawn', function () {
  if (this.constants.draw) this.color(1, 1, 1);
  return 5;
}, [2], { constants: { draw: false } });

// The last digit of the third literal decides which way it rounds.
const zeros = count => '0'.repeat(count);
add('hexadecimal-beyond-128-bits', code`
  function () {
    return 0x3${zeros(40)} / 0x1${zeros(39)} + (0x20000000000001${zeros(30)}1 > 0x2${zeros(44)});
  }
`, [1]);

add('declarations-within-cases', code`
  function () {
    let r = 0;
    switch (this.thread.x) {
      case 0:
        const a = 5;
        r += a;
      case 1:
        let b = 2;
        r += twice();
        function twice() {
          return 2 * b;
        }
    }
    return r;
  }
`, [3]);

// The target `t[i++]` is evaluated before its default value.
add('place-before-its-default', function () {
  const t = [7, 8, 9];
  let i = this.thread.x;
  [t[i++] = i * 10] = [];
  return t;
}, [2]);
