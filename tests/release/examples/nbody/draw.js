// Adds up the light of every star: a point and a haze, blue for the first half and gold for the second.
export default function draw(bodies) {
  const { thread, output } = this;
  const scale = 5 / output.y;
  const [x, y] = [(thread.x - output.x / 2) * scale, (thread.y - output.y / 2) * scale];

  const lightOf = first => {
    let light = 0;
    for (let i = 0; i < bodies.length >> 1; i++) {
      const [starX, starY] = bodies[first + i];
      const squared = (starX - x) ** 2 + (starY - y) ** 2;
      light += 1.1 / (1 + 7000 * squared) ** 2 + 0.016 / (1 + 25 * squared) ** 2;
    }
    return light;
  };
  const [blue, gold] = [lightOf(0), lightOf(bodies.length >> 1)];
  const light = [0.01 + 0.25 * blue + gold, 0.01 + 0.5 * (blue + gold), 0.04 + 1.1 * blue + 0.2 * gold];
  this.color(...light.map(it => it / (0.7 + it)));
}
