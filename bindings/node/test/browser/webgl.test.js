// WebGL's contexts: choosing, counting, losing and sharing them.
/* global failure, lose, newCanvas, playRealGpu, ramp, shown, spy, trackContexts */
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { SCRIPT, launch, withPage } = require('./chromium');
const { rampOf, run, scripts, setups } = require('./gl-support');

test('each mode has its context, its class and its tier', async () => {
  const found = await run(() => {
    const live = trackContexts();
    const flags = [GPU.isWebGLSupported, GPU.isWebGL2Supported, GPU.isGPUHTMLImageArraySupported, GPU.isHeadlessGLSupported, GPU.WebGL2Kernel.isSupported, live()];
    const modes = ['webgl', 'webgl2', 'headlessgl'].map((mode) => {
      const gpu = new GPU({ mode });
      const kernel = ramp(gpu);
      const isOwn = kernel.context === gpu.context && kernel.canvas.getContext(mode === 'webgl' ? mode : 'webgl2') === gpu.context;
      return [gpu.report.backend, gpu.report.kind, gpu.Kernel.name, isOwn];
    });
    return { flags, modes };
  });
  assert.deepEqual(found.flags, [true, true, true, false, true, 0]);
  assert.deepEqual(found.modes, [['gles2', 'software-gpu', 'WebGLKernel', true], ...Array(2).fill(['gles3', 'software-gpu', 'WebGL2Kernel', true])]);
});

test('without WebGL its modes are refused, and `auto` says why it took the CPU', async () => {
  const found = await run(async () => {
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
      return kind === '2d' ? getContext.call(this, kind, ...rest) : null;
    };
    return [GPU.isWebGLSupported, (await failure(() => new GPU({ mode: 'webgl2' }))).kind, new GPU().report.details['no GPU']];
  });
  assert.deepEqual(found, [false, 'Unavailable', 'this browser has no WebGL, or only a software driver for it']);
});

test('`auto` takes the CPU for a software driver, without a self-test, and still draws and calls GLSL', async () => {
  const found = await run(() => {
    const [live, counts, canvas] = [trackContexts(), spy('compileShader'), newCanvas()];
    const gpu = new GPU({ canvas });
    const cost = [counts.compileShader, live()];
    ramp(gpu)(7, 1);
    const given = newCanvas().getContext('webgl2');
    ramp(new GPU({ context: given }))(9, 1);
    const native = new GPU().addNativeFunction('twice', 'float twice(float x) { return 2.0 * x; }').createKernel('function () { return twice(this.thread.x); }', { output: [3] });
    return { report: gpu.report, cost, is2d: canvas.getContext('2d') !== null, pictures: [shown(canvas), shown(given.canvas)], native: [...native()] };
  });
  assert.equal(found.report.kind, 'cpu');
  assert.match(found.report.details['no GPU'], /software driver/);
  assert.deepEqual([found.cost, found.is2d, found.pictures, found.native], [[0, 0], true, [rampOf(7), rampOf(9)], [0, 2, 4]]);
});

test('`auto` takes a real GPU, leaves it while its context is lost, and shows doubles from the CPU', async () => {
  const found = await run(async () => {
    playRealGpu();
    const gpu = new GPU();
    const kernel = gpu.createKernel('function (a) { return a[this.thread.x] + this.constants.b[this.thread.x]; }', { output: [2], constants: { b: new Float32Array(999).fill(5) } });
    const call = () => [...kernel([1, 2]), kernel.backend.startsWith('gles')];
    const calls = [call()];
    const restore = await lose(gpu.context);
    calls.push(call());
    await restore();
    calls.push(call());
    ramp(gpu, { precision: 'double' })(3, 1);
    const [picture, draw, counts] = [shown(gpu.canvas), ramp(gpu), spy('readPixels', 'getBufferSubData')];
    for (let frame = 0; frame < 200; frame++) draw(frame, 1);
    return { backend: gpu.report.backend, calls, picture, counts };
  });
  const counts = { readPixels: 0, getBufferSubData: 0 };
  assert.deepEqual(found, { backend: 'gles3', calls: [[6, 7, true], [6, 7, false], [6, 7, true]], picture: rampOf(3), counts });
});

