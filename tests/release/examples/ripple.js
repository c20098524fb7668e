// Shows a photograph under water, with rings that spread from the pointer.
export default function ripple(photo, time = 0, pointer = [0, 0, 0]) {
  const { x, y } = this.thread;
  const [dx, dy] = [x - pointer[0], y - pointer[1]];
  const distance = Math.hypot(dx, dy) + 1;
  const strength = (pointer[2] ? 12 : 6) * Math.exp(-distance / 160);
  const wave = strength * Math.sin(distance / 5 - time * 6);

  // The photograph is stretched over the window, and read between its pixels.
  const [width, height] = [photo[0].length, photo.length];
  const within = (place, count) => Math.min(Math.max(place, 0), count - 1.001);
  const u = within(((x + (wave * dx) / distance) * width) / this.output.x, width);
  const v = within(((y + (wave * dy) / distance) * height) / this.output.y, height);
  const [column, row] = [Math.floor(u), Math.floor(v)];
  const blend = (a, b, t) => [0, 1, 2].map(channel => a[channel] + (b[channel] - a[channel]) * t);
  const across = pixels => blend(pixels[column], pixels[column + 1], u - column);
  const colour = blend(across(photo[row]), across(photo[row + 1]), v - row);

  this.color(...colour.map(channel => channel * (1 + wave / 30)));
}
