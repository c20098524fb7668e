// Cases that put awkward numbers through each operation and each way to load, on grids wide enough for an interior.
'use strict';

const SPECIAL = ['NaN', 'Infinity', '-Infinity', '-0', 0, 0.5, -0.5, 1, -1.5, 2.5, 1e-42, 31, 33, 2 ** 24, 2 ** 31, -(2 ** 31), 2 ** 32, 3e9, -3e9, 3e38];
const WHOLE = [0, 1, -1, 2, 7, -7, 31, 32, 33, 255, 256, 65535, 2 ** 24 + 1, 2 ** 31 - 1, -(2 ** 31), 2 ** 31 + 129, 2 ** 32 - 1, 123456789, -987654321];
const TYPES = ['Int8Array', 'Uint8Array', 'Int16Array', 'Uint16Array', 'Int32Array', 'Uint32Array', 'Float32Array', 'Float64Array'];

const OF_FLOATS = [
  '[Math.min(a, b), Math.max(a, b), Math.min(a, 0), Math.max(a, 0)]',
  '[Math.min(a, -0), Math.max(a, -0), Math.max(a, 1.5), Math.min(a, NaN)]',
  '[Math.floor(a), Math.ceil(a), Math.trunc(a), Math.round(a)]',
  '[a / b, a % b, Math.sqrt(a) - Math.abs(b), -a * b]',
  '[a < b ? a : 0, a <= b ? 0 : b, a === b ? 1 : a, a !== b ? b : 2]',
  '[(a | 0) % 1000, (b >>> 0) % 1000, left[a], right[b * 2]]',
  '[(this.thread.x * 441505.68 - 4194304) | 0, (4194304 - this.thread.x * 0.75) | 0, (this.thread.y * -0.3) | 0, (this.thread.x * 1e6) | 0]',
  '[Math.sin(a), Math.exp(a) + Math.log(b), Math.pow(a, b)]',
];
const OF_INTEGERS = [
  'a << b', 'a >> b', 'a >>> b', 'a << this.output.x', 'Math.imul(a, b)', 'a * b', 'a + b * 4096', '(a / b) | 0', 'a % b', '~a ^ (a & b)',
  'Math.min(a * 1024, b * 512) + Math.max(a * 256, 0)', 'Math.abs(a) - Math.min(a, b)', 'a * 4096 < b * 4096 ? a * 8192 : b', 'Math.fround(a) / 3',
  '[a * 65536, b * 65536, 1][b & 3]', 'Math.clz32(a)',
];
const INDICES = ['3', 'x', '2 * x + 1', '3 * x', '4 * x + y', '199 - x', '300 - 2 * x', 'x - 2', 'x + 290', '(x * x) % 311', 'x * y'];

const array = (type, values) => ({ type, shape: [values.length], values });

function pairs(type, values, expression) {
  const source = `function (left, right) { const a = left[this.thread.x], b = right[this.thread.y]; return ${expression}; }`;
  const args = { left: array(type, values), right: array(type, values) };
  return { name: `${expression} of ${type}`, source, output: [values.length, values.length], args, constants: {} };
}

function loads(type, length) {
  const values = Array.from({ length }, (_, at) => ((at * 40503) % 65521) - 30000 + (type === 'Float64Array' ? 0.1 : 0));
  const source = `function (a) { const { x, y } = this.thread; return ${INDICES.map((it, at) => `a[${it}] * ${at + 1}`).join(' + ')}; }`;
  return { name: `loads of ${length} of ${type}`, source, output: [50, 5], args: { a: array(type, values) }, constants: {} };
}

module.exports = [
  ...OF_FLOATS.map((it) => pairs('Float32Array', SPECIAL, it)),
  ...['Int32Array', 'Uint32Array'].flatMap((type) => OF_INTEGERS.map((it) => pairs(type, WHOLE, it))),
  ...TYPES.flatMap((type) => [1, 310].map((length) => loads(type, length))),
];