test('`auto` falls to WebGL 1 where WebGL 2 fails the self-test', async () => {
  const backend = await run(() => {
    playRealGpu();
    WebGL2RenderingContext.prototype.drawArrays = () => {};
    return new GPU({ canvas: newCanvas() }).report.backend;
  });
  assert.equal(backend, 'gles2');
});

for (const { name, mode } of setups('webgl', 'webgl2')) {
  test(`a lost context is an error until it is restored, in ${name}`, async () => {
    const found = await run(async (mode) => {
      const gpu = new GPU({ mode });
      const kernel = gpu.createKernel('function () { return this.constants.a[this.thread.x] + 1; }', { output: [2], pipeline: true, constants: { a: new Float32Array(999).fill(4) } });
      const [old, draw] = [kernel(), ramp(gpu)];
      draw(1, 1);
      const restore = await lose(gpu.context);
      const whileLost = [await failure(kernel), await failure(() => draw(1, 1)), await failure(() => kernel.exec())];
      await restore();
      draw(8, 1);
      const after = { numbers: [...kernel().toArray()], picture: shown(draw.canvas) };
      // Nothing is called between this loss and its end.
      await (await lose(gpu.context))();
      return { whileLost, stale: await failure(() => old.toArray()), after, again: [...kernel().toArray()] };
    }, mode);
    assert.deepEqual(found.whileLost.map((it) => it.kind), Array(3).fill('DeviceLost'));
    assert.match(found.stale.message, /stale: the WebGL context was lost/);
    assert.deepEqual([found.after, found.again], [{ numbers: [5, 5], picture: rampOf(8) }, [5, 5]]);
  });

  test(`${name} works in a worker`, async () => {
    const worker = `importScripts('${SCRIPT}');
      const gpu = new GPU({ mode: '${mode}' });
      const draw = gpu.createKernel('function () { this.color(1, 0, this.thread.x); }', { output: [2, 1], graphical: true });
      draw();
      const painter = new OffscreenCanvas(2, 1).getContext('2d');
      painter.drawImage(draw.canvas, 0, 0);
      gpu.createKernel('function (a) { return a[0][this.thread.x][2] + 1; }', { output: [2] }).exec(painter.canvas).then((it) => postMessage([...it]));`;
    const program = () => new Promise((onmessage, onerror) => Object.assign(new Worker('/worker.js'), { onmessage: (it) => onmessage(it.data), onerror }));
    assert.deepEqual(await run(program, null, { files: { '/worker.js': worker } }), [1, 2]);
  });
}

test('a hundred `GPU`s hold few contexts, and each shows its own picture', async () => {
  const found = await run(async () => {
    const [live, pages] = [trackContexts(), newCanvas().getContext('webgl')];
    const kernels = Array.from({ length: 100 }, (_, at) => ramp(new GPU({ mode: 'webgl2', canvas: at % 2 ? newCanvas() : undefined })));
    kernels.forEach((it, at) => it(at, 0.5));
    const [pictures, held] = [kernels.map((it) => shown(it.canvas)), live()];
    await kernels[0].gpu.destroy();
    const counts = [held, live(), new GPU({ mode: 'webgl2' }).context !== null];
    kernels[0](200, 1);
    return { pictures, counts, isLost: pages.isContextLost(), revived: shown(kernels[0].canvas) };
  });
  assert.deepEqual(found, { pictures: Array.from({ length: 100 }, (_, at) => rampOf(at)), counts: [5, 4, true], isLost: false, revived: rampOf(200) });
});

test('an asynchronous call compiles in parallel, and reads through a pixel buffer after a fence', async () => {
  const found = await run(async () => {
    const { prototype } = WebGL2RenderingContext;
    const { getExtension, getSupportedExtensions, getProgramParameter, readPixels } = prototype;
    const [NAME, seen] = ['KHR_parallel_shader_compile', { polls: 0, direct: 0 }];
    // Software drivers lack the extension, so the page plays one that takes three polls.
    Object.assign(prototype, {
      getExtension(name) { return name === NAME ? {} : getExtension.call(this, name); },
      getSupportedExtensions() { return [...getSupportedExtensions.call(this), NAME]; },
      getProgramParameter(program, name) { return name === 0x91b1 ? ++seen.polls > 2 : getProgramParameter.call(this, program, name); },
    });
    const kernel = new GPU({ mode: 'webgl2' }).createKernel('function (a) { return a * this.thread.x + this.thread.y; }', { output: [301, 7] });
    prototype.readPixels = function (...values) {
      seen.direct += typeof values[6] !== 'number';
      readPixels.apply(this, values);
    };
    const counts = spy('fenceSync', 'getBufferSubData');
    const rows = await kernel.exec(3);
    return { ...seen, isFenced: counts.fenceSync > 0 && counts.getBufferSubData > 0, isRight: rows.every((row, y) => row.every((it, x) => it === 3 * x + y)) };
  });
  assert.deepEqual(found, { polls: 3, direct: 0, isFenced: true, isRight: true });
});

