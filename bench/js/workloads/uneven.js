// Cells leave a loop at different times.
'use strict';

module.exports = {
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
};
