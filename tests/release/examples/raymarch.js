// A ball of gyroid, found by stepping along each ray as far as is known to be empty.
const add = (a, b) => a.map((it, i) => it + b[i]);
const scale = (a, k) => a.map(it => it * k);
const times = (a, b) => a.map((it, i) => it * b[i]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const length = a => Math.sqrt(dot(a, a));
const unit = a => scale(a, 1 / length(a));
const along = (from, direction, distance) => add(from, scale(direction, distance));
const blend = (a, b, t) => add(scale(a, 1 - t), scale(b, t));
const saturate = it => Math.min(Math.max(it, 0), 1);

const SUN = [-0.64, 0.6, 0.48];
const FLOOR = -1;
const FAR = 1000;

const gyroid = ([x, y, z]) =>
  Math.sin(x) * Math.cos(y) + Math.sin(y) * Math.cos(z) + Math.sin(z) * Math.cos(x);

// At most the distance to the ball.
function ball(point) {
  const sphere = length(point) - 1;
  if (sphere > 0.3) return sphere;
  const sheet = Math.abs(gyroid(scale(point, 6))) / 10 - 0.022;
  // The greater of the two, with the corner rounded off.
  const overlap = Math.max(0.05 - Math.abs(sphere - sheet), 0);
  return Math.max(sphere, sheet) + 5 * overlap * overlap;
}

function normalAt(point) {
  const rise = axis => ball(along(point, axis, 0.002)) - ball(along(point, axis, -0.002));
  return unit([rise([1, 0, 0]), rise([0, 1, 0]), rise([0, 0, 1])]);
}

// How far the ray goes before it meets the ball, or FAR.
function march(from, direction) {
  let distance = 0;
  for (let step = 0; step < 120 && distance < 6; step++) {
    const gap = ball(along(from, direction, distance));
    if (gap < 0.001) break;
    distance += gap;
  }
  return distance < 6 ? distance : FAR;
}

// A ray that passes close to the ball on its way to the sun is in the penumbra.
function sunlight(from) {
  let light = 1;
  for (let distance = 0.03; distance < 4 && light > 0; ) {
    const gap = ball(along(from, SUN, distance));
    light = Math.min(light, (9 * gap) / distance);
    distance += Math.max(gap, 0.015);
  }
  return saturate(light);
}

const sky = ([, up]) => blend([0.9, 0.55, 0.42], [0.08, 0.2, 0.45], Math.sqrt(saturate(up * 2.2)));

function trace(eye, ray) {
  const toBall = march(eye, ray);
  const toFloor = ray[1] < 0 ? (FLOOR - eye[1]) / ray[1] : FAR;
  const distance = Math.min(toBall, toFloor);
  if (distance >= FAR) return sky(ray);

  const point = along(eye, ray, distance);
  let [normal, paint, open] = [[0, 1, 0], [0.3, 0.27, 0.3], 1 - length(point) ** -3];
  if (toBall < toFloor) {
    const side = saturate(0.5 + 3 * gyroid(scale(point, 6)));
    normal = normalAt(point);
    paint = blend([0.01, 0.33, 0.42], [0.95, 0.3, 0.03], side);
    paint = blend(paint, [0.9, 0.8, 0.65], saturate((length(point) - 0.975) * 50));
    open = saturate(length(point)) ** 4;
  }

  const sun = sunlight(along(point, normal, 0.01)) * saturate(dot(normal, SUN));
  const light = add(scale([2.6, 2, 1.4], sun), scale([0.5, 0.6, 0.9], open * (0.75 + 0.25 * normal[1])));
  const mirrored = along(ray, normal, -2 * dot(ray, normal));
  const sheen = 0.03 + 0.4 * saturate(1 + dot(ray, normal)) ** 5;
  const glint = 3 * sun * saturate(dot(mirrored, SUN)) ** 40;
  const colour = add(along(times(paint, light), sky(mirrored), sheen * open), [glint, glint, glint]);
  return blend(sky(ray), colour, Math.exp(-0.002 * distance * distance));
}

export default function raymarch(time = 0) {
  const { thread, output } = this;
  const [sin, cos] = [Math.sin(time * 0.3), Math.cos(time * 0.3)];
  const eye = [4 * sin, 0.6, 4 * cos];
  const [forward, right, up] = [[-sin, -0.17, -cos], [cos, 0, -sin], [-0.17 * sin, 1, -0.17 * cos]];
  const [x, y] = [thread.x - output.x / 2, thread.y - output.y / 2];
  const ray = unit(along(along(scale(forward, 1.5 * output.y), right, x), up, y));
  // Bright light is compressed, as film does it.
  this.color(...trace(eye, ray).map(light => (1 - Math.exp(-1.5 * light)) ** 0.55));
}
