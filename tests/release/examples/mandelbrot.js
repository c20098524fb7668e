// Dives into the Mandelbrot set and comes back, once a minute.
const ITERATIONS = 600;
const TARGET = [-0.74543, 0.11301];

// A cosine for each channel: deep blue, through teal and cream, to amber.
const palette = t => [0.6, 0.7, 0.8].map(phase => 0.5 + 0.5 * Math.cos(2 * Math.PI * (t + phase)));

// The main cardioid and the disc beside it need no iterating.
function isDeepInside(cr, ci) {
  const q = (cr - 0.25) ** 2 + ci * ci;
  return q * (q + cr - 0.25) < (ci * ci) / 4 || (cr + 1) ** 2 + ci * ci < 1 / 16;
}

// The colour at c, when a cell is `step` wide.
function shade(cr, ci, step) {
  // z, and how far it moves when c moves by one cell.
  let [zr, zi, dr, di] = [0, 0, 0, 0];
  for (let n = 0; n < ITERATIONS; n++) {
    [dr, di] = [2 * (zr * dr - zi * di) + step, 2 * (zr * di + zi * dr)];
    [zr, zi] = [zr * zr - zi * zi + cr, 2 * zr * zi + ci];
    if (dr * dr + di * di > 1e18) break;
    if (zr * zr + zi * zi > 1e4) {
      const [radius, speed] = [Math.hypot(zr, zi), Math.hypot(dr, di)];
      const count = n + 4 - Math.log2(Math.log(radius));
      // Fading out within a cell of the set keeps its threads, which most cells would miss.
      const cellsAway = (radius * Math.log(radius)) / speed;
      const clear = Math.min(cellsAway * 4, 1) ** 0.4;
      // z / dz points away from the set, so it can be lit as a slope.
      const slope = ((zi * dr - zr * di) - (zr * dr + zi * di)) / (radius * speed);
      const light = clear * (0.92 + 0.14 * slope);
      return palette(0.3 * Math.log2(count) - 0.83).map(channel => channel * light);
    }
  }
  return [0, 0, 0];
}

export default function mandelbrot(time = 0) {
  const { thread, output } = this;
  const zoom = 0.002 ** (0.5 - 0.5 * Math.cos((time * Math.PI) / 30));
  const step = (2.6 * zoom) / output.y;
  const cr = TARGET[0] + 0.1 * zoom + (thread.x - output.x / 2) * step;
  const ci = TARGET[1] * (1 - zoom) + (thread.y - output.y / 2) * step;
  this.color(...(isDeepInside(cr, ci) ? [0, 0, 0] : shade(cr, ci, step)));
}
