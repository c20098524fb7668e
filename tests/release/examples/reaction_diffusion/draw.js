/* global sample */

// Lights the second chemical as a relief.
export default function draw(cells) {
  const [v, dx, dy] = sample(cells, cell => cell[1], this);
  const steepness = this.output.x / cells[0].length;
  const [nx, ny] = [-12 * steepness * dx, -12 * steepness * dy];
  const facing = (x, y, z) => Math.max(x * nx + y * ny + z, 0) / Math.hypot(nx, ny, 1);
  const light = 0.3 + 0.85 * facing(-0.45, 0.55, 0.7);
  const glint = 0.5 * facing(-0.24, 0.3, 0.923) ** 40;

  const across = this.thread.x / this.output.x;
  const coral = [1, 0.3 + 0.5 * across, 0.32 - 0.1 * across];
  const water = [0.02, 0.13 + 0.12 * across, 0.26 + 0.06 * across];
  const share = Math.min(Math.max((v - 0.13) * 10, 0), 1);
  this.color(...water.map((low, c) => (low + (coral[c] - low) * share) * light + glint * share));
}
