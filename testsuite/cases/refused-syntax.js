// Bad or ambiguous syntax. Each gives the line of its error, and a word that the message has.
'use strict';
const { group, code } = require('./support/define');

const { refuse } = group('refused');

refuse('syntax-error', code`
  function () {
    return (1 + ;
  }
`, 2, '');

refuse('missing-brace', code`
  function () {
    if (this.thread.x) {
      return 1;
    return 2;
  }
`, 5, '');

refuse('declared-twice', code`
  function () {
    let a;
    var a;
  }
`, 3, 'already');

refuse('assignment-as-an-operand', code`
  function () {
    let n = 7, d = 3;
    if (n % d = 2) return 1;
  }
`, 3, 'assignment');

refuse('assignment-after-not', code`
  function () {
    let r;
    return !r = 1;
  }
`, 3, 'assignment');

refuse('function-without-a-name', code`
  function () {
    function () { return 1; };
    return 2;
  }
`, 2, 'no name');

refuse('keyword-as-a-name', code`
  function () {
    let enum = 1;
    return enum;
  }
`, 2, 'keyword');

refuse('let-as-a-name', code`
  function () {
    let let = 1;
    return 1;
  }
`, 2, '`let`');

refuse('undefined-as-a-name', code`
  function () {
    const [undefined] = [1];
    return undefined;
  }
`, 2, '`undefined`');

refuse('block-like-an-object', code`
  function () {
    const g = () => { v: 1 };
    return g() ? 1 : 2;
  }
`, 2, 'block');

refuse('html-comment', code`
  function () {
    let n = this.thread.x;
    return 1 <!--n
  }
`, 3, '<!--');

// Kernels of one statement.
for (const [name, statement, mentions] of [
  ['const-without-value', 'const c;', 'const'],
  ['increment-of-a-literal', '1++;', 'assigned'],
  ['negated-power', 'return -2 ** 2;', 'order'],
  ['legacy-octal', 'return 010;', 'zero'],
  ['stray-break', 'break;', 'break'],
  ['continue-to-a-block', 'a: { for (;;) continue a; }', 'labelled'],
  ['arrow-as-an-operand', 'return (0 || () => 1)();', 'arrow'],
  ['keyword-as-a-function-name', 'return (function enum() { return 1; })();', 'keyword'],
  ['hole-in-an-object', 'return { , v: 1 }.v;', 'comma'],
  ['label-inside-itself', 'a: for (;;) a: for (;;) break a;', 'already'],
]) {
  refuse(name, `function () {\n  ${statement}\n}`, 2, mentions);
}

// The rest turn on where a line ends without a semicolon. Don't reformat them.

refuse('arrow-as-a-callee', code`
  function () {
    let r = 0;
    const f = v => { r += v }
    (r = 5);
    return r;
  }
`, 3, 'arrow');

refuse('arrow-as-an-array', code`
  function () {
    let r = 0;
    const f = v => { r += v }
    [1, 2].forEach(f);
    return r;
  }
`, 3, 'arrow');

refuse('increment-before-a-bracket', code`
  function () {
    let n = 1, r = 0;
    n++
    [r] = [5];
    return n + r;
  }
`, 3, 'runs into');

refuse('increment-before-a-parenthesis', code`
  function () {
    let n = 1;
    n++
    (() => n *= 3)();
    return n;
  }
`, 3, 'runs into');

refuse('increment-after-a-line-end', code`
  function () {
    let n = 1;
    return (n
    ++);
  }
`, 4, '`++`');

refuse('arrow-after-a-line-end', code`
  function () {
    const f = (v /*
    */ => v);
    return f(1);
  }
`, 3, '`=>`');

refuse('value-below-a-lone-return', code`
  function () {
    if (this.thread.x) return
    (5);
    return 2;
  }
`, 3, 'return');
