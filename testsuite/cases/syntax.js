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
