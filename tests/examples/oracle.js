// Draws an example in plain JavaScript. Reads { source, size, args } and prints RGBA, top row first.
'use strict';

const { source, size: [width, height], args } = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
const kernel = new Function(source.replace('export default', 'return'))();
const byte = level => Math.round(255 * Math.min(Math.max(level, 0), 1));

const pixels = [];
for (let y = height - 1; y >= 0; y--) {
  for (let x = 0; x < width; x++) {
    const color = (r, g, b, a = 1) => pixels.push(...[r, g, b, a].map(byte));
    kernel.apply({ thread: { x, y }, output: { x: width, y: height }, color }, args);
  }
}
process.stdout.write(Buffer.from(pixels));
