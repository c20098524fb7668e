// Kernels that leave most lanes of a vector idle, or fill them with gathers, if they are run as they are written.
'use strict';
const { noise, bytes, integers } = require('../arrays');

const LONG = 1 << 20;

/** A sparse matrix in compressed rows, whose lengths are a function of numbers from 0 to 1, and a vector. */
function sparse(rows, lengthOf) {
  const starts = new Int32Array(rows + 1);
  noise(1, 0, 1, rows).values.forEach((it, row) => (starts[row + 1] = starts[row] + Math.floor(lengthOf(it))));
  return [{ values: starts, shape: [rows + 1] }, integers(2, 0, rows, starts[rows]), noise(3, 0, 1, starts[rows]), noise(4, 0, 1, rows)];
}

function sparseRow(starts, columns, values, vector) {
  let sum = 0;
  for (let k = starts[this.thread.x]; k < starts[this.thread.x + 1]; k++) {
    const column = columns[k];
    sum += values[k] * vector[column];
  }
  return sum;
}

const fewCells = {
  threeDots: {
    output: [3],
    constants: { n: 400000 },
    args: () => [noise(1, 0, 1, 3, 400000), noise(2, 0, 1, 400000)],
    kernel: function (a, b) {
      let sum = 0;
      for (let i = 0; i < this.constants.n; i++) sum += a[this.thread.x][i] * b[i];
      return sum;
    },
  },
  dot: {
    output: [1],
    constants: { n: LONG },
    args: () => [noise(1, 0, 1, LONG), noise(2, 0, 1, LONG)],
    kernel: function (a, b) {
      let sum = 0;
      for (let i = 0; i < this.constants.n; i++) sum += a[i] * b[i];
      return sum;
    },
  },
  countAbove: {
    output: [1],
    constants: { n: LONG },
    args: () => [noise(1, 0, 1, LONG), 0.75],
    kernel: function (a, limit) {
      let count = 0;
      for (let i = 0; i < this.constants.n; i++) {
        if (a[i] > limit) count++;
      }
      return count;
    },
  },
  argmax: {
    output: [1],
    constants: { n: LONG },
    args: () => [noise(1, 0, 1, LONG)],
    kernel: function (a) {
      let best = -1, at = 0;
      for (let i = 0; i < this.constants.n; i++) {
        if (a[i] > best) {
          best = a[i];
          at = i;
        }
      }
      return at;
    },
  },
  channelPeaks: {
    output: [2],
    constants: { n: LONG / 2 },
    args: () => [noise(1, -1, 1, LONG)],
    kernel: function (samples) {
      let peak = 0;
      for (let i = 0; i < this.constants.n; i++) peak = Math.max(peak, Math.abs(samples[2 * i + this.thread.x]));
      return peak;
    },
  },
  binByBin: {
    output: [16],
    constants: { n: LONG / 4 },
    args: () => [bytes(1, LONG / 4)],
    kernel: function (pixels) {
      let count = 0;
      for (let i = 0; i < this.constants.n; i++) {
        if (Math.floor(pixels[i] / 16) === this.thread.x) count++;
      }
      return count;
    },
  },
  smoothing: {
    output: [4],
    constants: { n: LONG / 4 },
    args: () => [noise(1, 0, 1, 4, LONG / 4)],
    kernel: function (signals) {
      let level = 0;
      for (let i = 0; i < this.constants.n; i++) level = 0.99 * level + 0.01 * signals[this.thread.x][i];
      return level;
    },
  },
  checksum: {
    output: [1],
    constants: { n: LONG / 2 },
    args: () => [bytes(1, LONG / 2)],
    kernel: function (data) {
      let hash = 0;
      for (let i = 0; i < this.constants.n; i++) hash = (hash * 31 + data[i]) % 65521;
      return hash;
    },
  },
};

