// Mode `webgpu`: how its module loads, its promises, its pictures and its failures.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { SCRIPT } = require('./chromium');
const { serve } = require('./server');
const { inPage, onPage } = require('./support');

const SECOND = SCRIPT.replace('browser', 'webgpu');

/** What the programs below share. */
function helpers() {
  globalThis.failure = (action) => Promise.resolve().then(action).then(() => 'there was no error', (it) => `${it.kind}: ${it.message}`);
  globalThis.plain = (value) => (typeof value === 'object' ? Array.from(value, globalThis.plain) : value);
  globalThis.doubler = (gpu, settings) => gpu.createKernel('function (a) { return a[this.thread.x] * 2; }', { output: [2], ...settings });
  globalThis.opened = async (settings) => {
    const gpu = new GPU({ mode: 'webgpu', ...settings });
    await globalThis.doubler(gpu)([1, 2]);
    return gpu;
  };
  /** Records the calls of a method, each as its receiver. */
  globalThis.spy = ({ prototype }, name) => {
    const [calls, method] = [[], prototype[name]];
    prototype[name] = function (...values) {
      calls.push(this);
      return method.apply(this, values);
    };
    return calls;
  };
}
/* global failure, plain, doubler, opened, spy */

const run = (program, options) => inPage(program, { before: helpers, ...options });

test('its module is fetched only for that mode, from beside a script of another origin', async () => {
  const cdn = await serve();
  await onPage({ scripts: [cdn.origin + SCRIPT], before: helpers }, async (page) => {
    const requests = [];
    page.on('request', (it) => requests.push(it.url()));
    const probes = await page.evaluate(async () => [plain(doubler(new GPU({ mode: 'cpu' }))([1, 2])), GPU.isWebGPUSupported, await GPU.isWebGPUAvailable()]);
    assert.deepEqual([probes, requests.filter((it) => it.includes('webgpu'))], [[[2, 4], true, true], []]);
    const report = await page.evaluate(async () => (await opened({ mode: 'wgpu' }), await opened()).report);
    assert.deepEqual([report.backend, report.details.interface, report.device !== ''], ['wgpu', 'WebGPU', true]);
    assert.deepEqual(requests.filter((it) => it.includes('webgpu')), [cdn.origin + SECOND]);
  }).finally(cdn.close);
});

test('it runs in a worker, and draws there', async () => {
  const worker = async () => {
    const paint = new GPU({ mode: 'webgpu' }).createKernel(function (red) { this.color(red, 0, 1); }, { output: [1, 1], graphical: true });
    await paint(1);
    postMessage([[...(await paint.getPixels())], paint.context.constructor.name]);
  };
  const files = { '/worker.js': `importScripts('${SCRIPT}'); (${worker})().catch((error) => postMessage(error.message));` };
  const answer = await run(() => new Promise((resolve) => (new Worker('/worker.js').onmessage = ({ data }) => resolve(data))), { files });
  assert.deepEqual(answer, [[255, 0, 255, 255], 'GPUCanvasContext']);
});

