// Checks what `percell view` shows on an Xvfb screen: a magnified picture, and an error above it.
//
//     node scripts/check-view.js SCREEN_FILE COMMAND...
'use strict';
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const [screenFile, program, ...words] = process.argv.slice(2);
const KERNEL = 'function () { this.color(this.thread.x / 255, this.thread.y / 255, 77 / 255); }';
const [WIDTH, HEIGHT, SCALE] = [800, 600, 20];
const BANNER = 0x300810;

/** The pixel that the kernel gives a place in the window, counted from its top left corner. */
const expected = (x, y) => (Math.floor(x / SCALE) << 16) | (Math.floor((HEIGHT - 1 - y) / SCALE) << 8) | 77;

/** The window's pixels, found by its bottom right one. The file is in X's window dump format. */
function windowPixels() {
  const dump = fs.readFileSync(screenFile);
  const [start, stride] = [dump.readUInt32BE(0) + 12 * dump.readUInt32BE(76), dump.readUInt32BE(48) / 4];
  const pixels = Uint32Array.from({ length: (dump.length - start) / 4 }, (_, at) => dump.readUIntLE(start + 4 * at, 3));
  const corner = pixels.lastIndexOf(expected(WIDTH - 1, HEIGHT - 1)) - (HEIGHT - 1) * stride - (WIDTH - 1);
  return (x, y) => pixels[corner + y * stride + x];
}

function hasPicture(pixel, firstRow) {
  for (let y = firstRow; y < HEIGHT; y++) for (let x = 0; x < WIDTH; x++) if (pixel(x, y) !== expected(x, y)) return false;
  return true;
}

async function shows(what, fits) {
  for (let tries = 0; tries < 240; tries++, await sleep(250)) if (fits(windowPixels())) return;
  throw new Error(`the window never showed ${what}`);
}

async function check(backend) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
  fs.writeFileSync(path.join(folder, 'k.js'), KERNEL);
  const view = spawn(program, [...words, 'view', 'k.js', '--output', '40,30', '--backend', backend], { cwd: folder, stdio: 'ignore' });
  try {
    await shows(`the picture from ${backend}`, (pixel) => hasPicture(pixel, 0));
    fs.writeFileSync(path.join(folder, 'k.js'), '() => blue');
    await shows('an error', (pixel) => pixel(0, 0) === BANNER && pixel(WIDTH - 1, 0) === BANNER && hasPicture(pixel, HEIGHT / 2));
    console.log(`view on ${backend}: passed`);
  } finally {
    view.kill();
    fs.rmSync(folder, { recursive: true });
  }
}

check('auto').then(() => check('wgpu'));
