// Times kernels that use objects, their outer scope and array methods. It prints Markdown tables.
//   node objects.js [--mode MODE] [--only tracer|calls|softmax|columns]
// Each time is the best of several, and each result is checked. Build the package with `--release` first, and run
// `npm install` in examples/.
'use strict';
const assert = require('node:assert/strict');
const { parseArgs } = require('node:util');

const { GPU, input } = require('../bindings/node');
const { best, noise, sameNumbers, table } = require('./js/measure');

const { mode = 'simd', only } = parseArgs({ options: { mode: { type: 'string' }, only: { type: 'string' } } }).values;
const gpu = new GPU({ mode });

const KINDS = { matte: 0, metal: 1, lamp: 2 };
const [GAIN, TAPS] = [2, Float32Array.of(1, 2, 3)];
const scaled = (value) => value * GAIN;

/** The share of the numbers that are within `tolerance` of the expected ones. */
const shareNear = (got, expected, tolerance) => expected.filter((it, at) => Math.abs(got[at] - it) <= tolerance).length / expected.length;

/** The examples' `shade`, for a scene whose rows are a centre, a radius, a colour, a kind and a roughness. */
function shaderOfRows({ BOUNCES, SAMPLES, Random, Ray, sky }, { vec3 }) {
  function trace(rows, ray, random) {
    const tint = vec3.fromValues(1, 1, 1);
    for (let bounce = 0; bounce < BOUNCES; bounce++) {
      let hit = -1;
      let nearest = Infinity;
      for (let at = 0; at < rows.length; at++) {
        const distance = ray.distanceTo([rows[at][0], rows[at][1], rows[at][2]], rows[at][3]);
        if (distance < nearest) [hit, nearest] = [at, distance];
      }
      if (hit < 0) return vec3.multiply(tint, tint, sky(ray));

      const row = rows[hit];
      vec3.multiply(tint, tint, [row[4], row[5], row[6]]);
      if (row[7] === KINDS.lamp) return tint;
      ray = ray.bounce(nearest, [row[0], row[1], row[2]], row[7] === KINDS.metal, row[8], random);
    }
    return vec3.create();
  }

  return function (rows) {
    const { x, y } = this.thread;
    const sum = vec3.create();
    for (let sample = 0; sample < SAMPLES; sample++) {
      const random = new Random((y * this.output.x + x) * SAMPLES + sample);
      const ray = Ray.through(x + random.next(), y + random.next(), this.output.x, this.output.y);
      vec3.add(sum, sum, trace(rows, ray, random));
    }
    return vec3.scale(sum, sum, 1 / SAMPLES);
  };
}

/** The time of one of many short calls in µs, and the last one's result. */
async function perCall(call) {
  const CALLS = 200;
  const batch = () => {
    for (let done = 1; done < CALLS; done++) call();
    return call();
  };
  // A captured variable is taken for constant only once looking at it has cost as much as proving that will.
  for (const start = performance.now(); performance.now() - start < 500; ) batch();
  const [time, result] = await best(batch);
  return [(1000 * time) / CALLS, result];
}

/** The time of a single call in ms. */
function once(call) {
  const start = performance.now();
  call();
  return performance.now() - start;
}

