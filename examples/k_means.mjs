// k-means: each point takes its nearest centre, and a scatter and a histogram give each cluster's mean.
// The whole loop is one call, and only the centres come back.

import { check, GPU, input, mode, randomNumbers, size } from './common/program.mjs';

const [count, K, ROUNDS] = [size ?? 200_000, 6, 10];
const random = randomNumbers(2);
const blob = (at) => [Math.cos, Math.sin].map((axis) => 10 * axis(at % K) + 4 * (random() - random()));
const points = Float32Array.from(Array.from({ length: count }, (_, at) => blob(at)).flat());
const start = points.slice(0, 2 * K);

const gpu = new GPU({ mode });

const nearest = gpu.createKernel(function (points, centres) {
  const [x, y] = points[this.thread.x];
  let [best, least] = [0, Infinity];
  for (let k = 0; k < centres.length; k++) {
    const distance = (x - centres[k][0]) ** 2 + (y - centres[k][1]) ** 2;
    if (distance < least) [best, least] = [k, distance];
  }
  return best;
}, { output: [count] });

// A cluster that has lost all its points stays where it is.
const means = gpu.createKernel(function (sums, counts, centres) {
  const k = this.thread.x;
  return counts[k] === 0 ? [centres[k][0], centres[k][1]] : [sums[k][0] / counts[k], sums[k][1] / counts[k]];
}, { output: [K], flat: true });

const cluster = gpu.createPipeline((points, start) => gpu.repeat(ROUNDS, start, (centres) => {
  const labels = nearest(points, centres);
  return means(gpu.scatter(labels, points, K, 'sum'), gpu.histogram(labels, K), centres);
}));

function inPlainJavaScript() {
  let centres = Array.from(start);
  for (let round = 0; round < ROUNDS; round++) {
    const [sums, counts] = [new Array(2 * K).fill(0), new Array(K).fill(0)];
    for (let at = 0; at < count; at++) {
      const distances = counts.map((_, k) => Math.hypot(points[2 * at] - centres[2 * k], points[2 * at + 1] - centres[2 * k + 1]));
      const k = distances.indexOf(Math.min(...distances));
      [sums[2 * k], sums[2 * k + 1], counts[k]] = [sums[2 * k] + points[2 * at], sums[2 * k + 1] + points[2 * at + 1], counts[k] + 1];
    }
    centres = centres.map((it, at) => (counts[at >> 1] === 0 ? it : sums[at] / counts[at >> 1]));
  }
  return centres;
}

check('k-means', await cluster(input(points, [2, count]), input(start, [2, K])), inPlainJavaScript(), 1e-3);
