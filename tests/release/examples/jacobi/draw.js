/* global sample */

// Warm above 0 volts and cool below, with a line every 1/16 of a volt.
export default function draw(volts) {
  const [v, dx, dy] = sample(volts, it => it, this);
  const cellsToLine = Math.abs(v * 16 - Math.floor(v * 16) - 0.5) / (16 * Math.hypot(dx, dy) + 1e-4);
  const line = Math.min(Math.max(1.5 - cellsToLine, 0), 1);

  const strength = Math.min(Math.abs(v), 1);
  const [low, middle, high] = [strength ** 0.55, strength ** 1.5, strength ** 4];
  const glow = v > 0 ? [low, 0.8 * middle, 0.45 * high] : [0.55 * high, 0.9 * middle, low];
  this.color(...glow.map((it, c) => [0.05, 0.04, 0.1][c] + it + line * (0.2 + 0.3 * it)));
}
