// Each cell reads only its own place, or nothing.
'use strict';
const { noise, bytes } = require('../arrays');

module.exports = {
  saxpy: {
    output: [1 << 22],
    args: () => [2.5, noise(1, -1, 1, 1 << 22), noise(2, -1, 1, 1 << 22)],
    kernel: function (k, a, b) {
      return k * a[this.thread.x] + b[this.thread.x];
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
  particles: {
    output: [3, 500000],
    args: () => [noise(1, -1, 1, 500000, 3), noise(2, -1, 1, 500000, 3), 0.01],
    kernel: function (positions, velocities, dt) {
      const pull = this.thread.x === 1 ? -9.8 : 0;
      const next = positions[this.thread.y][this.thread.x] + (velocities[this.thread.y][this.thread.x] + pull * dt) * dt;
      return Math.max(-1, Math.min(1, next));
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
