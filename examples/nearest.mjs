// The nearest town to each of many places. A k-d tree is built in plain JavaScript, and each cell searches it with a stack.

import { check, GPU, mode, randomNumbers, size } from './common/program.mjs';

const random = randomNumbers(5);
const somewhere = () => [Math.floor(4000 * random()), Math.floor(4000 * random())];
const towns = Array.from({ length: 500 }, somewhere);
const places = Array.from({ length: size ?? 100_000 }, somewhere);

const squaredDistance = ([x, y], [u, v]) => (x - u) ** 2 + (y - v) ** 2;

// A kernel can't recurse, so the nodes are in one array and name their children by index.
const nodes = [];

function addTree(points, axis) {
  if (points.length === 0) return -1;
  const sorted = [...points].sort((a, b) => a[axis] - b[axis]);
  const middle = sorted.length >> 1;
  const below = addTree(sorted.slice(0, middle), 1 - axis);
  const above = addTree(sorted.slice(middle + 1), 1 - axis);
  return nodes.push({ point: sorted[middle], axis, below, above }) - 1;
}

const root = addTree(towns, 0);

const search = new GPU({ mode }).createKernel(function (places) {
  const place = places[this.thread.x];
  const stack = [{ node: root, atLeast: 0 }];
  let best = { town: [0, 0], squared: 2 * 4000 ** 2 };
  while (stack.length > 0) {
    const { node, atLeast } = stack.pop();
    if (node < 0 || atLeast >= best.squared) continue;
    const { point, axis, below, above } = nodes[node];
    const squared = squaredDistance(place, point);
    if (squared < best.squared) best = { town: [...point], squared };
    const gap = place[axis] - point[axis];
    stack.push({ node: gap < 0 ? above : below, atLeast: gap * gap }, { node: gap < 0 ? below : above, atLeast: 0 });
  }
  return best;
});

const found = await search(places);
const expected = places.map((place) => Math.min(...towns.map((town) => squaredDistance(place, town))));
check('The search', found.map(({ town }, at) => squaredDistance(places[at], town)), expected, 0);
