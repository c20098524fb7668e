// A trial is a random kernel and its calls, as a list of cases with plain JavaScript's results.
'use strict';
const { complete, toJson } = require('../cases/support/oracle');
const { Doubles, Floats } = require('./arithmetic');
const { Grids } = require('./grids');
const { Language, Tame } = require('./language');

const FAMILIES = { language: Language, tame: Tame, floats: Floats, doubles: Doubles, grids: Grids };

function indented(lines) {
  let depth = 0;
  return lines.split('\n').map(line => {
    if (line.startsWith('}')) depth--;
    const text = '  '.repeat(depth) + line;
    if (line.endsWith('{')) depth++;
    return text;
  }).join('\n');
}

/** The trial of a seed after some edits: its source, its cases as one line of JSON, and the edits that are left. */
function trial(family, seed, edits) {
  const generator = new FAMILIES[family](seed, edits);
  // The calls come first, so that no edit changes them.
  const calls = generator.calls();
  const body = generator.body();
  const mentioned = new Set(body.match(/(?<![.\w])\w+/g));
  const names = Object.keys(calls[0].args).filter(it => mentioned.has(it));
  const source = indented(`function (${names.join(', ')}) {\n${body}\n}`);
  const made = value => (typeof value === 'function' ? value() : value);
  const toCase = ({ output, args, ...call }) => complete(`${family}/${seed}`, source, output, { ...call, args: Object.fromEntries(names.map(it => [it, made(args[it])])), strays: true });
  return { source, line: () => toJson(calls.map(toCase)).replaceAll('\n', ''), possibleEdits: () => generator.possibleEdits() };
}

module.exports = { trial };
