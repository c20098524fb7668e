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

/** The smallest trial that still `fails`. `make` gives the trial after some edits. */
async function shrink(make, fails) {
  let edits = new Map();
  let best = make(edits);
  for (let before; best !== before;) {
    before = best;
    const tried = new Set();
    for (let edit; (edit = best.possibleEdits().find(it => !tried.has(`${it}`)));) {
      tried.add(`${edit}`);
      const more = new Map([...edits, edit]);
      const candidate = make(more);
      if (candidate.source.length < best.source.length && (await fails(candidate))) [best, edits] = [candidate, more];
    }
  }
  return best;
}

async function main(family, seed) {
  const answers = createInterface({ input: process.stdin });
  const nextAnswer = answers[Symbol.asyncIterator]();
  await shrink(edits => trial(family, seed, edits), async candidate => {
    const line = lineOf(candidate);
    if (!line) return false;
    console.log(line);
    return (await nextAnswer.next()).value === 'fails';
  });
  answers.close();
}

if (require.main === module) main(process.argv[2], Number(process.argv[3]));

module.exports = { shrink };
