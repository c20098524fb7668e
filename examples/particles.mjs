// Particles that push their near neighbours away. Each step sorts them by the square of a grid that they
// are in, so that a particle looks at nine squares and not at every other. The whole loop is one call.

import { check, GPU, input, mode, randomNumbers, size } from './common/program.mjs';

const [count, STEPS] = [size ?? 5000, 5];
// A push reaches as far as a square is wide, and a square holds about four particles.
const constants = { squares: Math.ceil(Math.sqrt(count / 4)), step: 0.01 };
const random = randomNumbers(3);
const start = Float32Array.from({ length: 4 * count }, (_, at) => (at % 4 < 2 ? random() : 0));

/** The square that a coordinate is in, along one axis. Those at the edge also hold all that is beyond it. */
function squareOf(coordinate, squares) {
  return Math.min(Math.max(Math.floor(coordinate * squares), 0), squares - 1);
}

/** What multiplies the offset from another particle, to give the force from it. */
function push(dx, dy, squares) {
  return 50 * Math.max(1 - (dx * dx + dy * dy) * squares * squares, 0);
}

const gpu = new GPU({ mode }).addFunction(squareOf).addFunction(push);

const locate = gpu.createKernel(function (particles) {
  const [[x, y], { squares }] = [particles[this.thread.x], this.constants];
  return squareOf(y, squares) * squares + squareOf(x, squares);
}, { output: [count], constants });

// `order` lists the particles square by square, and each square's run in it has a start and a count.
const move = gpu.createKernel(function (particles, order, starts, counts) {
  const [[x, y, u, v], { squares, step }] = [particles[this.thread.x], this.constants];
  const [column, row] = [squareOf(x, squares), squareOf(y, squares)];
  let [fx, fy] = [0, 0];
  for (let j = Math.max(row - 1, 0); j <= Math.min(row + 1, squares - 1); j++) {
    for (let i = Math.max(column - 1, 0); i <= Math.min(column + 1, squares - 1); i++) {
      for (let n = 0; n < counts[j * squares + i]; n++) {
        const other = particles[order[starts[j * squares + i] + n]];
        const [dx, dy] = [x - other[0], y - other[1]];
        fx += dx * push(dx, dy, squares);
        fy += dy * push(dx, dy, squares);
      }
    }
  }
  return [x + step * (u + step * fx), y + step * (v + step * fy), u + step * fx, v + step * fy];
}, { output: [count], constants, flat: true });

const simulate = gpu.createPipeline((start) => gpu.repeat(STEPS, start, (particles) => {
  const squares = locate(particles);
  const counts = gpu.histogram(squares, constants.squares ** 2);
  return move(particles, gpu.argsort(squares), gpu.scan(counts, { exclusive: true }), counts);
}));

/** The same forces, between all pairs. */
function inPlainJavaScript() {
  const { squares, step } = constants;
  let particles = Array.from({ length: count }, (_, at) => Array.from(start.subarray(4 * at, 4 * at + 4)));
  for (let done = 0; done < STEPS; done++) {
    particles = particles.map(([x, y, u, v], _, all) => {
      for (const other of all) {
        const [dx, dy] = [x - other[0], y - other[1]];
        u += step * dx * push(dx, dy, squares);
        v += step * dy * push(dx, dy, squares);
      }
      return [x + step * u, y + step * v, u, v];
    });
  }
  return particles.flat();
}

check('The simulation', await simulate(input(start, [4, count])), inPlainJavaScript(), 1e-5);
