// Times one workload through Node, from arguments in to result out, by the rule of src/timing.rs.
//   time.js LIBRARY SETTINGS               prints whether the library has the mode that SETTINGS names
//   time.js LIBRARY SETTINGS NAME FILE     prints the best time in ms, and puts the result in FILE
// LIBRARY has GPU.js's interface, or is `plain` for a loop over the cells. SETTINGS is JSON.
'use strict';
const fs = require('fs');
const { rows } = require('./arrays');
const { find } = require('./tables');

const MIN_CALLS = 3, MAX_CALLS = 1000, BUDGET_MS = 400;

/** The loops that someone would write without a library. */
function plainCall({ kernel, output: [width, height = 1, depth = 1], constants, precision, args }) {
  const [a, b, c, d, e] = args().map(arg => (arg.values ? rows(arg) : arg));
  const thread = { x: 0, y: 0, z: 0 }, self = { thread, constants, kernel };
  const components = self.kernel(a, b, c, d, e).length ?? 1, Type = precision === 'double' ? Float64Array : Float32Array;
  return () => {
    const result = new Type(width * height * depth * components);
    let at = 0;
    for (thread.z = 0; thread.z < depth; thread.z++) {
      for (thread.y = 0; thread.y < height; thread.y++) {
        for (thread.x = 0; thread.x < width; thread.x++) {
          const cell = self.kernel(a, b, c, d, e);
          if (components === 1) result[at++] = cell;
          else for (let i = 0; i < components; i++) result[at++] = cell[i];
        }
      }
    }
    return result;
  };
}

function libraryCall({ GPU, input }, { mode, ...settings }, { kernel, output, constants, args }) {
  const flat = arg => (arg.shape.length === 1 ? arg.values : input(arg.values, [...arg.shape].reverse()));
  const passed = args().map(arg => (arg.values instanceof Float64Array ? rows(arg, it => Array.from(it)) : arg.values ? flat(arg) : arg));
  const run = new GPU({ mode }).createKernel(kernel, { output, constants, loopMaxIterations: 10000, ...settings });
  return () => run(...passed);
}

async function time(call) {
  let best = Infinity, result = await call();
  for (let calls = 0, spent = 0; calls < MIN_CALLS || (calls < MAX_CALLS && spent < BUDGET_MS); calls++) {
    const start = performance.now();
    result = await call();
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

async function main([libraryName, json, name, file]) {
  const [library, settings] = [libraryName === 'plain' ? null : require(libraryName), JSON.parse(json)];
  if (!name) return settings.mode !== 'headlessgl' || library.GPU.isHeadlessGLSupported;
  const { best, result } = await time(library ? libraryCall(library, settings, find(name)) : plainCall(find(name)));
  fs.writeFileSync(file, Float32Array.from(flatten(result)));
  return best;
}

// GPU.js's worker threads would keep the process alive.
main(process.argv.slice(2)).then(
  answer => process.stdout.write(`\n${answer}\n`, () => process.exit(0)),
  error => process.stderr.write(`${error.message}\n`, () => process.exit(1)),
);
