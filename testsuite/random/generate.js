// Prints random trials, one a line. The seeds take turns among the families.
//
//     generate.js FIRST_SEED COUNT [FAMILY...]
'use strict';
const { once } = require('node:events');
const { trial } = require('./trial');

async function main([first, count, ...named]) {
  const families = named.length > 0 ? named : ['language', 'grids', 'floats'];
  for (let seed = Number(first); seed < Number(first) + Number(count); seed++) {
    const hasRoom = process.stdout.write(`${trial(families[seed % families.length], seed).line()}\n`);
    if (!hasRoom) await once(process.stdout, 'drain');
  }
}

main(process.argv.slice(2));
