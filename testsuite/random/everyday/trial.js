// Runs an everyday kernel in plain JavaScript and through the Node package, and says how the two differ.
'use strict';
const { isDeepStrictEqual } = require('node:util');
const { compileFunction } = require('node:vm');
const { shrink } = require('../shrink');
const { unmarked } = require('../tracing');
const { SEED_STRIDE, indented } = require('../trial');
const { Program } = require('./program');

const CELLS = 5;
/** How many marked values a program may compute. It ends a loop that pushes to its own array. */
const MAX_CHECKS = 40000;
const MAX_LENGTH = 128;

/** The documented refusals whose kind isn't `Limit`. */
const LIMITS = [/has grown this array past the limit/, /was made in an earlier iteration/, /builds ever larger arrays/];

class Discarded extends Error {}

/** A result in plain arrays and objects, without the sign of a zero. */
function plain(value) {
  if (typeof value !== 'object') return value === 0 ? 0 : value;
  return 'length' in value ? Array.from(value, plain) : Object.fromEntries(Object.entries(value).map(([key, it]) => [key, plain(it)]));
}

/** The cells of each call of a program. `start` is given its kernel, and gives a function that calls it. */
function results({ kernel, args, constants = () => ({}), change }, start) {
  const call = start(kernel);
  const cells = () => plain(call(args(), constants()));
  const first = cells();
  change?.();
  return change ? [first, cells()] : [first];
}

/** What JavaScript gives, or nothing if it throws, or meets a value that is missing or that f32 might round. */
function expectationOf(marked) {
  let checks = 0;
  const exact = value => {
    const isFine = typeof value === 'object' ? value.length <= MAX_LENGTH : typeof value === 'number' && Number.isInteger(value * 8) && Math.abs(value) < 2 ** 19;
    if (!isFine || ++checks > MAX_CHECKS) throw new Discarded();
    if (typeof value === 'object') for (const it of value) if (typeof it !== 'object') exact(it);
    return value;
  };
  const inJavaScript = kernel => (args, constants) => Array.from({ length: CELLS }, (_, x) => kernel.apply({ thread: { x }, constants }, args));
  try {
    return results(compileFunction(`'use strict';${marked.replaceAll('‹', 'exact(').replaceAll('›', ')')}`, ['exact'])(exact), inJavaScript);
  } catch {
    return undefined;
  }
}

function draft(seed, edits) {
  const program = new Program(seed, edits);
  const marked = indented(program.text());
  return { seed, source: unmarked(marked), expected: () => expectationOf(marked), possibleEdits: () => program.possibleEdits() };
}

/** The trial of a seed, or of a stand-in if its kernel is discarded. */
function trial(seed) {
  for (let next = seed; ; next += SEED_STRIDE) {
    const drafted = draft(next);
    if (drafted.expected()) return drafted;
  }
}

/** Nothing if a `GPU` agrees with JavaScript. Otherwise the `cause`, which like faults share, a `report`, and whether it `isLimit`. */
function faultOf(gpu, { source, expected }) {
  const wanted = expected();
  if (!wanted) return undefined;
  let kernel;
  const onDevice = fn => {
    kernel = gpu.createKernel(fn, { output: [CELLS] });
    return (args, constants) => kernel.setConstants(constants)(...args);
  };
  try {
    const got = results(compileFunction(`'use strict';${source}`)(), onDevice);
    return isDeepStrictEqual(got, wanted) ? undefined : { cause: 'a wrong result', report: `gives       ${JSON.stringify(got)}\nshould give ${JSON.stringify(wanted)}` };
  } catch (error) {
    const cause = `${error.kind ?? error.name}: ${error.message.split('\n')[0].replace(/\d+/g, 'N')}`;
    return { cause, report: `${error.message}\nshould give ${JSON.stringify(wanted)}`, isLimit: error.kind === 'Limit' || LIMITS.some(it => it.test(cause)) };
  } finally {
    kernel?.destroy();
  }
}

/** The smallest program that fails as a trial does, and how it fails. */
async function shrunk(gpu, { seed }, { cause }) {
  const smallest = await shrink(edits => draft(seed, edits), candidate => faultOf(gpu, candidate)?.cause === cause);
  return `${smallest.source}\n${faultOf(gpu, smallest).report}`;
}

module.exports = { trial, faultOf, shrunk };
