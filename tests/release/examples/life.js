// Conway's Life on a torus. Drag to sow cells.
//
// The last frame is all the state there is: a cell lives if its red is full, and the dead glow on.
const BLANK = [[[0, 0, 0, 0]]];

export default function life(previous = BLANK, pointer = [0, 0, 0]) {
  const { x, y } = this.thread;
  const { x: width, y: height } = this.output;
  const at = (dx, dy) => previous[(y + dy + height) % height][(x + dx + width) % width];
  const lives = (dx, dy) => (at(dx, dy)[0] > 0.9 ? 1 : 0);

  let neighbours = -lives(0, 0);
  for (let dy = -1; dy <= 1; dy++) for (let dx = -1; dx <= 1; dx++) neighbours += lives(dx, dy);

  // A cell is transparent in the first frame, and when the window has just grown to hold it.
  const [r, g, b, a] = at(0, 0);
  const sown = a === 0 || (pointer[2] && Math.hypot(x - pointer[0], y - pointer[1]) < 6);
  const alive = sown ? Math.random() < 0.3 : neighbours === 3 || (neighbours === 2 && lives(0, 0));

  if (alive) this.color(1, 0.93, 0.72);
  else this.color(r * 0.85, g * 0.4 + 0.02, b * 0.93);
}
