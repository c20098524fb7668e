// Feedback loops leave memory flat, whether or not they delete their textures.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { SETUPS } = require('./setups');
const { inPage } = require('./support');

const FRAMES = 10_000;

/** Makes the page count its GPU's live objects, and note each WebAssembly memory. */
function count() {
  const counts = (globalThis.counts = { objects: 0, memories: [] });
  const follow = (Class, name, change) => {
    const original = Class.prototype[name];
    Class.prototype[name] = function (...values) {
      counts.objects += change;
      return original.apply(this, values);
    };
  };
  for (const Class of [WebGLRenderingContext, WebGL2RenderingContext]) {
    for (const kind of ['Texture', 'Buffer', 'Framebuffer']) [['create', 1], ['delete', -1]].forEach(([verb, change]) => follow(Class, verb + kind, change));
  }
  follow(GPUDevice, 'createBuffer', 1);
  follow(GPUBuffer, 'destroy', -1);
  const construct = (Class, values) => {
    const instance = new Class(...values);
    counts.memories.push(...Object.values(instance.exports).filter((it) => it instanceof WebAssembly.Memory));
    return instance;
  };
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, { construct });
}

/** Gives the most objects and bytes in each half of the loop, and its last state. */
async function loop({ mode, frames, deletes, yields }) {
  const source = function (a) { return (a[this.thread.y][this.thread.x] + 0.25) % 1024; };
  const step = new GPU({ mode }).createKernel(source, { output: [32, 32], pipeline: true });
  const [halves, channel] = [[0, 1].map(() => ({ objects: 0, bytes: 0 })), new MessageChannel()];
  let state = await step(GPU.input(new Float32Array(1024), [32, 32]));
  for (let frame = 1; frame < frames; frame++) {
    const [last, next] = [state, step(state)];
    state = next instanceof Promise ? await next : next;
    if (deletes) last.delete();
    if (yields) await new Promise((resolve) => ((channel.port1.onmessage = resolve), channel.port2.postMessage(0)));
    const [half, { objects, memories }] = [halves[Number(2 * frame >= frames)], globalThis.counts];
    half.objects = Math.max(half.objects, objects);
    half.bytes = memories.reduce((sum, it) => sum + it.buffer.byteLength, 0);
  }
  return { halves, last: (await state.toArray())[31][31] };
}

const WAYS = {
  'deletes its textures': { deletes: true, modes: ['cpu', 'webgl'] },
  'leaves them, a frame a task': { yields: true, modes: ['webgl2', 'webgpu'] },
  'leaves them, all in one task': { modes: ['cpu', 'webgl2'] },
};

for (const { name: mode } of SETUPS) {
  for (const [name, way] of Object.entries(WAYS).filter(([, it]) => it.modes.includes(mode))) {
    test(`a loop on ${mode} that ${name}`, async () => {
      const { halves: [early, late], last } = await inPage(loop, { value: { mode, frames: FRAMES, ...way }, before: count });
      assert.equal(last, (FRAMES * 0.25) % 1024);
      assert.ok(early.bytes > 0 && late.bytes - early.bytes < 2 ** 20, `WebAssembly's memory grew from ${early.bytes} to ${late.bytes}`);
      assert.ok(late.objects < (way.deletes ? 200 : 1500), `${late.objects} objects were alive at once`);
    });
  }
}

test('a texture that had to leave the GPU keeps its contents', async () => {
  const program = () => {
    const gpu = new GPU({ mode: 'webgl2' });
    const make = gpu.createKernel(function (n) { return [n * 1000003, this.thread.x]; }, { output: [2], pipeline: true });
    const textures = Array.from({ length: 400 }, (_, at) => make(at));
    const sum = gpu.createKernel(function (a) { return a[1][0] + a[1][1]; }, { output: [1] });
    return [[...textures[99].toArray()[1]], sum(textures[99])[0], sum(textures[399])[0]];
  };
  assert.deepEqual(await inPage(program), [[99 * 1000003, 1], 99 * 1000003 + 1, 399 * 1000003 + 1]);
});
