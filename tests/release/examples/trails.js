export default function trails(previous, pointer) {
  const { x, y } = this.thread;
  const [r, g, b] = previous[y][x];
  if (Math.hypot(x - pointer[0], y - pointer[1]) < 20) this.color(1, 1, 1);
  else this.color(r - 0.02, g - 0.01, b - 0.005);
}
