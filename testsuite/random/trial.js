// A trial is a random kernel and its calls, as a list of cases with plain JavaScript's results.
'use strict';
const { complete, evaluate, toJson } = require('../cases/support/oracle');
const { Doubles, Floats } = require('./arithmetic');
const { Grids } = require('./grids');
const { JavaScript } = require('./javascript');
const { Language, Tame } = require('./language');
const { isPromised, unmarked } = require('./tracing');

const FAMILIES = { language: Language, tame: Tame, floats: Floats, doubles: Doubles, grids: Grids, javascript: JavaScript };
/** Far enough that the stand-in for a discarded kernel is no other seed's kernel in the same batch. */
const SEED_STRIDE = 100000007;

function indented(lines) {
  let depth = 0;
  return lines.split('\n').map(line => {
    if (line.startsWith('}')) depth--;
    const text = '  '.repeat(depth) + line;
    if (line.endsWith('{')) depth++;
    return text;
  }).join('\n');
}

/** A kernel's source, with any marks for tracing, and its calls with only the arguments and constants that it names. */
function draft(generator) {
  // The calls come first, so that no edit changes them.
  const calls = generator.calls();
  const body = generator.body();
  const mentioned = new Set(body.match(/(?<!\w|[^.]\.)\w+/g));
  const names = Object.keys(calls[0].args).filter(it => mentioned.has(it));
  const made = value => (typeof value === 'function' ? value() : value);
  const trimmed = ({ args, constants, ...call }) => ({
    ...call,
    args: Object.fromEntries(names.map(it => [it, made(args[it])])),
    constants: Object.fromEntries(Object.entries(constants).filter(([name]) => body.includes(`constants.${name}`))),
  });
  return { marked: indented(`function (${names.join(', ')}) {\n${body}\n}`), calls: () => calls.map(trimmed) };
}

const isExact = ({ marked, calls }) => calls().every(call => isPromised(marked, call));

/** The seed itself, or a stand-in if tracing discards its kernel. */
function keptSeed(Family, seed) {
  for (let attempt = 0; ; attempt++) {
    const next = seed + attempt * SEED_STRIDE;
    const generator = new Family(next);
    if (!generator.isTraced || isExact(draft(generator))) return next;
  }
}

/** The trial of a seed after some edits: its source, its cases as one line of JSON, and the edits that are left. */
function trial(family, seed, edits) {
  const generator = new FAMILIES[family](keptSeed(FAMILIES[family], seed), edits);
  const drafted = draft(generator);
  const source = unmarked(drafted.marked);
  const oracle = call => (generator.isTraced ? { expect: evaluate({ ...call, source, double: true }), signedZeros: true } : { strays: true });
  const line = () => {
    if (generator.isTraced && !isExact(drafted)) throw new RangeError('after these edits the result is not promised exact');
    return toJson(drafted.calls().map(call => complete(`${family}/${seed}`, source, call.output, { ...call, ...oracle(call) }))).replaceAll('\n', '');
  };
  return { source, line, possibleEdits: () => generator.possibleEdits() };
}

module.exports = { SEED_STRIDE, indented, trial };
