// The path tracer's scene: plain objects, with a string for each kind of material.

const LARGE = [
  { centre: [0, -40, 0], radius: 40, material: { kind: 'matte', colour: [0.6, 0.6, 0.55] } },
  { centre: [-2.1, 0.94, 0], radius: 1, material: { kind: 'matte', colour: [0.8, 0.25, 0.2] } },
  { centre: [0, 1, 0], radius: 1, material: { kind: 'metal', colour: [0.9, 0.9, 0.9], roughness: 0 } },
  { centre: [2.1, 0.94, 0], radius: 1, material: { kind: 'metal', colour: [0.9, 0.7, 0.3], roughness: 0.3 } },
  { centre: [1, 0.35, 1.8], radius: 0.4, material: { kind: 'lamp', colour: [4, 3.2, 2] } },
];

/** A marble that lies on the ground, at its place in a sunflower's spiral. */
function marble(at) {
  const [angle, distance, radius] = [2.4 * at, Math.sqrt(9 + at / 4), 0.15];
  const [x, z] = [distance * Math.cos(angle), distance * Math.sin(angle)];
  const colour = [0, 2, 4].map((phase) => 0.55 + 0.4 * Math.sin(at + phase));
  const material = at % 3 === 0 ? { kind: 'metal', colour, roughness: 0.1 } : { kind: 'matte', colour };
  return { centre: [x, Math.sqrt((40 + radius) ** 2 - distance ** 2) - 40, z], radius, material };
}

/** The ground and four large spheres, and then marbles up to `count`. */
export function spheres(count) {
  return Array.from({ length: count }, (_, at) => LARGE[at] ?? marble(at - LARGE.length));
}
