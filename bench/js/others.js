// Kernels of other shapes, so that the main workloads are not the only measure.
'use strict';
const { noise, rounded, bytes } = require('./arrays');

module.exports = {
  boxBlur: {
    output: [1000, 750],
    args: () => [noise(1, 0, 1, 1000 * 750), 1000, 750, 4],
    kernel: function (image, width, height, radius) {
      let sum = 0, count = 0;
      for (let dy = -radius; dy <= radius; dy++) {
        for (let dx = -radius; dx <= radius; dx++) {
          const x = this.thread.x + dx, y = this.thread.y + dy;
          if (x >= 0 && x < width && y >= 0 && y < height) {
            sum += image[y * width + x];
            count++;
          }
        }
      }
      return sum / count;
    },
  },
  sepia: {
    output: [1920, 1080],
    constants: { width: 1920 },
    args: () => [bytes(1, 1920 * 1080 * 4)],
    kernel: function (pixels) {
      const at = (this.thread.y * this.constants.width + this.thread.x) * 4;
      const r = pixels[at] / 255, g = pixels[at + 1] / 255, b = pixels[at + 2] / 255;
      return [
        Math.min(1, 0.393 * r + 0.769 * g + 0.189 * b),
        Math.min(1, 0.349 * r + 0.686 * g + 0.168 * b),
        Math.min(1, 0.272 * r + 0.534 * g + 0.131 * b),
      ];
    },
  },
  transpose: {
    output: [1500, 2000],
    args: () => [noise(1, 0, 1, 1500, 2000)],
    kernel: function (a) {
      return a[this.thread.x][this.thread.y];
    },
  },
  sparseProduct: {
    output: [1 << 17],
    args: () => [noise(1, -1, 1, 1 << 17, 20), rounded(noise(2, 0, (1 << 17) - 1, 1 << 17, 20)), noise(3, 0, 1, 1 << 17)],
    kernel: function (values, columns, vector) {
      let sum = 0;
      for (let k = 0; k < 20; k++) {
        const column = columns[this.thread.x][k];
        sum += values[this.thread.x][k] * vector[column];
      }
      return sum;
    },
  },
  particles: {
    output: [3, 500000],
    args: () => [noise(1, -1, 1, 500000, 3), noise(2, -1, 1, 500000, 3), 0.01],
    kernel: function (positions, velocities, dt) {
      const pull = this.thread.x === 1 ? -9.8 : 0;
      const next = positions[this.thread.y][this.thread.x] + (velocities[this.thread.y][this.thread.x] + pull * dt) * dt;
      return Math.max(-1, Math.min(1, next));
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
  primes: {
    output: [500000],
    args: () => [],
    kernel: function () {
      const n = this.thread.x + 2;
      for (let d = 2; d * d <= n; d++) {
        if (n % d === 0) return 0;
      }
      return 1;
    },
  },
  hashNoise: {
    output: [1024, 1024],
    args: () => [12345],
    kernel: function (seed) {
      let h = (this.thread.x * 1973 + this.thread.y * 9277 + seed) | 1;
      for (let round = 0; round < 4; round++) {
        h = h ^ (h << 13);
        h = h ^ (h >>> 17);
        h = h ^ (h << 5);
      }
      return (h & 65535) / 65536;
    },
  },
  median: {
    output: [1 << 19],
    args: () => [noise(1, 0, 1, (1 << 19) + 8)],
    kernel: function (signal) {
      const sorted = [0, 0, 0, 0, 0, 0, 0, 0, 0];
      for (let i = 0; i < 9; i++) {
        const value = signal[this.thread.x + i];
        let j = i;
        while (j > 0 && sorted[j - 1] > value) {
          sorted[j] = sorted[j - 1];
          j--;
        }
        sorted[j] = value;
      }
      return sorted[4];
    },
  },
  rayMarch: {
    output: [800, 600],
    chaotic: true,
    args: () => [],
    kernel: function () {
      function scene(x, y, z) {
        return Math.min(Math.sqrt(x * x + y * y + (z - 4) * (z - 4)) - 1, y + 1);
      }
      const u = (this.thread.x - 400) / 600, v = (this.thread.y - 300) / 600;
      const scale = 1 / Math.sqrt(u * u + v * v + 1);
      let t = 0;
      for (let i = 0; i < 100; i++) {
        const distance = scene(u * scale * t, v * scale * t, scale * t);
        if (distance < 0.001 || t > 20) break;
        t += distance;
      }
      return t > 20 ? 0 : 1 / (1 + t);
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
