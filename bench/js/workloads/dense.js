// Each cell has a long loop, and all loops are equally long.
'use strict';
const { noise } = require('../arrays');

module.exports = {
  matmul: {
    output: [512, 512],
    constants: { n: 512 },
    args: () => [noise(1, 0, 1, 512, 512), noise(2, 0, 1, 512, 512)],
    kernel: function (a, b) {
      let sum = 0;
      for (let i = 0; i < this.constants.n; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
      return sum;
    },
  },
  denseLayer: {
    output: [2048],
    constants: { n: 2048 },
    args: () => [noise(1, -0.1, 0.1, 2048, 2048), noise(2, 0, 1, 2048), noise(3, -1, 1, 2048)],
    kernel: function (weights, inputs, biases) {
      let sum = biases[this.thread.x];
      for (let i = 0; i < this.constants.n; i++) sum += weights[this.thread.x][i] * inputs[i];
      return 1 / (1 + Math.exp(-sum));
    },
  },
  nbody: {
    output: [4096],
    constants: { n: 4096 },
    args: () => [noise(1, -1, 1, 4096), noise(2, -1, 1, 4096), noise(3, -1, 1, 4096), noise(4, 0, 1, 4096)],
    kernel: function (px, py, pz, mass) {
      const me = this.thread.x;
      let ax = 0, ay = 0, az = 0;
      for (let j = 0; j < this.constants.n; j++) {
        const dx = px[j] - px[me], dy = py[j] - py[me], dz = pz[j] - pz[me];
        const r2 = dx * dx + dy * dy + dz * dz + 0.01;
        const pull = mass[j] / (r2 * Math.sqrt(r2));
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
      }
      return [ax, ay, az];
    },
  },
  nearestCentre: {
    output: [200000],
    chaotic: true,
    args: () => [noise(1, 0, 1, 200000, 4), noise(2, 0, 1, 40, 4), 40],
    kernel: function (points, centres, count) {
      let best = 0, least = 1e9;
      for (let c = 0; c < count; c++) {
        let distance = 0;
        for (let d = 0; d < 4; d++) {
          const gap = points[this.thread.x][d] - centres[c][d];
          distance += gap * gap;
        }
        if (distance < least) {
          least = distance;
          best = c;
        }
      }
      return best;
    },
  },
  distances: {
    output: [700, 600],
    args: () => [noise(1, -1, 1, 600, 50), noise(2, -1, 1, 700, 50), 50],
    kernel: function (queries, points, dimensions) {
      let sum = 0;
      for (let k = 0; k < dimensions; k++) {
        const gap = queries[this.thread.y][k] - points[this.thread.x][k];
        sum += gap * gap;
      }
      return Math.sqrt(sum);
    },
  },
  spectrum: {
    output: [256],
    constants: { n: 8192 },
    args: () => [noise(1, -1, 1, 8192)],
    kernel: function (signal) {
      let re = 0, im = 0;
      for (let t = 0; t < this.constants.n; t++) {
        const angle = (2 * Math.PI * ((this.thread.x * t) % this.constants.n)) / this.constants.n;
        re += signal[t] * Math.cos(angle);
        im -= signal[t] * Math.sin(angle);
      }
      return Math.sqrt(re * re + im * im);
    },
  },
};
