// One step of the Gray-Scott model in a closed dish. A cell holds two chemicals: v turns u into more v.
export default function step(cells) {
  const { x, y } = this.thread;
  const { x: width, y: height } = this.output;
  const [left, right] = [Math.max(x - 1, 0), Math.min(x + 1, width - 1)];
  const [below, here, above] = [cells[Math.max(y - 1, 0)], cells[y], cells[Math.min(y + 1, height - 1)]];

  const spread = c =>
    0.2 * (here[left][c] + here[right][c] + below[x][c] + above[x][c]) +
    0.05 * (below[left][c] + below[right][c] + above[left][c] + above[right][c]) -
    here[x][c];

  // The rates change from left to right, so that holes turn into a maze, and that into spots.
  const [feed, kill] = [0.037, 0.058 + (0.0065 * x) / width];
  const [u, v] = here[x];
  const reaction = u * v * v;
  return [u + spread(0) - reaction + feed * (1 - u), v + 0.5 * spread(1) + reaction - (feed + kill) * v];
}
