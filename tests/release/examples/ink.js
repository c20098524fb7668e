// Brightens a photograph and draws its edges in ink.
export default function ink(photo) {
  const { x, y } = this.thread;

  const light = (dx, dy) => {
    const row = Math.min(Math.max(y + dy, 0), this.output.y - 1);
    const column = Math.min(Math.max(x + dx, 0), this.output.x - 1);
    const [r, g, b] = photo[row][column];
    return 0.3 * r + 0.59 * g + 0.11 * b;
  };

  const edge = Math.hypot(light(1, 0) - light(-1, 0), light(0, 1) - light(0, -1));
  const paper = 1 - 5 * edge;
  const [r, g, b] = photo[y][x];
  this.color(Math.sqrt(r) * paper, Math.sqrt(g) * paper, Math.sqrt(b) * paper);
}
