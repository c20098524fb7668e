/* exported sample */

// A grid stretched over the output: its value at this cell, and its slope per cell along x and y.
// `read` picks the number from an element. A quadratic B-spline keeps the slopes smooth.
function sample(grid, read, { thread, output }) {
  const spline = (cell, cells, count) => {
    const place = ((cell + 0.5) * count) / cells;
    const t = place - Math.floor(place);
    return {
      index: [-1, 0, 1].map(near => Math.min(Math.max(Math.floor(place) + near, 0), count - 1)),
      weight: [(1 - t) ** 2 / 2, 0.5 + t * (1 - t), t ** 2 / 2],
      slope: [t - 1, 1 - 2 * t, t].map(it => (it * count) / cells),
    };
  };
  const [x, y] = [spline(thread.x, output.x, grid[0].length), spline(thread.y, output.y, grid.length)];

  let [value, dx, dy] = [0, 0, 0];
  for (let j = 0; j < 3; j++) {
    for (let i = 0; i < 3; i++) {
      const number = read(grid[y.index[j]][x.index[i]]);
      value += number * x.weight[i] * y.weight[j];
      dx += number * x.slope[i] * y.weight[j];
      dy += number * x.weight[i] * y.slope[j];
    }
  }
  return [value, dx, dy];
}
