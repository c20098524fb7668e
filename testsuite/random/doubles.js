// Prints what plain JavaScript gives for each operator and `Math` function on pairs of doubles.
'use strict';
const { toJson } = require('../cases/support/oracle');

const MAGNITUDES = [
  0, 5e-324, 3e-310, 2 ** -1022, 1e-200, 1e-40, 0.1, 0.49999999999999994, 0.5, 1, 1.5, 2, 2.5, 3, Math.PI, 10,
  255.5, 709.9, 2 ** 24 + 1, 2 ** 31, 2 ** 32 + 0.5, 2 ** 52 - 0.5, 2 ** 53, 1e22, 1e39, 1e200, Number.MAX_VALUE, Infinity,
];
const EDGES = [NaN, ...MAGNITUDES, ...MAGNITUDES.map(it => -it)];
const RANDOM_PAIRS = 20000;

let state = 1;
const unit = () => (state = (state * 48271) % 2147483647) / 2147483647;
/** Mostly of everyday sizes, and one in four of any size. */
const any = () => (unit() * 2 - 1) * 2 ** Math.floor(unit() < 0.75 ? unit() * 10 - 3 : unit() * 2000 - 1000);

const pairs = [...EDGES.flatMap(a => EDGES.map(b => [a, b])), ...Array.from({ length: RANDOM_PAIRS }, () => [any(), any()])];

const exact = [
  ...['+', '-', '*', '/', '%', '&', '|', '^', '<<', '>>', '>>>', '<', '<=', '===', '!==', '&&', '||'].map(op => `a ${op} b`),
  ...['abs', 'ceil', 'clz32', 'floor', 'fround', 'round', 'sign', 'sqrt', 'trunc'].map(name => `Math.${name}(a)`),
  ...['min', 'max', 'imul'].map(name => `Math.${name}(a, b)`),
  '-a', '~a', '!a', 'a * 0.5', 'a / 4', 'a * a * a', 'a ** 2', 'a % 8', 'a * b + a', 'Math.floor(a / b)', 'a / b | 0',
  '-(a | 0)', '(a | 0) * (b | 0)', '(a | 0) % (b | 0)', 'Math.ceil((a | 0) / (b | 0))', '(a >>> 0) % (b >>> 0)',
  'Math.floor((a >>> 0) / (b >>> 0))', '(a & 7) * -1', 'Number.isInteger(a)', 'Number.isSafeInteger(a)', 'isFinite(a)',
  ...['Float32', 'Float64', 'Int8', 'Uint32', 'Uint8Clamped'].map(kind => `new ${kind}Array([a, b, 0, 0, 0])[a < b ? 0 : 1]`),
];
const approximate = [
  ...['acos', 'acosh', 'asin', 'asinh', 'atan', 'atanh', 'cbrt', 'cos', 'cosh', 'exp', 'expm1', 'log', 'log10', 'log1p', 'log2', 'sin', 'sinh', 'tan', 'tanh']
    .map(name => `Math.${name}(a)`),
  'Math.atan2(a, b)', 'Math.hypot(a, b)', 'Math.hypot(a, b, 3)', 'Math.pow(a, b)', 'Math.pow(Math.abs(a), b)',
];

const sweep = expression => {
  const f = new Function('a', 'b', `return ${expression}`);
  return { double: true, expression, expect: pairs.map(([a, b]) => Number(f(a, b))) };
};
const chosen = { exact, approximate }[process.argv[2]];
process.stdout.write(toJson([{ double: true, pairs: pairs.flat() }, ...chosen.map(sweep)]));
