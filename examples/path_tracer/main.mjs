// Renders an array of objects with the path tracer, and saves path_tracer.png. The size is the number of pixels.

import { checkMost, GPU, mode, size } from '../common/program.mjs';
import { savePng } from '../common/png.mjs';
import { spheres } from './scene.mjs';
import { shade } from './tracer.mjs';

const height = Math.ceil(Math.sqrt((size ?? 240_000) / 1.5));
const width = Math.round(1.5 * height);
const scene = spheres(40);

const gpu = new GPU({ mode });
const render = gpu.createKernel(shade, { output: [width, height], pipeline: true, flat: true });
const develop = gpu.createKernel(function (light) {
  this.color(...light[this.thread.y][this.thread.x].map(Math.sqrt));
}, { output: [width, height], graphical: true });

const light = await render(scene);
await develop(light);
savePng('path_tracer.png', await develop.getPixels(), width, height);

// Plain JavaScript takes far longer, so it traces only about a thousand pixels.
const stride = Math.ceil((width * height) / 1009);
const pixels = Array.from({ length: Math.floor((width * height) / stride) }, (_, at) => at * stride);
const inPlainJavaScript = (at) => shade.call({ thread: { x: at % width, y: Math.floor(at / width) }, output: { x: width, y: height } }, scene);
const all = await light.toArray();

// A ray that grazes a sphere may hit it in 32-bit floats and miss it in doubles.
checkMost('The picture', pixels.flatMap((at) => [...all.subarray(3 * at, 3 * at + 3)]), pixels.flatMap((at) => [...inPlainJavaScript(at)]), 1e-3, 0.99);