const parts = {
  async tracer() {
    const [{ spheres }, tracer] = [await import('../examples/path_tracer/scene.mjs'), await import('../examples/path_tracer/tracer.mjs')];
    const glMatrix = require(require.resolve('gl-matrix', { paths: [`${__dirname}/../examples`] }));
    const [ofObjects, ofRows] = [tracer.shade, shaderOfRows(tracer, glMatrix)].map((source) => gpu.createKernel(source, { output: [384, 256], flat: true }));
    const rows = [];
    for (const count of [5, 480]) {
      const scene = spheres(count);
      const numbers = scene.flatMap(({ centre, radius, material: { colour, kind, roughness = 0 } }) => [...centre, radius, ...colour, KINDS[kind], roughness]);
      const matrix = input(Float32Array.from(numbers), [9, count]);
      const [[asRows, expected], [asObjects, got]] = [await best(() => ofRows(matrix)), await best(() => ofObjects(scene))];
      assert.ok(shareNear(got, expected, 1e-3) > 0.99, 'the pictures differ');
      rows.push([count, asRows, asObjects, asObjects / asRows]);
    }
    table([`Spheres, at 384 by 256 with ${tracer.SAMPLES} samples`, 'Rows, ms', 'Objects, ms', 'Ratio (the target is 1.5)'], ...rows);
  },

  async calls() {
    const values = noise(Float32Array, 16, 1);
    let gain = 1;
    const readsLet = function (a) { return a[this.thread.x] * gain; };
    const cases = {
      Nothing: [function (a) { return a[this.thread.x] * 2; }],
      'Constants: a number, an array and a function': [function (a) { return scaled(a[this.thread.x]) * TAPS[1]; }],
      'A `let` that keeps its value': [readsLet],
      'A `let` that has a new value at each call': [readsLet, () => (gain += 0.25)],
    };
    const rows = [];
    for (const [name, [source, change]] of Object.entries(cases)) {
      const kernel = gpu.createKernel(source, { output: [values.length] });
      const [time, got] = await perCall(() => {
        change?.();
        return kernel(values);
      });
      sameNumbers(got, values.map((_, x) => source.call({ thread: { x } }, values)));
      rows.push([name, time]);
    }
    table(['A kernel of 16 cells captures', 'A call, µs'], ...rows);
  },

  async softmax() {
    const kernel = gpu.createKernel(function (row) {
      const max = Math.max(...row);
      const powers = row.map((it) => Math.exp(it - max));
      return powers[this.thread.x] / powers.reduce((sum, it) => sum + it, 0);
    });
    const exponentials = gpu.createKernel(function (row, max) { return Math.exp(row[this.thread.x] - max); }, { pipeline: true });
    const divide = gpu.createKernel(function (powers, sum) { return powers[this.thread.x] / sum; });
    const inSteps = (row) => {
      const powers = exponentials(row, gpu.reduce(row, 'max'));
      return divide(powers, gpu.reduce(powers, 'sum'));
    };
    const inPlainJavaScript = (row) => {
      const max = Math.max(...row);
      const powers = row.map((it) => Math.exp(it - max));
      const sum = powers.reduce((sum, it) => sum + it, 0);
      return powers.map((it) => it / sum);
    };

    const [row, shorter] = [32_000, 31_999].map((length) => noise(Float32Array, length, 8));
    const expected = inPlainJavaScript(row);
    const rows = [];
    for (const [name, call] of Object.entries({ 'One kernel, with array methods': kernel, 'Two kernels and two `gpu.reduce`s': inSteps, 'Plain JavaScript': inPlainJavaScript })) {
      const first = once(() => call(row));
      const [time, got] = await best(() => call(row));
      assert.equal(shareNear(got, expected, 1e-7), 1, 'the results differ');
      rows.push([name, first, time, once(() => call(shorter))]);
    }
    table(['A softmax of 32,000', 'First call, ms', 'Later calls, ms', 'First of another length, ms'], ...rows);
  },

  async columns() {
    const particles = Array.from(noise(Float32Array, 100_000, 1), (mass, at) => ({ mass, velocity: [at % 7, at % 5] }));
    const energy = gpu.createKernel(function (all) {
      const { mass, velocity: [u, v] } = all[this.thread.x];
      return (mass * (u * u + v * v)) / 2;
    });
    const uploaded = gpu.upload(particles);
    const [[asArray, expected], [asTexture, got]] = [await best(() => energy(particles)), await best(() => energy(uploaded))];
    sameNumbers(got, expected);
    table(['100,000 objects', 'A call, ms'], ['As an array', asArray], ['Uploaded', asTexture]);
  },
};

(async () => {
  for (const name of only ? [only] : Object.keys(parts)) await parts[name]();
})();
