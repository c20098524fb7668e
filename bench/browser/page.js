// Times one workload on the page's global `GPU`, from arguments in to result out, by the rule of src/timing.rs.
'use strict';
const { rows } = require('../js/arrays');
const { find } = require('../js/tables');

const MIN_CALLS = 3, MAX_CALLS = 1000, BUDGET_MS = 400;
/** As in src/workload.rs. A sample is small, so it allows a larger share of chaotic cells. */
const TOLERANCE = 2e-3, CHAOTIC_SHARE = 0.02, SAMPLES = 500;

/** Whether some cells, spread over the grid, are plain JavaScript's. */
function agrees(result, { kernel, output, constants, chaotic }, args) {
  const [width, height = 1, depth = 1] = output;
  const plain = args.map(arg => (arg.values ? rows(arg) : arg));
  let wrong = 0;
  for (let sample = 0; sample < SAMPLES; sample++) {
    const at = Math.floor(((sample * 0.618033988749895) % 1) * width * height * depth);
    const thread = { x: at % width, y: Math.floor(at / width) % height, z: Math.floor(at / width / height) };
    const cell = [thread.z, thread.y, thread.x].slice(-output.length).reduce((row, index) => row[index], result);
    const found = typeof cell === 'object' ? cell : [cell];
    const isClose = (want, i) => Math.abs(found[i] - want) <= TOLERANCE * Math.max(1, Math.abs(want));
    if (![kernel.apply({ thread, constants }, plain)].flat().every(isClose)) wrong++;
  }
  return wrong <= (chaotic ? CHAOTIC_SHARE * SAMPLES : 0);
}

globalThis.timeWorkload = async ({ name, mode }) => {
  const workload = find(name), { kernel, output, constants } = workload, args = workload.args();
  const flat = arg => (arg.shape.length === 1 ? arg.values : GPU.input(arg.values, [...arg.shape].reverse()));
  const passed = args.map(arg => (arg.values instanceof Float64Array ? rows(arg, it => Array.from(it)) : arg.values ? flat(arg) : arg));
  const run = new GPU({ mode }).createKernel(kernel, { output, constants, loopMaxIterations: 10000 });
  let best = Infinity, result = await run(...passed);
  for (let calls = 0, spent = 0; calls < MIN_CALLS || (calls < MAX_CALLS && spent < BUDGET_MS); calls++) {
    const start = performance.now();
    result = await run(...passed);
    const ms = performance.now() - start;
    best = Math.min(best, ms);
    spent += ms;
  }
  return { ms: best, isRight: agrees(result, workload, args) };
};