test('a missing module, a missing adapter and a browser without WebGPU each say so', async () => {
  await onPage({ before: helpers }, async (page) => {
    await page.route(`**${SECOND}`, (route) => route.fulfill({ status: 404 }), { times: 1 });
    const call = () => page.evaluate(() => failure(async () => (globalThis.result = plain(await (globalThis.kernel ??= doubler(new GPU({ mode: 'webgpu' })))([1, 2])))));
    assert.match(await call(), /^Unavailable: .*http.*percell-webgpu\.min\.js, which didn't load/);
    await page.evaluate(() => void (navigator.gpu.requestAdapter = async () => null));
    assert.match(await call(), /^Unavailable: .*offers no adapter/);
    assert.deepEqual(await page.evaluate(async () => [GPU.isWebGPUSupported, await GPU.isWebGPUAvailable()]), [true, false]);
    await page.evaluate(() => delete navigator.gpu.requestAdapter);
    assert.deepEqual([await call(), await page.evaluate(() => globalThis.result)], ['there was no error', [2, 4]]);
  });
  const [supported, available, error] = await run(async () => {
    delete Navigator.prototype.gpu;
    return [GPU.isWebGPUSupported, await GPU.isWebGPUAvailable(), await failure(() => new GPU({ mode: 'webgpu' }))];
  });
  assert.deepEqual([supported, available], [false, false]);
  assert.match(error, /^Unavailable: .*no `navigator.gpu`/);
});

test('calls run in order, on their arguments and settings as they were, while the device opens and after', async () => {
  const rounds = await run(async () => {
    const round = async () => {
      const [gpu, values, table] = [new GPU({ mode: 'webgpu' }), Float32Array.of(1, 2, 3), [10, 20, 30]];
      const kernel = gpu.createKernel(function (a) { return a[this.thread.x] + this.constants.table[this.thread.x]; }, { output: [2], constants: { table } });
      kernel.build(values);
      const twice = doubler(gpu);
      const pipeline = gpu.createPipeline((a) => twice(twice(a)));
      const calls = [kernel(values), gpu.reduce(values, 'sum'), pipeline(values)];
      [values[0], table[1]] = [5, 40];
      calls.push(kernel.setOutput([3])(values), gpu.reduceRows([[1, 7], [4, 2]], 'max'));
      values.fill(0);
      const refusals = [await failure(() => gpu.createKernel('a => a', { precision: 'double' })(1)), await failure(() => kernel(true))];
      return { built: kernel.built, results: plain(await Promise.all(calls)), refusals: refusals.map((it) => it.split(':')[0]) };
    };
    const order = [];
    const kernel = doubler(new GPU({ mode: 'webgpu' }));
    const ordered = [0, 1, 2, 3].map((at) => kernel([at, at]).then(() => order.push(at)));
    const rounds = [await round(), await round()];
    await Promise.all(ordered);
    return rounds.map((it) => ({ ...it, order }));
  });
  const expected = { built: true, results: [[11, 22], 6, [4, 8], [15, 42, 33], [7, 4]], refusals: ['Unsupported', 'Kernel'], order: [0, 1, 2, 3] };
  assert.deepEqual(rounds, [expected, expected]);
});

test('textures feed kernels, constants, maps and reductions, and are read by promises', async () => {
  const outcome = await run(async () => {
    const gpu = await opened();
    const step = gpu.createKernel(function (a) { return (a[this.thread.x] * 31 + 7) % 1000000007; }, { output: [2], pipeline: true });
    let state = await step([1, 2]);
    for (let frame = 1; frame < 100; frame++) {
      const next = await step(state);
      state.delete();
      state = next;
    }
    const small = await doubler(gpu, { pipeline: true })([1.5, 4]);
    const mapped = await gpu.createKernelMap({ half: function half(x) { return x / 2; } }, 'function (a) { return half(a[this.thread.x]) + 1; }', { output: [2] })(small);
    const cleared = small.clone();
    cleared.clear();
    return {
      isPromise: state.toArray() instanceof Promise,
      state: plain(await state.toArray()),
      unsized: plain(await gpu.createKernel(function (a) { return a[this.thread.x] % 10; })(state)),
      constant: plain(await gpu.createKernel(function () { return this.constants.c[1]; }, { output: [1], constants: { c: small } })()),
      mapped: plain([mapped.half, mapped.result]),
      reduced: [await gpu.reduce(state, 'max'), await gpu.reduce(small, 'argmin')],
      cleared: plain([await cleared.toArray(), await small.toArray()]),
      deleted: await failure(() => (small.delete(), small.toArray())),
    };
  });
  const state = [1, 2].map((start) => Array.from({ length: 100 }).reduce((it) => (it * 31 + 7) % 1000000007, start));
  assert.deepEqual(outcome, {
    isPromise: true, state, unsized: state.map((it) => it % 10), constant: [8], mapped: [[1.5, 4], [2.5, 5]],
    reduced: [Math.max(...state), 0], cleared: [[0, 0], [3, 8]], deleted: 'Argument: the texture was deleted',
  });
});

test("it takes another mode's textures, and whatever would have to wait for its own is an error", async () => {
  const { taken, refusals } = await run(async () => {
    const [gpu, taken] = [new GPU({ mode: 'webgpu' }), []];
    for (const mode of ['webgl2', 'cpu', 'webgl2']) taken.push(plain(await doubler(gpu)(doubler(new GPU({ mode }), { pipeline: true })([1, 2]))));
    const own = await doubler(gpu, { pipeline: true })([1, 2]);
    const refusals = [
      await failure(() => doubler(new GPU({ mode: 'cpu' }))(own)),
      await failure(() => gpu.createKernel('a => a[0][0]', { output: [1] })([own, own])),
      await failure(() => doubler(gpu).setAsyncMode(false)([1, 2])),
    ];
    return { taken, refusals };
  });
  assert.deepEqual(taken, [[4, 8], [4, 8], [4, 8]]);
  [/^Argument: .*another mode/, /^Unsupported: .*await texture.toArray/, /^Unsupported: .*asyncMode/].forEach((it, at) => assert.match(refusals[at], it));
});

test('a graphical kernel draws on its own canvas or the page\'s, and reads back no pixels', async () => {
  const outcomes = await run(async () => {
    await opened();
    const [outcomes, sizes, { mapAsync }] = [[], [], GPUBuffer.prototype];
    GPUBuffer.prototype.mapAsync = function (...values) {
      sizes.push(this.size);
      return mapAsync.apply(this, values);
    };
    const canvas = () => document.createElement('canvas');
    for (const settings of [{}, { canvas: canvas() }, { context: canvas().getContext('webgpu') }, { context: canvas().getContext('2d') }]) {
      const paint = new GPU({ mode: 'webgpu', ...settings }).createKernel(function () { this.color(this.thread.x / 255, this.thread.y / 255, 1); }, { output: [33, 20], graphical: true });
      sizes.length = 0;
      await paint();
      const [copy, isUnread] = [new OffscreenCanvas(33, 20).getContext('2d'), sizes.every((it) => it < 33 * 20 * 4)];
      copy.drawImage(settings.canvas ?? settings.context?.canvas ?? paint.canvas, 0, 0);
      outcomes.push({ isUnread, shown: [...copy.getImageData(0, 0, 33, 20).data], pixels: [...(await paint.getPixels())] });
    }
    return outcomes;
  });
  const pixels = Array.from({ length: 33 * 20 }, (_, at) => [at % 33, 19 - Math.floor(at / 33), 255, 255]).flat();
  assert.deepEqual(outcomes, Array(4).fill({ isUnread: true, shown: pixels, pixels }));
});

test('images, canvases and videos go straight to the GPU, with the bytes and the errors of the CPU', async () => {
  const elsewhere = await serve({ files: { '/dot.png': Buffer.from('iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==', 'base64') } });
  const program = async (foreignAddress) => {
    const [width, height] = [20, 12];
    const bytes = Uint8ClampedArray.from({ length: width * height * 4 }, (_, at) => (at % 4 === 3 ? 255 : (at * 37) % 256));
    // A video keeps colour at half its resolution, but black and white as they are.
    const stripes = bytes.map((it, at) => (at % 4 === 3 || (at >> 2) % 5 < 2 ? 255 : 0));
    const drawn = (canvas, pixels = bytes) => (canvas.getContext('2d').putImageData(new ImageData(pixels, width), 0, 0), canvas);
    const [canvas, film] = [bytes, stripes].map((it) => drawn(Object.assign(document.createElement('canvas'), { width, height }), it));
    const loaded = (src) => new Promise((resolve) => Object.assign(new Image(), { src, onload: ({ target }) => resolve(target) }));
    const video = Object.assign(document.createElement('video'), { muted: true, srcObject: film.captureStream() });
    await Promise.all([video.play(), drawn(film, stripes)]);
    const sources = [canvas, await loaded(canvas.toDataURL()), await createImageBitmap(canvas), drawn(new OffscreenCanvas(width, height)), video];
    const source = 'function (image) { const pixel = image[this.thread.y][this.thread.x]; this.color(pixel[0], pixel[1], pixel[2], pixel[3]); }';
    const [copy, onCpu] = ['webgpu', 'cpu'].map((mode) => new GPU({ mode }).createKernel(source, { output: [width, height], graphical: true }));
    const through = async (kernel, image) => (await kernel(image), [...(await kernel.getPixels())]);
    const [early, copies, reads, results] = [await through(copy, canvas), spy(GPUQueue, 'copyExternalImageToTexture'), spy(CanvasRenderingContext2D, 'getImageData'), []];
    for (const image of sources) results.push(await through(copy, image));
    const second = new GPU({ mode: 'webgpu' }).createKernel(source.replace('image[', 'image[1]['), { output: [width, height], graphical: true });
    results.push(await through(second, [film, canvas]));
    const counts = [copies.length, reads.length];
    const bad = [await loaded(foreignAddress), new Image()];
    const errors = await Promise.all([copy, onCpu].map((kernel) => Promise.all(bad.map((it) => failure(() => kernel(it))))));
    return { bytes: [...bytes], stripes: [...stripes], results: [early, ...results], counts, errors };
  };
  const { bytes, stripes, results, counts, errors } = await run(program, { value: `${elsewhere.origin}/dot.png` }).finally(elsewhere.close);
  assert.deepEqual(results.map(String), [...Array(5).fill(bytes), stripes, bytes].map(String));
  assert.deepEqual(counts, [7, 0]);
  assert.deepEqual(errors[0], errors[1]);
  assert.match(errors[0].join('\n'), /^Argument: .*another origin.*\nArgument: .*isn't loaded/);
});

test('a lost device fails its calls and its textures, and then kernels and pipelines work again', async () => {
  const { errors, again } = await run(async () => {
    const devices = spy(GPUDevice, 'createBuffer');
    const gpu = await opened();
    const kernel = gpu.createKernel(function (a) { return a[this.thread.x] + this.constants.c[this.thread.x]; }, { output: [2], constants: { c: [10, 20] } });
    const [pipeline, texture] = [gpu.createPipeline((a) => kernel(kernel(a))), await doubler(gpu, { pipeline: true })([1, 2])];
    await pipeline([1, 2]);
    const calls = [kernel([1, 2]), kernel([3, 4])];
    devices[0].destroy();
    const errors = await Promise.all(calls.map((it) => failure(() => it)));
    errors.push(await failure(() => texture.toArray()), await failure(() => kernel(texture)));
    const again = plain([await kernel([1, 2]), await pipeline([1, 2])]);
    return { errors: [...errors, await failure(() => kernel(texture))], again };
  });
  assert.deepEqual([errors.map((it) => it.split(':')[0]), again], [Array(5).fill('DeviceLost'), [[11, 22], [21, 42]]]);
});

test('what WebGPU refuses is an error, never zeros, and the next call works', async () => {
  const { errors, again } = await run(async () => {
    const [gpu, errors] = [await opened(), []];
    /** Spoils the next call of one of the device's methods. */
    const spoil = (name, change) => {
      const method = GPUDevice.prototype[name];
      GPUDevice.prototype[name] = function (request) {
        GPUDevice.prototype[name] = method;
        return method.call(this, { ...request, ...change });
      };
    };
    const [ramp, sum] = [gpu.createKernel('function () { return this.thread.x; }', { output: [5000] }), gpu.createKernel('(a, b) => a + b', { output: [1] })];
    spoil('createBuffer', { usage: 0 });
    errors.push(await failure(ramp));
    spoil('createShaderModule', { code: 'nonsense' });
    errors.push(await failure(() => sum(1, 2)));
    const { popErrorScope } = GPUDevice.prototype;
    GPUDevice.prototype.popErrorScope = function () {
      GPUDevice.prototype.popErrorScope = popErrorScope;
      return popErrorScope.call(this).then(() => new globalThis.GPUOutOfMemoryError('none left'));
    };
    errors.push(await failure(ramp));
    const endless = 'function () { let n = 0; while (this.thread.x >= 0) n++; return n; }';
    errors.push(await failure(async () => (await doubler(gpu, { pipeline: true })(await gpu.createKernel(endless, { output: [2], pipeline: true })())).toArray()));
    errors.push(await failure(gpu.createKernel(endless.replace('return n', 'this.color(n, 0, 0)'), { output: [1, 1], graphical: true })));
    const nested = Array.from({ length: 64 }).reduce((inner, _, at) => `if (a[${at}] > 0) { for (let i = 0; i < a[0]; i++) x *= 1.5; ${inner} }`, '');
    errors.push(await failure(() => gpu.createKernel(`function (a) { let x = 1; ${nested} return x; }`, { output: [1] })(new Float32Array(64))));
    return { errors, again: [(await ramp())[4999], (await sum(1, 2))[0]] };
  });
  [/^Device: WebGPU refused: .*usage/is, /^Device: WebGPU refused: .*nonsense/s, /^OutOfMemory/, /^LoopLimit/, /^LoopLimit/, /^Limit/].forEach((it, at) => assert.match(errors[at], it));
  assert.deepEqual(again, [4999, 3]);
});

test('a trap in the middle of a run fails the calls that wait, and the next call works', async () => {
  const { errors, again } = await run(async () => {
    const [kernel, { submit }] = [doubler(await opened()), GPUQueue.prototype];
    await kernel([1, 2]);
    const calls = [kernel([1, 2]), kernel([3, 4]), kernel([5, 6])];
    GPUQueue.prototype.submit = () => {
      GPUQueue.prototype.submit = submit;
      throw new WebAssembly.RuntimeError('unreachable');
    };
    const errors = await Promise.all(calls.map((it) => failure(() => it)));
    return { errors: errors.slice(1).map((it) => it.split(':')[0]), again: plain(await kernel([1, 2])) };
  });
  assert.deepEqual([errors, again], [['Internal', 'Internal'], [2, 4]]);
});

test('a feedback loop reuses its buffers and seldom waits, and a long run leaves the page idle', async () => {
  const { created, waits, polls } = await run(async () => {
    const gpu = await opened();
    const step = gpu.createKernel(function (a) { return a[this.thread.x] * 0.5 + 1; }, { output: [1000], pipeline: true });
    let [state, buffers, maps] = [await step(new Float32Array(1000))];
    for (let frame = 0; frame < 520; frame++) {
      if (frame === 200) [buffers, maps] = [spy(GPUDevice, 'createBuffer'), spy(GPUBuffer, 'mapAsync')];
      const next = await step(state);
      state.delete();
      state = next;
    }
    const [created, waits, { queueMicrotask }] = [buffers.length, maps.length, globalThis];
    let polls = 0;
    globalThis.queueMicrotask = (work) => (polls++, queueMicrotask(work));
    await gpu.createKernel(function () { let s = 0; for (let i = 0; i < 200000; i++) s = s * 0.5 + this.thread.x; return s; }, { output: [256] })();
    return { created, waits, polls };
  });
  // The host runs 64 calls ahead, and then waits for half of them.
  assert.deepEqual({ created, waits }, { created: 0, waits: 10 });
  assert.ok(polls > 0 && polls < 30, `it was polled ${polls} times`);
});

test("the browser's compiler takes a shader that has barriers", async () => {
  const { cells, errors } = await run(async () => {
    const [modules, { createShaderModule }] = [[], GPUDevice.prototype];
    GPUDevice.prototype.createShaderModule = function (descriptor) {
      const module = createShaderModule.call(this, descriptor);
      if (descriptor.code.includes('workgroupBarrier')) modules.push(module);
      return module;
    };
    const product = function (a, b) {
      let sum = 0;
      for (let i = 0; i < 512; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
      return sum;
    };
    const kernel = (await opened()).createKernel(product, { output: [512, 512] });
    const matrix = GPU.input(Float32Array.from({ length: 512 * 512 }, (_, at) => (at % 5) + 0.5), [512, 512]);
    // The third long run is the first to try work-group memory.
    await kernel(matrix, matrix);
    await kernel(matrix, matrix);
    const cells = [...(await kernel(matrix, matrix))[300].slice(100, 105)];
    const reports = await Promise.all(modules.map((it) => it.getCompilationInfo()));
    return { cells, errors: reports.map(({ messages }) => messages.filter((it) => it.type === 'error').map((it) => it.message)) };
  });
  const element = (row, column) => ((row * 512 + column) % 5) + 0.5;
  const cell = (x) => Array.from({ length: 512 }, (_, i) => element(300, i) * element(i, x)).reduce((a, b) => a + b);
  assert.deepEqual(cells, [100, 101, 102, 103, 104].map(cell));
  assert.deepEqual(errors, [[]]);
});
