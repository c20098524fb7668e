'use strict';
const { group, code } = require('./support/define');

const { add } = group('functions');

add('helper-used-with-integer-and-fraction', function () {
  function half(v) {
    return v / 2;
  }
  return half(this.thread.x) + half(0.5);
}, [4]);

add('helper-declared-after-use', function () {
  return twice(twice(this.thread.x));
  function twice(v) {
    return 2 * v;
  }
}, [4]);

add('helper-returns-early-from-loop', function () {
  function root(n) {
    for (let i = 0; i < 9; i++) if (i * i >= n) return i;
    return -1;
  }
  return root(this.thread.x) * 10 + root(70 - this.thread.x);
}, [10]);

add('helper-changes-own-copy', function () {
  function bump(v) {
    v += 5;
    return v;
  }
  const x = this.thread.x;
  return bump(x) * 100 + x;
}, [3]);

add('helper-takes-array', function (m) {
  function at(t, y, x) {
    return t[y][x];
  }
  return at(m, this.thread.x, 1);
}, [2], { args: { m: [[1, 2], [3, 4]] } });

add('helper-takes-row', function (m) {
  function sum(row) {
    let s = 0;
    for (let i = 0; i < row.length; i++) s += row[i];
    return s;
  }
  return sum(m[this.thread.x]);
}, [2], { args: { m: [[1, 2, 3], [4, 5, 6]] } });

add('helper-changes-caller-array', function () {
  function fill(v, k) {
    v[1] = k;
  }
  const p = [1, 2];
  fill(p, this.thread.x);
  return p[0] + p[1];
}, [3]);

add('arrow-captures-variables', function (k) {
  let total = 0;
  const push = v => {
    total += v * k + this.thread.x;
  };
  push(1);
  push(2);
  return total;
}, [3], { args: { k: 3 } });

add('default-parameter', function () {
  function scale(v, k = 10) {
    return v * k;
  }
  return scale(this.thread.x) + scale(1, 2);
}, [3]);

add('function-as-argument', function () {
  function apply(f, v) {
    return f(f(v));
  }
  return apply(v => v * 2 + 1, this.thread.x);
}, [3]);

add('uncalled-helpers-mention-unknown-names', code`
  function () {
    function idle() {
      return other() + gain;
    }
    function other() {
      return idle();
    }
    function used() {
      return last();
    }
    function last() {
      return 3;
    }
    return used();
  }
`, [1]);
