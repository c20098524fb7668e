// Kernels that were written once the generator of machine code worked, and first timed before any tuning.
'use strict';
const { noise, bytes } = require('./arrays');

const sorted = ({ values, shape }) => ({ values: values.sort(), shape });

module.exports = {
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
  resize: {
    output: [1280, 720],
    constants: { width: 800, height: 450 },
    args: () => [noise(1, 0, 1, 450, 800), 0.625],
    kernel: function (image, scale) {
      const u = this.thread.x * scale, v = this.thread.y * scale;
      const x0 = Math.floor(u), y0 = Math.floor(v);
      const x1 = Math.min(x0 + 1, this.constants.width - 1), y1 = Math.min(y0 + 1, this.constants.height - 1);
      const top = image[y0][x0] + (image[y0][x1] - image[y0][x0]) * (u - x0);
      const bottom = image[y1][x0] + (image[y1][x1] - image[y1][x0]) * (u - x0);
      return top + (bottom - top) * (v - y0);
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
  binarySearch: {
    output: [400000],
    args: () => [sorted(noise(1, 0, 1, 50000)), noise(2, 0, 1, 400000), 50000],
    kernel: function (keys, queries, count) {
      const wanted = queries[this.thread.x];
      let low = 0, high = count;
      while (low < high) {
        const middle = Math.floor((low + high) / 2);
        if (keys[middle] < wanted) low = middle + 1;
        else high = middle;
      }
      return low;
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
  ripples: {
    output: [640, 480],
    args: () => [noise(1, 0, 480, 12, 2), 12, 1.5],
    kernel: function (sources, count, time) {
      let height = 0;
      for (let i = 0; i < count; i++) {
        const dx = this.thread.x - sources[i][0], dy = this.thread.y - sources[i][1];
        const distance = Math.sqrt(dx * dx + dy * dy);
        height += Math.sin(0.2 * distance - time) * Math.exp(-0.01 * distance);
      }
      return height;
    },
  },
};
