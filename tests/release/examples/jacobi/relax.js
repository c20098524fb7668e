// One Jacobi step toward Laplace's equation: a cell becomes the mean of its neighbours, unless it is
// part of an electrode. Reading past the edge gives 0, which makes the box a grounded one.
const change = (before, after) => Math.abs(after - before);

export default function relax(volts, electrodes) {
  const { x, y } = this.thread;
  const mean = (volts[y][x - 1] + volts[y][x + 1] + volts[y - 1][x] + volts[y + 1][x]) / 4;
  const next = electrodes[y][x] || mean;
  change(volts[y][x], next);
  return next;
}
