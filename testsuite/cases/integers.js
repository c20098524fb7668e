'use strict';
const { group, typed, range } = require('./support/define');

const { add } = group('integers');

add('difference-of-large-elements', function (t) {
  return t[this.thread.x + 1] - t[this.thread.x];
}, [3], { args: { t: typed('Uint32Array', [4000000000, 4000000001, 3999999990, 4000000003]) } });

add('signed-against-unsigned', function (s, u) {
  const a = s[this.thread.x], b = u[this.thread.y];
  return [+(a < b), +(a === b), Math.min(a, b) % 1000, Math.max(a, b) % 1000];
}, [3, 3], {
  args: {
    s: typed('Int32Array', [-1, 2147483647, 5]),
    u: typed('Uint32Array', [4294967295, 2147483647, 2147483648]),
  },
});

add('signed-test-beside-a-read-out-of-range', function (a, at) {
  const i = at[this.thread.x];
  return [i < 2 ? a[1][i] ?? 9 : 7, i < -1 || i >>> 0 < 3 ? 1 : 0, i >= -1 && i >>> 0 > 1 ? 1 : 0];
}, [6], { args: { a: [[1, 2, 3], [4, 5, 6]], at: typed('Int32Array', [-2, -1, 0, 1, 2, 3]) } });

// An f32 holds the first constant, and not the second.
add('large-offsets-of-rounded-fractions-cancel', function (a) {
  const p = Math.trunc(a[this.thread.x]), q = Math.round(a[0]);
  return [
    (79884608 + p) - 79884608,
    (79884609 + p) - (79884609 + q),
    ((2 ** 30 + 64 * p) - (2 ** 30 + q)) * 0.5,
    (1e9 - p + q) * 3 - 3e9,
  ];
}, [4], { args: { a: [3.25, -1.5, 21.75, 1001.5] } });

add('quotients-round-each-way', function (a, b) {
  const n = a[this.thread.x], d = b[this.thread.y];
  return [Math.floor(n / d) % 4096, Math.ceil(n / d) % 4096, (n / d | 0) % 4096, n % d % 4096];
}, [4, 4], {
  args: {
    a: typed('Int32Array', [-2147483648, -7, 33554433, 2147483647]),
    b: typed('Int32Array', [-1, 2, -3, 16777217]),
  },
});

add('whole-quotients-of-wide-integers', function (a) {
  const t = a[this.thread.x], q = t / 1001;
  return [q + 1, (t - t % 1003) / 1003 * 2, +(q === 1000032) + +(q - 1 === 1424319), (q + 1) % 7];
}, [4], { args: { a: typed('Int32Array', [1000032, 1424320, 1808320, 2145337].map(it => it * 1001)) } });

for (const [name, container] of [['integers', it => typed('Int32Array', it)], ['numbers', it => it]]) {
  const quotients = [1000032, 1424320, 1808320, 2145337];
  add(`whole-quotients-compare-among-${name}`, function (a, b) {
    const q = a[this.thread.x] / 1001, other = b[this.thread.x];
    return [+(q === other), +(q > other), +(q + 1 === other + 1), +(q === Math.round(other + 0.25))];
  }, [4], { args: { a: container(quotients.map(it => it * 1001)), b: container(quotients) } });

  add(`whole-quotient-equals-a-literal-among-${name}`, function (a) {
    return a[this.thread.x] / 1001 === 1000032 ? 1 : 0;
  }, [4], { args: { a: container(quotients.map(it => it * 1001)) } });

  add(`rounded-remainders-of-times-among-${name}`, function (a) {
    const t = a[this.thread.x];
    return [Math.floor(t / 3600000 % 24), Math.floor((t / 86400 + 4) % 7), (t / 3600 + 2) % 24 | 0];
  }, [4], { args: { a: container([86399999, 1741219199, 1700002799, 1741219200]) } });

  add(`rounded-quotients-of-fractions-among-${name}`, function (a) {
    const n = a[this.thread.x];
    return [Math.floor((Math.sqrt(8 * n + 1) - 1) / 2), Math.floor(n * 1.0825 / 10) % 1000];
  }, [4], { args: { a: container([10619135, 10619136, 2000000011, 1234567891]) } });

  add(`triangular-roots-among-${name}`, function (a) {
    const n = a[this.thread.x], below = n * (n + 1) / 2 - 1;
    return Math.floor((Math.sqrt(8 * below + 1) - 1) / 2);
  }, [3], { args: { a: container([90590, 5, 65537]) } });

  add(`whole-quotient-is-rounded-once-among-${name}`, function (a) {
    return Math.fround(a[this.thread.x] * 3000 / 3) | 0;
  }, [3], { args: { a: container([104930, 196259, -110553]) } });

  add(`bitwise-rounding-among-${name}`, function (a) {
    return (a[this.thread.x] * 1.0825 | 0) % 1000;
  }, [3], { args: { a: container([20000001, 1234567891, -987654321]) } });

  add(`rounded-roots-of-powers-among-${name}`, function (a) {
    const power = 2 ** a[this.thread.x];
    return [Math.ceil(Math.log2(power + 1)), Math.floor(Math.sqrt(power - 1))];
  }, [3], { args: { a: container([29, 22, 30]) } });
}

add('rounded-scalar-after-many-others', function (k, id, rate) {
  const multiples = Array.from({ length: 40 }, (_, i) => i * k);
  return multiples[this.thread.x] + Math.floor(id * rate) % 1000;
}, [4], { args: { k: 3, id: 16777216, rate: 5.84 } });

add('argument-past-32-bits', function (m) {
  return (this.thread.x * 4294967291 + 12345678901) % m % 1000;
}, [4], { args: { m: 1099511627791 } });

