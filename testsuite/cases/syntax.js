'use strict';
const { group } = require('./support/define');

const { add } = group('syntax');

add('shader-keywords-as-names', function (input, output) { const float = 1, vec2 = 2, main = 3, gl_FragColor = 4, texture = 5, sin = 6; return input + output + float + vec2 + main + gl_FragColor + texture + Math.sin(0) * sin; }, [1], { args: { input: 10, output: 20 } });
add('unusual-names', 'function () { const $ = 1, _ = 2, __a = 3, a__b = 4, a_b = 5, größe = 6, π = 7; return $ + _ * 10 + __a * 100 + a__b * 1e3 + a_b * 1e4 + größe * 1e5 + π * 1e6; }', [1]);
add('minified', 'function(t){for(var r=0,n=0,e=this.thread.x;n<4;n++)n%2?r+=t[n]:(r-=e,e++),r>3&&(r*=2);return!0===(r>0)&&(r+=1),r}', [4], { args: { t: [1, 2, 3, 4] } });
add('no-semicolons', 'function (a) {\n  let s = a[0]\n  s\n  ++\n  s\n  return s +\n    this.thread.x\n}', [2], { args: { a: [5] } });
add('comments-and-directive', 'function named(/* first ) */ a, // second {\n b) { "use strict"; /* return 0; */ return a - b; // done\n}', [1], { args: { a: 5, b: 3 } });
add('windows-line-ends', 'function (a) {\r\n\treturn a + this.thread.x;\r\n}', [2], { args: { a: 1 } });
add('transpiled-this-alias', 'function () { var _this = this, _t = _this.thread; return _t.x + (0, Math.abs)(-2); }', [2]);
add('math-destructured', function () { const { sqrt, max } = Math; return max(sqrt(16), this.thread.x); }, [6]);
add('return-before-a-line-end', 'function () {\n  if (this.thread.x) return\n  (5);\n  return 2;\n}', [2], { expect: [2, 0] });
add('method', 'kernel(a) { return a + this.thread.x; }', [2], { args: { a: 1 }, expect: [1, 2] });
add('arrow', 'a => a * 2 + this.thread.x', [2], { args: { a: 2 }, expect: [4, 5] });
add('last-function-of-a-file', 'const GAIN = 3;\nfunction helper(v) { return v * GAIN; }\nfunction kernel(a) { return helper(a); }', [1], { args: { a: 2 }, expect: [6] });
add('export-default', '#!/usr/bin/env percell\nexport default function (a) { return after(a); }\nexport function after(v) { return v + 1; }', [1], { args: { a: 2 }, expect: [3] });
add('module-exports', '"use strict";\nconst kernel = a => twice(a);\nconst twice = v => v * 2;\nmodule.exports = kernel;', [1], { args: { a: 2 }, expect: [4] });
add('bundled-import', 'function half(v) { return v / 2; }\nfunction kernel() { return (0, _helpers.half)(5); }', [1], { expect: [2.5] });
add('called-in-place', function () { return (function (v) { return v + this.thread.x; }).call(this, 1) + (() => 10)(); }, [2]);
add('logical-assignment', function (a) { let p = a[this.thread.x], q = p, r; p ||= 5; q &&= 6; r ??= 7; return p * 100 + q * 10 + r; }, [2], { args: { a: [0, 1] } });
add('loose-and-strict-equality', function () { const odd = this.thread.x % 2 === 1; return (odd == 1) + (odd === 1) * 10 + (odd === true) * 100 + (null == this.thread.x) * 1000; }, [2]);
add('kernel-default-parameter', function (a, k = 3) { return a * k; }, [1], { args: { a: 2 } });
add('flat-sum-of-many-terms', `function () { const x = this.thread.x; return ${Array.from({ length: 600 }, (_, i) => `(x ^ ${i})`).join('+')}; }`, [3]);
add('many-early-returns', `function () { const x = this.thread.x; ${Array.from({ length: 40 }, (_, i) => `const v${i} = ${i ? `v${i - 1}` : 0} + x; if (x === ${i}) return v${i};`).join(' ')} return v3 - v39; }`, [42]);
add('transpiled-default-parameter', function () { function f(v) { var k = arguments.length > 1 && arguments[1] !== undefined ? arguments[1] : 2; return v * k; } return f(this.thread.x) + f(10, 5); }, [3]);
add('export-after-a-comma', 'var z;function a(){return z}function b(){}z=2,module.exports=a;', [1], { expect: [2] });
add('colour-that-is-never-drawn', function () { if (this.constants.draw) this.color(1, 1, 1); return 5; }, [2], { constants: { draw: false } });