test('a repeated call asks the driver nothing, and a dropped draw is an error', async () => {
  const found = await run(async () => {
    const kernel = new GPU({ mode: 'webgl2' }).createKernel('function (a) { return a[this.thread.x]; }', { output: [3] });
    for (let call = 0; call < 3; call++) kernel([1.5, 2, 3]);
    const counts = spy('getError', 'checkFramebufferStatus');
    kernel([4.5, 5, 6]);
    const asked = { ...counts };
    WebGL2RenderingContext.prototype.drawArrays = () => {};
    return [asked, (await failure(() => kernel([7.5, 8, 9]))).kind];
  });
  assert.deepEqual(found, [{ getError: 0, checkFramebufferStatus: 0 }, 'Device']);
});

for (const { name, mode, before } of setups('webgl', 'bare-webgl', 'webgl2')) {
  test(`the page's state neither breaks a call nor is changed by one, in ${name}`, async () => {
    const program = async (version) => {
      const gl = newCanvas(3, 2).getContext(version, { stencil: true, preserveDrawingBuffer: true });
      const is2 = version === 'webgl2';
      const switches = ['BLEND', 'CULL_FACE', 'DEPTH_TEST', 'SCISSOR_TEST', 'STENCIL_TEST', 'SAMPLE_ALPHA_TO_COVERAGE', ...(is2 ? ['RASTERIZER_DISCARD'] : [])];
      const stores = { PACK_ALIGNMENT: 8, UNPACK_ALIGNMENT: 8, UNPACK_FLIP_Y_WEBGL: 1, UNPACK_PREMULTIPLY_ALPHA_WEBGL: 1, ...(is2 && { PACK_ROW_LENGTH: 9, UNPACK_SKIP_PIXELS: 1 }) };
      switches.forEach((it) => gl.enable(gl[it]));
      Object.entries(stores).forEach(([it, value]) => gl.pixelStorei(gl[it], value));
      [gl.blendFunc(gl.ZERO, gl.ZERO), gl.cullFace(gl.FRONT_AND_BACK), gl.depthFunc(gl.NEVER), gl.stencilFunc(gl.NEVER, 0, 0), gl.scissor(1, 1, 0, 0)];
      [gl.viewport(1, 2, 3, 4), gl.colorMask(false, true, false, false), gl.clearColor(0.25, 0.5, 0.75, 1), gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer())];
      const buffers = ['ARRAY_BUFFER', ...(is2 ? ['PIXEL_PACK_BUFFER', 'PIXEL_UNPACK_BUFFER'] : [])];
      buffers.forEach((it) => gl.bindBuffer(gl[it], gl.createBuffer()));
      if (is2) gl.bindVertexArray(gl.createVertexArray());
      [gl.vertexAttribPointer(0, 3, gl.SHORT, true, 8, 4), gl.enableVertexAttribArray(2)];
      for (const unit of [0, 1, 5]) {
        [gl.activeTexture(gl.TEXTURE0 + unit), gl.bindTexture(gl.TEXTURE_2D, gl.createTexture())];
        if (is2) gl.bindSampler(unit, gl.createSampler());
      }
      const names = [...switches, ...Object.keys(stores), ...buffers.map((it) => `${it}_BINDING`), 'VIEWPORT', 'SCISSOR_BOX', 'COLOR_WRITEMASK', 'COLOR_CLEAR_VALUE'];
      names.push('FRAMEBUFFER_BINDING', 'CURRENT_PROGRAM', 'ACTIVE_TEXTURE', ...(is2 ? ['VERTEX_ARRAY_BINDING'] : []));
      const state = () => {
        const values = names.flatMap((it) => [gl.getParameter(gl[it])].flatMap((value) => (value?.length ? [...value] : value)));
        for (const it of ['ENABLED', 'SIZE', 'TYPE', 'STRIDE', 'BUFFER_BINDING']) values.push(...[0, 2].map((at) => gl.getVertexAttrib(at, gl[`VERTEX_ATTRIB_ARRAY_${it}`])));
        for (const unit of [0, 1, 5]) values.push(gl.activeTexture(gl.TEXTURE0 + unit), gl.getParameter(gl.TEXTURE_BINDING_2D), is2 && gl.getParameter(gl.SAMPLER_BINDING));
        return values;
      };
      const before = state();
      // The mode asks for the other version.
      const gpu = new GPU({ mode: is2 ? 'webgl' : 'webgl2', context: gl });
      const add = gpu.createKernel('function (a, b) { return a[this.thread.y][this.thread.x] + b[this.thread.y][this.thread.x][1]; }', { output: [3, 2] });
      const draw = ramp(gpu);
      draw(5, 1);
      const rows = [[1.5, 2, 3], [4, 5, 6]];
      const sums = [add(rows, gl.canvas), await add.exec(rows, gl.canvas)].map((it) => it.flatMap((row) => [...row].map((sum) => sum.toFixed(2))));
      ramp(gpu, { pipeline: true })(6, 1).texture.toString();
      return { sums, picture: shown(gl.canvas), changed: state().flatMap((it, at) => (it === before[at] ? [] : at)), error: gl.getError() };
    };
    const sums = ['1.50', '2.00', '3.00', '4.20', '5.20', '6.20'];
    assert.deepEqual(await run(program, mode, { before }), { sums: [sums, sums], picture: rampOf(5), changed: [], error: 0 });
  });
}

