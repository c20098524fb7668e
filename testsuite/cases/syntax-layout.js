// Each of these tests its own spacing, line breaks or semicolons. Don't reformat them.
'use strict';
const { group, code } = require('./support/define');

const { add } = group('syntax');

add('minified', code`
  function(t){for(var r=0,n=0,e=this.thread.x;n<4;n++)n%2?r+=t[n]:(r-=e,e++),r>3&&(r*=2);return!0===(r>0)&&(r+=1),r}
`, [4], { args: { t: [1, 2, 3, 4] } });

// The `++` belongs to the `s` below it.
add('no-semicolons', code`
  function (a) {
    let s = a[0]
    s
    ++
    s
    return s +
      this.thread.x
  }
`, [2], { args: { a: [5] } });

add('comments-and-directive', code`
  function named(/* first ) */ a, // second {
      b) {
    "use strict";
    /* return 0; */ return a - b; // done
  }
`, [1], { args: { a: 5, b: 3 } });

add('windows-line-ends', [
  'function (a) {\r\n',
  '\treturn a + this.thread.x;\r\n',
  '}',
].join(''), [2], { args: { a: 1 } });

// Both early returns are empty, which gives 0.
add('return-before-a-line-end', code`
  function () {
    let r = 2
    if (this.thread.x === 1) { return
    (5) }
    if (this.thread.x) return
    r++
    return r
  }
`, [3], { expect: [3, 0, 0] });

add('export-after-a-comma', code`
  var z;function a(){return z}function b(){}z=2,module.exports=a;
`, [1], { expect: [2] });

// A line that starts with `in` or `instanceof` continues the one before. These names do not.
add('line-that-starts-like-in', code`
  function () {
    let in1 = 1, in_ = 2, in$ = 3, iné = 4, instanceof_x = 5, jn1 = 6
    in1 += this.thread.x
    in_ *= in1
    in$ += in_
    iné += in$
    instanceof_x += iné
    return instanceof_x * 10 + jn1
  }
`, [3]);

add('indented-with-wide-spaces', code`
  function () {
   let s = 1\u00a0
  \u00a0\u00a0+ this.thread.x
  \u3000- 5
  \ufeff* 2
   return s
  }
`, [3]);

add('lines-that-end-without-a-line-feed', [
  'function () {\r',
  ' let s = 1 // one\r',
  ' + this.thread.x\r',
  ' s *= 2\u2028\u2029',
  ' - 7\u2029',
  ' return s\r',
  '}',
].join(''), [3]);

// None of these opens an HTML-like comment.
add('less-than-not-decrement', code`
  function () {
    let n = this.thread.x; /* <!-- */
    return (0 < !--n) + (1 <<!--n);
  }
`, [4]);

// All of these braces are blocks, though they could be read as objects.
add('empty-and-short-blocks', code`
  function () {
    let r = 1;
    const f = () => {}, g = () => { r };
    {} { r } { r, r } if (r) {}
    [r] = [2];
    return [f() === undefined, g() === undefined, r];
  }
`, [1]);

// A function declaration is neither called nor indexed by the line below it.
add('declaration-before-a-bracket', code`
  function () {
    let r = 1;
    function f() { r = 3; }
    (r = 2);
    function g() {}
    [r] = [r * 5];
    return r;
  }
`, [1]);
