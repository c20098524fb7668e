// Sparrows that flock and flee, and hawks that chase them. Each bird is an object, and stays on the device between steps.

import { check, GPU, mode, randomNumbers, size } from './common/program.mjs';

class Vector {
  constructor(x = 0, y = 0) {
    this.x = x;
    this.y = y;
  }

  static from({ x, y }) { return new Vector(x, y); }
  get length() { return Math.hypot(this.x, this.y); }
  plus({ x, y }) { return new Vector(this.x + x, this.y + y); }
  minus({ x, y }) { return new Vector(this.x - x, this.y - y); }
  times(factor) { return new Vector(this.x * factor, this.y * factor); }
  limited(most) { return this.times(most / Math.max(this.length, most)); }
}

const [STEPS, DT] = [5, 0.05];
const SPECIES = { sparrow: { sight: 0.1, topSpeed: 0.2 }, hawk: { sight: 0.3, topSpeed: 0.3 } };
const weather = { wind: new Vector() };

/** How one bird wants to turn for another, which is at `offset` from it. */
function urge(bird, other, offset) {
  if (bird.kind === 'hawk') return offset.times(other.kind === 'hawk' ? -1 : 1);
  return other.kind === 'hawk' ? offset.times(-20) : offset.plus(other.velocity).minus(bird.velocity);
}

function fly(birds) {
  const bird = birds[this.thread.x];
  const { sight, topSpeed } = SPECIES[bird.kind];
  let turn = weather.wind;
  for (const other of birds) {
    const offset = Vector.from(other.position).minus(bird.position);
    turn = turn.plus(urge(bird, other, offset).times(Math.max(1 - offset.length / sight, 0)));
  }
  const velocity = turn.times(DT).plus(bird.velocity).limited(topSpeed);
  return { ...bird, velocity, position: velocity.times(DT).plus(bird.position) };
}

const random = randomNumbers(4);
let expected = Array.from({ length: size ?? 2000 }, (_, at) => ({
  kind: at % 50 === 0 ? 'hawk' : 'sparrow',
  position: { x: random(), y: random() },
  velocity: { x: 0.2 * random() - 0.1, y: 0.2 * random() - 0.1 },
}));

const gpu = new GPU({ mode });
const step = gpu.createKernel(fly, { output: [expected.length], pipeline: true });

let birds = await gpu.upload(expected);
for (let done = 0; done < STEPS; done++) {
  // Each call sees the wind as it is then.
  weather.wind = new Vector(Math.sin(done), Math.cos(done));
  birds = await step(birds);
  expected = expected.map((_, x, all) => fly.call({ thread: { x } }, all));
}

const numbersOf = (flock) => flock.flatMap(({ kind, position, velocity }) => [kind === 'hawk', position.x, position.y, velocity.x, velocity.y]);
check('The flock', numbersOf(await birds.toArray()), numbersOf(expected), 1e-4);
