// Graphical kernels, and the canvases that they draw on.
/* global failure, newCanvas, ramp, shown, spy */
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { rampOf, run, setups } = require('./gl-support');

for (const { name, mode } of setups('cpu', 'webgl', 'webgl2')) {
  test(`a kernel draws on its own canvas, or on any that it is given, in ${name}`, async () => {
    const found = await run(async (mode) => {
      const pictures = [];
      const draw = (kernel, canvas = kernel.canvas) => [kernel(pictures.length, 1), pictures.push(shown(canvas))];
      const gpu = new GPU({ mode });
      const own = ramp(gpu);
      draw(own);
      for (const kind of [null, '2d', 'webgl', 'webgl2']) {
        const targets = [0, 1, 2].map(() => newCanvas()).map((canvas) => ({ canvas, context: kind && canvas.getContext(kind) }));
        draw(ramp(new GPU({ mode, canvas: targets[0].canvas })), targets[0].canvas);
        draw(ramp(gpu, { canvas: targets[1].canvas }), targets[1].canvas);
        draw(kind ? ramp(gpu).setContext(targets[2].context) : ramp(gpu).setCanvas(targets[2].canvas), targets[2].canvas);
      }
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const image = Object.assign(new Image(), { src: own.canvas.toDataURL() });
      await image.decode();
      return { pictures, later: [shown(image), [...own.getPixels()]] };
    }, mode);
    assert.deepEqual(found, { pictures: Array.from({ length: 13 }, (_, at) => rampOf(at)), later: [rampOf(0), rampOf(0)] });
  });

  test(`the canvas is sized by a build, a call and a new output, in ${name}`, async () => {
    const sizes = await run((mode) => {
      const kernel = ramp(new GPU({ mode }));
      return [() => kernel.build(0, 1), () => kernel.setOutput([5, 4]), () => kernel(0, 1)].map((step) => [step(), `${kernel.canvas.width} ${kernel.canvas.height}`][1]);
    }, mode);
    assert.deepEqual(sizes, ['3 2', '5 4', '5 4']);
  });
}

test('a GPU mode is opaque, unless the page made the context', async () => {
  const alphas = await run(() => {
    const given = (kind, attributes) => ({ mode: 'webgl2', context: newCanvas().getContext(kind, attributes) });
    return [{ mode: 'cpu' }, { mode: 'gpu' }, { mode: 'webgl2' }, given('webgl2', { premultipliedAlpha: false }), given('2d')].map((settings) => {
      const kernel = ramp(new GPU(settings));
      kernel(255, 0.2);
      return shown(kernel.canvas).slice(2, 4);
    });
  });
  assert.deepEqual(alphas, [[255, 51], [255, 255], [255, 255], [255, 51], [255, 51]]);
});

for (const { name, mode } of setups('webgl', 'webgl2')) {
  test(`frames are never read back, and the page can read the last, in ${name}`, async () => {
    const found = await run(async (mode) => {
      const all = [{ mode }, { mode, context: newCanvas().getContext(mode) }, { mode, context: newCanvas().getContext('2d') }].map((it) => new GPU(it));
      const counts = spy('readPixels', 'getBufferSubData', 'getImageData', 'putImageData');
      const pictures = all.map((gpu) => {
        const step = gpu.createKernel('function (a) { return a[this.thread.x] + 0.5; }', { output: [1], pipeline: true });
        const draw = gpu.createKernel('function (a) { this.color(this.thread.x / 5, this.thread.y / 5, a[0] / 255); }', { output: [3, 2], graphical: true });
        // Hundreds of undeleted textures in one task would be moved to the host.
        for (let frame = 0, last = [0], next; frame < 300; frame++, last.delete?.(), last = next) draw((next = step(last)));
        return draw.canvas;
      });
      const [read, gl, corner] = [{ ...counts }, all[0].context, new Uint8Array(4)];
      gl.readPixels(2, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, corner);
      return { read, pictures: pictures.map(shown), corner: [...corner] };
    }, mode);
    assert.deepEqual(found, { read: { readPixels: 0, getBufferSubData: 0, getImageData: 0, putImageData: 0 }, pictures: Array(3).fill(rampOf(150)), corner: [102, 0, 150, 255] });
  });

  test(`a frame's fault is reported once, by a later call, in ${name}`, async () => {
    const found = await run(async (mode) => {
      const source = 'function (step) {\n  let x = 1;\n  while (x < 9) x += step;\n  this.color(x / 255, 0, 0);\n}';
      const kernel = new GPU({ mode }).createKernel(source, { output: [2, 2], graphical: true });
      const counts = spy('readPixels', 'getBufferSubData');
      for (let frame = 0; frame < 100; frame++) await new Promise((resolve) => setTimeout(resolve, 0, kernel(1.5)));
      const reads = counts.readPixels + counts.getBufferSubData;
      const logged = new Promise((resolve) => (console.error = resolve));
      kernel(0);
      const faults = [(await logged).kind, await failure(() => kernel(1.5)), await failure(() => kernel(0)), await failure(() => kernel.getPixels())];
      kernel(1.5);
      return { reads, faults: faults.map((it) => (it?.kind ? `${it.kind} ${it.line}` : it)), red: kernel.getPixels()[0] };
    }, mode);
    assert.deepEqual([found.faults, found.red], [['LoopLimit', 'LoopLimit 3', null, 'LoopLimit 3'], 10]);
    // WebGL 1 has no other way to find out.
    if (mode === 'webgl2') assert.equal(found.reads, 0);
  });
}

test('a heavy frame goes in chunks, and an awaited one waits for a fence, with no readback', async () => {
  const found = await run(async () => {
    const source = 'function (n) { let x = 0; for (let i = 0; i < n; i++) x = x * 0.5 + (this.thread.x % 2) * 0.1; this.color(x, 0, 0); }';
    const kernel = new GPU({ mode: 'webgl2' }).createKernel(source, { output: [512, 512], graphical: true });
    const counts = spy('readPixels', 'getBufferSubData', 'drawArrays');
    kernel(400);
    const isChunked = counts.drawArrays > 4;
    await kernel.exec(400);
    return [isChunked, counts.readPixels + counts.getBufferSubData, shown(kernel.canvas).at(-4)];
  });
  assert.deepEqual(found, [true, 0, 51]);
});