test("three.js shares its context, and draws with a kernel's textures as each call leaves them", async () => {
  const found = await run(async () => {
    const THREE = await import('/bindings/node/node_modules/three/build/three.module.js');
    const renderer = new THREE.WebGLRenderer();
    renderer.setSize(6, 4);
    renderer.outputColorSpace = THREE.LinearSRGBColorSpace;
    const gpu = new GPU({ mode: 'webgl2', canvas: renderer.domElement, context: renderer.getContext() });
    const picture = gpu.createKernel('function (red) { this.color(red, this.thread.y, 0); }', { output: [2, 2], graphical: true, pipeline: true });
    const numbers = gpu.createKernel('function (red) { return [red, this.thread.y, 0, 1]; }', { output: [2, 2], pipeline: true });
    const camera = new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1);
    return [picture, numbers].flatMap((kernel) => {
      const material = new THREE.MeshBasicMaterial({ map: new THREE.ExternalTexture(kernel(0).texture) });
      const scene = new THREE.Scene().add(new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material));
      return [0.2, 0.4].map((red) => {
        kernel(red);
        renderer.render(scene, camera);
        const bytes = shown(renderer.domElement);
        return [bytes.length / 4, ...bytes.slice(0, 2), ...bytes.slice(-4, -2)];
      });
    });
  });
  const frames = [[24, 51, 255, 51, 0], [24, 102, 255, 102, 0]];
  assert.deepEqual(found, [...frames, ...frames]);
});

test("Chromium's own SwiftShader runs both versions, and `auto` passes it over", async () => {
  const browser = await launch([]);
  const program = () => {
    const source = 'function (a) { let sum = 0; for (let i = 0; i <= this.thread.x; i++) sum += a[i]; return sum; }';
    const modes = ['webgl', 'webgl2'].map((mode) => {
      const gpu = new GPU({ mode });
      ramp(gpu)(4, 1);
      const sums = [...gpu.createKernel(source, { output: [3] })([0.5, 2, 4])];
      return { sums, picture: shown(gpu.canvas), isSwiftShader: gpu.report.device.includes('SwiftShader') };
    });
    return [...modes, new GPU().report.kind];
  };
  const found = await withPage(browser, { scripts }, (page) => page.evaluate(program)).finally(() => browser.close());
  const each = { sums: [0.5, 2.5, 6.5], picture: rampOf(4), isSwiftShader: true };
  assert.deepEqual(found, [each, each, 'cpu']);
});
