// Shrinks a trial that fails. It prints ever smaller ones, and after each reads `fails` or `passes`.
//
//     shrink.js FAMILY SEED
'use strict';
const { createInterface } = require('node:readline');
const { trial } = require('./trial');

/** Nothing if JavaScript rejects the kernel, as it does a statement that was lifted out of its scope, or if tracing does. */
function lineOf(candidate) {
  try {
    return candidate.line();
  } catch {
    return undefined;
  }
}

async function main(family, seed) {
  const answers = createInterface({ input: process.stdin });
  const nextAnswer = answers[Symbol.asyncIterator]();
  const fails = async line => {
    console.log(line);
    return (await nextAnswer.next()).value === 'fails';
  };

  let edits = new Map();
  let best = trial(family, seed, edits);
  for (let before; best !== before;) {
    before = best;
    const tried = new Set();
    for (let edit; (edit = best.possibleEdits().find(it => !tried.has(`${it}`)));) {
      tried.add(`${edit}`);
      const more = new Map([...edits, edit]);
      const candidate = trial(family, seed, more);
      const line = candidate.source.length < best.source.length && lineOf(candidate);
      if (line && (await fails(line))) [best, edits] = [candidate, more];
    }
  }
  answers.close();
}

main(process.argv[2], Number(process.argv[3]));
