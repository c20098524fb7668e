// A page's pictures as arguments and constants.
/* global failure, newCanvas, spy */
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { run, setups } = require('./gl-support');
const { serve } = require('./server');

/** 3 x 2 pixels, top row first. The last is translucent, in colours that premultiplying keeps. */
const BYTES = [10, 20, 30, 255, 40, 50, 60, 255, 70, 80, 90, 255, 100, 110, 120, 255, 130, 140, 150, 255, 255, 0, 255, 51];
const SEEN = [...BYTES.slice(12), ...BYTES.slice(0, 12)];

for (const { name, mode, before } of setups('cpu', 'webgl', 'bare-webgl', 'webgl2')) {
  test(`each kind of picture gives the same bytes in ${name}`, async () => {
    const program = async ({ mode, bytes }) => {
      const data = new ImageData(Uint8ClampedArray.from(bytes), 3, 2);
      const [canvas, offscreen] = [newCanvas(3, 2), new OffscreenCanvas(3, 2)];
      [canvas, offscreen].forEach((it) => it.getContext('2d').putImageData(data, 0, 0));
      const [image, scaled] = [new Image(), new Image(30, 7)].map((it) => Object.assign(it, { src: canvas.toDataURL() }));
      await Promise.all([image.decode(), scaled.decode()]);
      const kinds = { data, canvas, offscreen, image, scaled, bitmap: await createImageBitmap(canvas), frame: new VideoFrame(canvas, { timestamp: 0 }) };
      const gpu = new GPU({ mode });
      const kernel = (head, pixel, settings) =>
        gpu.createKernel(`function (${head}) { return Math.round(255 * ${pixel}[this.thread.y][this.thread.x >> 2][this.thread.x & 3]); }`, { output: [12, 2], flat: true, ...settings });
      const [counts, read, seen] = [spy('getImageData'), kernel('a', 'a'), {}];
      for (const [kind, it] of Object.entries(kinds)) {
        seen[kind] = [read(it), await read.exec(it), kernel('', 'this.constants.a', { constants: { a: it } })()].flatMap((result) => [...result]);
      }
      const [list, output] = [[image, newCanvas(3, 2), data, kinds.bitmap], [12, 2, 4]];
      const lists = [kernel('a', 'a[this.thread.z]', { output })(list), kernel('', 'this.constants.a[this.thread.z]', { output, constants: { a: list } })()];
      return { seen, lists: lists.map((it) => [...it]), isDirect: counts.getImageData === 0 };
    };
    const { seen, lists, isDirect } = await run(program, { mode, bytes: BYTES }, { before });
    for (const kind in seen) assert.deepEqual(seen[kind], [...SEEN, ...SEEN, ...SEEN], kind);
    assert.deepEqual(lists, Array(2).fill([...SEEN, ...Array(24).fill(0), ...SEEN, ...SEEN]));
    assert.equal(isDirect, mode !== 'cpu');
  });
}

for (const { name, mode } of setups('cpu', 'webgl', 'webgl2')) {
  test(`a video gives its present frame in ${name}`, async () => {
    const rows = await run(async (mode) => {
      const painter = newCanvas(16, 16).getContext('2d');
      const video = Object.assign(document.createElement('video'), { muted: true, srcObject: painter.canvas.captureStream() });
      ['red', 'blue'].forEach((fillStyle, at) => Object.assign(painter, { fillStyle }).fillRect(0, 8 * at, 16, 8));
      await video.play();
      const source = 'function (a) { const it = a[2 + 11 * this.thread.x][8]; return [Math.round(it[0]), Math.round(it[2])]; }';
      return new GPU({ mode }).createKernel(source, { output: [2] })(video).map((it) => [...it]);
    }, mode);
    assert.deepEqual(rows, [[0, 1], [1, 0]]);
  });

  test(`a picture with no size of its own, stretched pixels or no context is read as it is shown, in ${name}`, async () => {
    const corners = await run(async (mode) => {
      const filled = (width, height, fillStyle) => {
        const painter = Object.assign(newCanvas(width, height).getContext('2d'), { fillStyle });
        painter.fillRect(0, 0, width, height);
        return painter.canvas;
      };
      const svg = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1"><rect width="2" height="1" fill="red"/></svg>';
      const vector = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
      await vector.decode();
      const frame = (displayWidth) => new VideoFrame(filled(16, 16, 'red'), { timestamp: 0, displayWidth, displayHeight: 16 });
      const kernel = new GPU({ mode }).createKernel('function (a) { return Math.round(a[1][a[0].length - 2][this.thread.x]); }', { output: [4] });
      const pictures = [[vector, vector.naturalWidth, vector.naturalHeight], [frame(8), 8, 16], [frame(32), 32, 16], [new OffscreenCanvas(2, 2), 2, 2]];
      // A green picture of the same size comes first, so that one which isn't uploaded can't pass.
      return pictures.map(([it, width, height]) => (kernel(filled(width, height, 'lime')), [...kernel(it)]));
    }, mode);
    assert.deepEqual(corners, [[1, 0, 0, 1], [1, 0, 0, 1], [1, 0, 0, 1], [0, 0, 0, 0]]);
  });

  test(`a picture that can't be read is an error that says why, in ${name}`, async () => {
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"><rect width="2" height="2"/></svg>';
    const other = await serve({ files: { '/a.svg': svg }, headers: { 'Content-Type': 'image/svg+xml' } });
    const program = async ({ mode, origin }) => {
      const gpu = new GPU({ mode });
      const kernel = gpu.createKernel('function (a) { return a[0][0][3]; }', { output: [1] });
      const [foreign, tainted, good, closed] = [Object.assign(new Image(), { src: `${origin}/a.svg` }), newCanvas(), newCanvas(), await createImageBitmap(new ImageData(1, 1))];
      await foreign.decode();
      tainted.getContext('2d').drawImage(foreign, 0, 0);
      good.getContext('2d').fillRect(0, 0, 2, 2);
      closed.close();
      const list = gpu.createKernel('function (a) { return a[1][0][0][3]; }', { output: [1] });
      const constant = gpu.createKernel('function () { return this.constants.a[0][0][3]; }', { output: [1], constants: { a: foreign } });
      const calls = [foreign, tainted, await createImageBitmap(foreign), Object.assign(new Image(), { src: '/none.png' }), document.createElement('video'), closed].map((it) => () => kernel(it));
      calls.push(() => kernel.exec(foreign), constant, () => list([good, foreign]), () => list([good, newCanvas(3, 2)]));
      const errors = [];
      for (const call of calls) errors.push({ ...(await failure(call)), after: kernel(await createImageBitmap(good))[0] });
      return errors;
    };
    const errors = await run(program, { mode, origin: other.origin }).finally(other.close);
    const origin = /another origin/;
    [origin, origin, origin, /image that (isn't loaded|failed)/, /video that isn't loaded/, /closed/, origin, origin, origin, /different sizes/].forEach((words, at) => {
      assert.deepEqual([errors[at].kind, errors[at].after], ['Argument', 1], `call ${at}`);
      assert.match(errors[at].message, words);
    });
  });
}
