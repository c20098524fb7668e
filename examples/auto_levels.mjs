// Auto-levels for the frames of a dull film: a histogram of brightness, its running sums, and a stretch
// between the levels that clip 1% at each end. No frame is read back until all have been queued.

import { check, GPU, input, mode, randomNumbers, size } from './common/program.mjs';

const side = Math.ceil(Math.sqrt(size ?? 1e6));
const random = randomNumbers(1);
const frames = [60, 90, 120].map((darkest) => Uint8Array.from({ length: side * side * 3 }, () => darkest + 70 * random()));

const gpu = new GPU({ mode });

const brightness = gpu.createKernel(function (frame) {
  const [r, g, b] = frame[this.thread.y][this.thread.x];
  return (77 * r + 150 * g + 29 * b) >> 8;
}, { output: [side, side] });

// Cell 0 is the darkest level that is kept, and cell 1 the brightest.
const limits = gpu.createKernel(function (upTo) {
  const percent = this.thread.x === 0 ? 1 : 99;
  let level = 0;
  for (let i = 0; i < 255; i++) if (upTo[i] * 100 < upTo[255] * percent) level++;
  return level;
}, { output: [2] });

const stretch = gpu.createKernel(function (frame, limits) {
  const [r, g, b] = frame[this.thread.y][this.thread.x];
  const level = (v) => Math.floor(((v - limits[0]) * 255) / Math.max(limits[1] - limits[0], 1));
  return [level(r), level(g), level(b)];
}, { output: [side, side], resultType: Uint8ClampedArray });

const autoLevels = gpu.createPipeline((frame) => stretch(frame, limits(gpu.scan(gpu.histogram(brightness(frame), 256)))), { pipeline: true, flat: true });

const textures = [];
for (const frame of frames) textures.push(await autoLevels(input(frame, [3, side, side])));

function inPlainJavaScript(frame) {
  const levels = Uint8Array.from({ length: side * side }, (_, at) => (77 * frame[3 * at] + 150 * frame[3 * at + 1] + 29 * frame[3 * at + 2]) >> 8).sort();
  const [low, high] = [1, 99].map((percent) => levels[Math.ceil((levels.length * percent) / 100) - 1]);
  return Uint8ClampedArray.from(frame, (v) => Math.floor(((v - low) * 255) / Math.max(high - low, 1)));
}

for (const [at, texture] of textures.entries()) check(`Frame ${at}`, await texture.toArray(), inPlainJavaScript(frames[at]), 0);