add('remainder-by-two-to-the-32', function () {
  let s = this.thread.x;
  for (let i = 0; i < 6; i++) s = (s * 1664525 + 1013904223) % 2 ** 32;
  return s % 65521;
}, [4]);

// The hash passes 32 bits, and must not wrap before the remainder.
add('sum-reduced-after-the-loop', function () {
  let h = 7;
  for (let i = 0; i < 8; i++) h = h * 31 + this.thread.x + i;
  return h % 1009;
}, [4]);

add('modular-power', function (m) {
  let r = 1, b = this.thread.x + 2;
  for (let e = 1000003; e > 0; e >>= 1) {
    if (e & 1) r = r * b % m;
    b = b * b % m;
  }
  return r % 10007;
}, [4], { args: { m: 67108859 } });

add('greatest-common-divisor', function (n) {
  let a = n, b = 16777216 * 3 + this.thread.x * 9;
  while (b !== 0) [a, b] = [b, a % b];
  return a;
}, [6], { args: { n: 1999999998 } });

add('hash-seeded-from-a-float-array', function (seeds) {
  let s = seeds[this.thread.x];
  for (let i = 0; i < 4; i++) {
    s ^= s << 13;
    s ^= s >>> 17;
    s ^= s << 5;
  }
  return s >>> 12;
}, [3], { args: { seeds: [1, 12345, 99] } });

add('hash-of-floored-floats', function (p) {
  return ((Math.floor(p[this.thread.x]) * 73856093) ^ (Math.floor(p[0]) * 19349663)) >>> 12;
}, [3], { args: { p: [3.5, -120.25, 999.75] } });

add('collatz-past-24-bits', function () {
  let n = 77671 + this.thread.x, steps = 0;
  while (n !== 1) {
    n = n % 2 === 0 ? n / 2 : 3 * n + 1;
    steps++;
  }
  return steps;
}, [2]);

add('counter-past-24-bits', function () {
  let s = 16777216;
  for (let i = 0; i < 10 + this.thread.x; i++) s += 1;
  return s - 16777216;
}, [2]);

// The 32-bit state stays exact in an array that also holds a fraction.
add('state-and-fraction-in-one-pair', function () {
  function next(s) {
    s = Math.imul(s, 747796405) + 1 | 0;
    return [s, (s >>> 24) / 256];
  }
  const [s, f] = next(this.thread.x + 5);
  return next(s)[1] + f;
}, [4]);

add('table-of-large-literals', function () {
  const k = [0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1];
  return (k[this.thread.x] + k[5 - this.thread.x] | 0) & 0xfffff;
}, [6]);

add('binary-search', function (a) {
  let low = 0, high = a.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (a[middle] < this.thread.x) low = middle + 1;
    else high = middle;
  }
  return low;
}, [20], { args: { a: range(9, i => i * 2 + 0.5) } });

// The index is 1 plus or minus 2^32, which is out of bounds but would wrap to 1.
add('index-that-wraps-to-an-element', function (a, i) {
  return a[i[this.thread.x] * 65536 + 1];
}, [3], { args: { a: [7, 8], i: typed('Int32Array', [0, 65536, -65536]) }, expect: [8, 0, 0] });

// The terms pass 32 bits, and cancel to a small index.
add('index-from-large-terms', function (a, i) {
  return a[i[this.thread.x] * 4096 - i[0] * 4096 - this.thread.x * 4095];
}, [3], { args: { a: [7, 8, 9], i: typed('Int32Array', [2000000001, 2000000002, 2000000003]) } });

// The mask needs only the low bits of `h`, but the test needs all of them.
add('wide-sum-is-tested-then-masked', function (n) {
  let h = 0;
  for (let i = 0; i < 4; i++) h += n + this.thread.x;
  return h > 0 ? h & 255 : 0;
}, [2], { args: { n: 2000000011 } });

// `h` is 2^32 - 1 or -1, so neither a signed nor an unsigned 32-bit integer holds it.
add('either-sign-is-tested-then-masked', function (n) {
  const h = this.thread.x ? n : -1;
  return h ? h & 255 : 0;
}, [2], { args: { n: 4294967295 } });

add('clamp-of-a-wide-product', function (n) {
  const v = Math.min(this.thread.x * n, 255);
  return [(n + v) % 1000, v * 16777619 % 1000];
}, [3], { args: { n: 2000000011 } });

// `least` starts as no integer, yet must tell apart integers that f32 would round together.
add('least-from-infinity', function () {
  let least = Infinity, at = 0;
  for (let i = 0; i < 8; i++) {
    const h = 100000000 + (i ^ this.thread.x);
    if (h < least) {
      least = h;
      at = i;
    }
  }
  return at;
}, [4]);

add('multiple-of-a-floored-float', function (a) {
  return (Math.floor(a[this.thread.x]) * 31 + 7) % 1000;
}, [2], { args: { a: [3000000, 90000.5] } });

add('digits-by-exact-division', function (n) {
  let sum = 0;
  for (let v = n + this.thread.x; v > 0; v = (v - v % 10) / 10) sum += v % 10;
  return sum;
}, [3], { args: { n: 1987654321 } });

// `-none`, `none * -1` and `Math.ceil(-1 / 3)` are -0, which must not turn the sum into an f32.
add('constant-zero-keeps-a-sum-exact', function (n) {
  const none = this.constants.none;
  return [(n + -none + none * -1 + this.thread.x) % 1000, (n * 31 + Math.ceil(-1 / 3)) % 1000];
}, [2], { args: { n: 2000000011 }, constants: { none: 0 } });
