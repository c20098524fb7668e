// Moves a body, [x, y, mass], under the pull of all the others. What `kick` returns is a second output.
function kick([x, y], [vx, vy], bodies, { dt, softening }) {
  let [ax, ay] = [0, 0];
  for (const [otherX, otherY, mass] of bodies) {
    const [dx, dy] = [otherX - x, otherY - y];
    const squared = dx * dx + dy * dy + softening * softening;
    const pull = mass / (squared * Math.sqrt(squared));
    ax += pull * dx;
    ay += pull * dy;
  }
  return [vx + ax * dt, vy + ay * dt];
}

export default function step(bodies, velocities) {
  const [x, y, mass] = bodies[this.thread.x];
  const [vx, vy] = kick([x, y], velocities[this.thread.x], bodies, this.constants);
  return [x + vx * this.constants.dt, y + vy * this.constants.dt, mass];
}
