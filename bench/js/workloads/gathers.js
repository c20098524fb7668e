// Neighbouring cells read from places that are far apart, or that the data decides.
'use strict';
const { noise, rounded } = require('../arrays');

const sorted = ({ values, shape }) => ({ values: values.sort(), shape });

module.exports = {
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
};
