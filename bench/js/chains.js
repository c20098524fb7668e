// Pipelines of a few cheap steps. Each takes one array of its `size`.
// `steps(kernel, gpu)` makes the kernels, and gives the function that calls them.
'use strict';

const [SQUARE, LINE] = [[2048, 2048], [2 ** 22]];

const unsharp = {
  size: [4000, 3000],
  steps(kernel) {
    const across = kernel(function (p) {
      const at = (i) => p[this.thread.y][Math.min(Math.max(this.thread.x + i, 0), this.output.x - 1)];
      return (at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0)) / 16;
    });
    const down = kernel(function (p) {
      const at = (i) => p[Math.min(Math.max(this.thread.y + i, 0), this.output.y - 1)][this.thread.x];
      return (at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0)) / 16;
    });
    const sharpen = kernel(function (p, soft) {
      const { x, y } = this.thread;
      return p[y][x] + 1.5 * (p[y][x] - soft[y][x]);
    });
    return (p) => sharpen(p, down(across(p)));
  },
};

const chains = {
  unsharp,
  grade: {
    size: SQUARE,
    steps(kernel) {
      const affine = kernel(function (p, gain, lift) { return p[this.thread.y][this.thread.x] * gain + lift; });
      const curve = kernel(function (p) { const v = p[this.thread.y][this.thread.x]; return v * v * (3 - 2 * v); });
      const vignette = kernel(function (p) { const { x, y } = this.thread; return p[y][x] * (1 - ((x - 1024) ** 2 + (y - 1024) ** 2) * 2e-7); });
      const clip = kernel(function (p) { return Math.min(Math.max(p[this.thread.y][this.thread.x], 0), 1); });
      return (p) => clip(affine(vignette(curve(affine(p, 0.9, 0.05))), 1.2, -0.1));
    },
  },
  edges: {
    size: SQUARE,
    steps(kernel) {
      const smooth = kernel(function (p, dx, dy) { const { x, y } = this.thread; return 0.5 * p[y][x] + 0.25 * (p[y - dy][x - dx] + p[y + dy][x + dx]); });
      const slope = kernel(function (p) { const { x, y } = this.thread; return Math.abs(p[y][x + 1] - p[y][x - 1]) + Math.abs(p[y + 1][x] - p[y - 1][x]); });
      const mark = kernel(function (p) { return p[this.thread.y][this.thread.x] > 0.2 ? 1 : 0; });
      return (p) => mark(slope(smooth(smooth(p, 1, 0), 0, 1)));
    },
  },
  opening: {
    size: SQUARE,
    steps(kernel) {
      const erode = kernel(function (p, dx, dy) { const { x, y } = this.thread; return Math.min(p[y - dy][x - dx], p[y][x], p[y + dy][x + dx]); });
      const dilate = kernel(function (p, dx, dy) { const { x, y } = this.thread; return Math.max(p[y - dy][x - dx], p[y][x], p[y + dy][x + dx]); });
      return (p) => dilate(dilate(erode(erode(p, 1, 0), 0, 1), 1, 0), 0, 1);
    },
  },
  envelope: {
    size: LINE,
    steps(kernel) {
      const change = kernel(function (a) { return a[this.thread.x] - a[this.thread.x - 1]; });
      const rectify = kernel(function (a) { return Math.abs(a[this.thread.x]); });
      const average = kernel(function (a) { const { x } = this.thread; return (a[x - 1] + a[x] + a[x + 1]) / 3; });
      return (a) => average(average(rectify(change(a))));
    },
  },
  layerNorm: {
    size: SQUARE,
    steps(kernel, gpu) {
      const centre = kernel(function (a, means) { return a[this.thread.y][this.thread.x] - means[this.thread.y]; });
      const square = kernel(function (a) { return a[this.thread.y][this.thread.x] ** 2; });
      const scale = kernel(function (a, variances) { return a[this.thread.y][this.thread.x] / Math.sqrt(variances[this.thread.y] + 1e-5); });
      return (a) => {
        const centred = centre(a, gpu.reduceRows(a, 'mean'));
        return scale(centred, gpu.reduceRows(square(centred), 'mean'));
      };
    },
  },
  loss: {
    size: LINE,
    steps(kernel, gpu) {
      const predict = kernel(function (a) { return 0.8 * a[this.thread.x] + 0.1; });
      const error = kernel(function (a, b) { return a[this.thread.x] - b[this.thread.x]; });
      const square = kernel(function (a) { return a[this.thread.x] ** 2; });
      return (a) => gpu.reduce(square(error(predict(a), a)), 'sum');
    },
  },
  levels: {
    size: SQUARE,
    steps(kernel, gpu) {
      const affine = kernel(function (p, gain, lift) { return p[this.thread.y][this.thread.x] * gain + lift; });
      const root = kernel(function (p) { return Math.sqrt(p[this.thread.y][this.thread.x]); });
      return (p) => gpu.histogram(affine(root(affine(p, 0.9, 0.05)), 255.5, 0), 256);
    },
  },
};

module.exports = { chains, unsharp };
