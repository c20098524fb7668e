// Repaints a photograph in strokes, by Kuwahara's filter: of the four squares that have this pixel as
// a corner, the most even ones give it their colour. So edges stay sharp and all else is smoothed.
export default function oil(photo, radius = 5) {
  const { x, y } = this.thread;
  const within = (index, count) => Math.min(Math.max(index, 0), count - 1);
  const pixel = (dx, dy) => photo[within(y + dy, photo.length)][within(x + dx, photo[0].length)];
  const count = (radius + 1) ** 2;

  let [sum, total] = [[0, 0, 0], 0];
  for (const [right, up] of [[1, 1], [-1, 1], [-1, -1], [1, -1]]) {
    let [r, g, b, squares] = [0, 0, 0, 0];
    for (let j = 0; j <= radius; j++) {
      for (let i = 0; i <= radius; i++) {
        const [red, green, blue] = pixel(i * right, j * up);
        [r, g, b] = [r + red / count, g + green / count, b + blue / count];
        squares += (red * red + green * green + blue * blue) / count;
      }
    }
    const variance = squares - (r * r + g * g + b * b);
    const weight = 1 / (1 + 1000 * variance) ** 4;
    sum = [sum[0] + weight * r, sum[1] + weight * g, sum[2] + weight * b];
    total += weight;
  }
  this.color(...sum.map(channel => channel / total));
}
