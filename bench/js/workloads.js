// The main workloads: kernels as people write them, with no hand tuning.
// A `chaotic` one has cells where rounding to 32 bits changes the outcome altogether.
'use strict';
const { noise, rounded } = require('./arrays');

module.exports = {
  saxpy: {
    output: [1 << 22],
    args: () => [2.5, noise(1, -1, 1, 1 << 22), noise(2, -1, 1, 1 << 22)],
    kernel: function (k, a, b) {
      return k * a[this.thread.x] + b[this.thread.x];
    },
  },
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
  mandelbrot: {
    output: [1024, 1024],
    chaotic: true,
    args: () => [-2, -1.25, 2.5 / 1024],
    kernel: function (left, bottom, step) {
      const cr = left + step * this.thread.x;
      const ci = bottom + step * this.thread.y;
      let zr = 0, zi = 0, n = 0;
      while (n < 256 && zr * zr + zi * zi <= 4) {
        const next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
        n++;
      }
      return n;
    },
  },
  jacobi: {
    output: [2048, 2048],
    constants: { last: 2047 },
    args: () => [noise(1, 0, 1, 2048, 2048)],
    kernel: function (u) {
      const x = this.thread.x, y = this.thread.y;
      if (x === 0 || y === 0 || x === this.constants.last || y === this.constants.last) return u[y][x];
      return 0.25 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x]);
    },
  },
  convolve: {
    output: [1024, 1024],
    constants: { last: 1023 },
    args: () => [noise(1, 0, 1, 1024, 1024), noise(2, 0, 1, 7, 7)],
    kernel: function (image, weights) {
      let sum = 0;
      for (let dy = -3; dy <= 3; dy++) {
        for (let dx = -3; dx <= 3; dx++) {
          const y = Math.min(Math.max(this.thread.y + dy, 0), this.constants.last);
          const x = Math.min(Math.max(this.thread.x + dx, 0), this.constants.last);
          sum += image[y][x] * weights[dy + 3][dx + 3];
        }
      }
      return sum;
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
  blackScholes: {
    output: [1 << 20],
    args: () => [noise(1, 5, 30, 1 << 20), noise(2, 1, 100, 1 << 20), noise(3, 0.25, 10, 1 << 20), 0.02, 0.3],
    kernel: function (spot, strike, years, rate, vol) {
      function normal(d) {
        const k = 1 / (1 + 0.2316419 * Math.abs(d));
        const poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
        const tail = 0.39894228 * Math.exp(-0.5 * d * d) * poly;
        return d > 0 ? 1 - tail : tail;
      }
      const s = spot[this.thread.x], k = strike[this.thread.x], t = years[this.thread.x];
      const spread = vol * Math.sqrt(t);
      const d1 = (Math.log(s / k) + (rate + 0.5 * vol * vol) * t) / spread;
      return s * normal(d1) - k * Math.exp(-rate * t) * normal(d1 - spread);
    },
  },
  life: {
    output: [1024, 1024],
    constants: { n: 1024 },
    args: () => [rounded(noise(1, 0, 1, 1024, 1024))],
    kernel: function (cells) {
      const n = this.constants.n;
      let around = 0;
      for (let dy = -1; dy <= 1; dy++) {
        for (let dx = -1; dx <= 1; dx++) {
          if (dx !== 0 || dy !== 0) around += cells[(this.thread.y + dy + n) % n][(this.thread.x + dx + n) % n];
        }
      }
      if (around === 3 || (around === 2 && cells[this.thread.y][this.thread.x] === 1)) return 1;
      return 0;
    },
  },
  swirl: {
    output: [1024, 1024],
    args: () => [noise(1, 0, 1, 1024, 1024), 0.004],
    kernel: function (image, twist) {
      const dx = 0.7 * (this.thread.x - 512), dy = 0.7 * (this.thread.y - 512);
      const angle = twist * Math.sqrt(dx * dx + dy * dy);
      const u = 512 + dx * Math.cos(angle) - dy * Math.sin(angle);
      const v = 512 + dx * Math.sin(angle) + dy * Math.cos(angle);
      const x = Math.floor(u), y = Math.floor(v), fx = u - x, fy = v - y;
      const low = image[y][x] * (1 - fx) + image[y][x + 1] * fx;
      const high = image[y + 1][x] * (1 - fx) + image[y + 1][x + 1] * fx;
      return low * (1 - fy) + high * fy;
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
};
