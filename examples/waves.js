// Three sets of rings that cross. The function runs once for each pixel.
export default function waves(time = 0) {
  const x = (this.thread.x - this.output.x / 2) / this.output.y;
  const y = (this.thread.y - this.output.y / 2) / this.output.y;

  let height = 0;
  for (let i = 0; i < 3; i++) {
    const angle = 0.2 * time + (i * 2 * Math.PI) / 3;
    const dx = x - 0.4 * Math.cos(angle);
    const dy = y - 0.3 * Math.sin(angle);
    height += Math.sin(48 * Math.hypot(dx, dy) - 3 * time) / 3;
  }

  const crest = 0.5 + 0.5 * height;
  this.color(1.2 * crest ** 3, 0.08 + 0.7 * crest ** 2, 0.22 + 0.3 * crest);
}
