// Times one workload on GPU.js, from arguments in to result out, by the rule of src/timing.rs.
//   peer.js MODE                           prints whether GPU.js has that mode here
//   peer.js MODE sync|async NAME FILE      prints the best time in ms, and puts the result in FILE
'use strict';
const fs = require('fs');
const { GPU, input } = require('gpu.js');
const { rows } = require('./arrays');
const { find } = require('./tables');

const MIN_CALLS = 3, MAX_CALLS = 1000, BUDGET_MS = 400;

async function time(mode, asyncMode, { kernel, output, constants, args }) {
  const flat = arg => (arg.shape.length === 1 ? arg.values : input(arg.values, [...arg.shape].reverse()));
  const passed = args().map(arg => (arg.values instanceof Float64Array ? rows(arg, it => Array.from(it)) : arg.values ? flat(arg) : arg));
  const run = new GPU({ mode }).createKernel(kernel, { output, constants, loopMaxIterations: 10000, asyncMode });
  let best = Infinity, result = await run(...passed);
  for (let calls = 0, spent = 0; calls < MIN_CALLS || (calls < MAX_CALLS && spent < BUDGET_MS); calls++) {
    const start = performance.now();
    result = await run(...passed);
    const ms = performance.now() - start;
    best = Math.min(best, ms);
    spent += ms;
  }
  return { best, result };
}

function flatten(value, into = []) {
  if (typeof value === 'object') for (const part of value) flatten(part, into);
  else into.push(value);
  return into;
}

async function main([mode, style, name, file]) {
  if (!name) return mode !== 'headlessgl' || GPU.isHeadlessGLSupported;
  const { best, result } = await time(mode, style === 'async', find(name));
  fs.writeFileSync(file, Float32Array.from(flatten(result)));
  return best;
}

// GPU.js's worker threads would keep the process alive.
main(process.argv.slice(2)).then(
  answer => process.stdout.write(`\n${answer}\n`, () => process.exit(0)),
  error => process.stderr.write(`${error.message}\n`, () => process.exit(1)),
);
