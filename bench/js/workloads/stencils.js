// Each cell reads its neighbours.
'use strict';
const { noise, rounded, bytes } = require('../arrays');

module.exports = {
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
  sobel: {
    output: [1280, 720],
    args: () => [bytes(1, 1280 * 720), 1280, 720],
    kernel: function (grey, w, h) {
      const x = this.thread.x, y = this.thread.y;
      if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return 0;
      const i = y * w + x;
      const gx = grey[i - w + 1] + 2 * grey[i + 1] + grey[i + w + 1] - grey[i - w - 1] - 2 * grey[i - 1] - grey[i + w - 1];
      const gy = grey[i + w - 1] + 2 * grey[i + w] + grey[i + w + 1] - grey[i - w - 1] - 2 * grey[i - w] - grey[i - w + 1];
      return Math.min(255, Math.sqrt(gx * gx + gy * gy));
    },
  },
  movingAverage: {
    output: [500000],
    args: () => [noise(1, 0, 100, 500000), 500000, 20],
    kernel: function (prices, count, radius) {
      const from = Math.max(0, this.thread.x - radius), to = Math.min(count - 1, this.thread.x + radius);
      let sum = 0;
      for (let i = from; i <= to; i++) sum += prices[i];
      return sum / (to - from + 1);
    },
  },
  heat: {
    output: [100, 100, 100],
    constants: { n: 100 },
    args: () => [noise(1, 0, 1, 100, 100, 100), 0.1],
    kernel: function (t, rate) {
      const x = this.thread.x, y = this.thread.y, z = this.thread.z, n = this.constants.n;
      const around =
        t[z][y][(x + 1) % n] + t[z][y][(x + n - 1) % n] +
        t[z][(y + 1) % n][x] + t[z][(y + n - 1) % n][x] +
        t[(z + 1) % n][y][x] + t[(z + n - 1) % n][y][x];
      return t[z][y][x] + rate * (around - 6 * t[z][y][x]);
    },
  },
  maxPool: {
    output: [128, 128, 32],
    args: () => [noise(1, -1, 1, 32, 256, 256)],
    kernel: function (maps) {
      let most = -1e30;
      for (let dy = 0; dy < 2; dy++) {
        for (let dx = 0; dx < 2; dx++) {
          most = Math.max(most, maps[this.thread.z][2 * this.thread.y + dy][2 * this.thread.x + dx]);
        }
      }
      return most;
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
};