const unevenLoops = {
  collatz: {
    output: [50000],
    args: () => [],
    kernel: function () {
      let n = this.thread.x + 1, steps = 0;
      while (n !== 1) {
        n = n % 2 === 0 ? n / 2 : 3 * n + 1;
        steps++;
      }
      return steps;
    },
  },
  gcd: {
    output: [512, 512],
    args: () => [],
    kernel: function () {
      let a = this.thread.x * 37 + 1, b = this.thread.y * 91 + 1;
      while (b !== 0) {
        const rest = a % b;
        a = b;
        b = rest;
      }
      return a;
    },
  },
  firstMatch: {
    output: [100000],
    args: () => [noise(1, 0, 1, 2000), noise(2, 0, 1, 100000)],
    kernel: function (haystack, limits) {
      for (let i = 0; i < 2000; i++) {
        if (haystack[i] > limits[this.thread.x]) return i;
      }
      return -1;
    },
  },
  findRoot: {
    output: [1 << 17],
    args: () => [{ values: Int32Array.from(noise(1, 0, 1, 1 << 17).values, (it, at) => it * at), shape: [1 << 17] }],
    kernel: function (parents) {
      let at = this.thread.x, depth = 0;
      while (parents[at] !== at) {
        at = parents[at];
        depth++;
      }
      return depth;
    },
  },
  raggedRows: { output: [100000], args: () => sparse(100000, it => 4 + 16 * it), kernel: sparseRow },
  skewedRows: { output: [100000], args: () => sparse(100000, it => 2 / (it + 0.001)), kernel: sparseRow },
  runningSums: {
    output: [4096],
    args: () => [noise(1, 0, 1, 4096)],
    kernel: function (a) {
      let sum = 0;
      for (let i = 0; i <= this.thread.x; i++) sum += a[i];
      return sum;
    },
  },
};

const divisions = {
  flatBlur: {
    output: [1000 * 750],
    args: () => [noise(1, 0, 1, 1000 * 750), 1000, 750],
    kernel: function (image, width, height) {
      const x = this.thread.x % width, y = Math.floor(this.thread.x / width);
      let sum = 0;
      for (let dy = -2; dy <= 2; dy++) {
        for (let dx = -2; dx <= 2; dx++) {
          sum += image[Math.min(Math.max(y + dy, 0), height - 1) * width + Math.min(Math.max(x + dx, 0), width - 1)];
        }
      }
      return sum / 25;
    },
  },
  flatChannels: {
    output: [800 * 600 * 4],
    constants: { width: 800 },
    args: () => [bytes(1, 800 * 600 * 4)],
    kernel: function (pixels) {
      const i = this.thread.x, x = Math.floor(i / 4) % this.constants.width;
      if (i % 4 === 3) return 255;
      if (x === 0 || x === this.constants.width - 1) return pixels[i];
      return (pixels[i - 4] + 2 * pixels[i] + pixels[i + 4]) / 4;
    },
  },
  flatVolume: {
    output: [100 * 100 * 100],
    constants: { n: 100 },
    args: () => [noise(1, 0, 1, 100 * 100 * 100)],
    kernel: function (u) {
      const n = this.constants.n, i = this.thread.x;
      const x = i % n, y = Math.floor(i / n) % n, z = Math.floor(i / (n * n));
      const across = u[(z * n + y) * n + ((x + 1) % n)], down = u[(z * n + ((y + 1) % n)) * n + x];
      return across + down + u[(((z + 1) % n) * n + y) * n + x] - 3 * u[i];
    },
  },
  halfWindow: {
    output: [500000],
    args: () => [noise(1, 0, 1, 500030), noise(2, 0, 1, 31), 31],
    kernel: function (signal, taps, n) {
      let sum = 0;
      for (let k = -(n - 1) / 2; k <= (n - 1) / 2; k++) sum += signal[this.thread.x + k + (n - 1) / 2] * taps[k + (n - 1) / 2];
      return sum;
    },
  },
  digitSums: {
    output: [LONG / 2],
    args: () => [],
    kernel: function () {
      let n = this.thread.x, sum = 0;
      while (n > 0) {
        sum += n % 10;
        n = Math.floor(n / 10);
      }
      return sum;
    },
  },
  modularPower: {
    output: [200000],
    args: () => [],
    kernel: function () {
      let base = this.thread.x % 4093, power = 1;
      for (let exponent = 1000003; exponent > 0; exponent = Math.floor(exponent / 2)) {
        if (exponent % 2 === 1) power = (power * base) % 4093;
        base = (base * base) % 4093;
      }
      return power;
    },
  },
};

module.exports = { ...fewCells, ...unevenLoops, ...divisions };
