// Results that are kept.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { GPU, Texture } = require('..');
const { MODES, inModes, floats, refused, inProcess } = require('./support');

const NEXT = 'function (a) { return a[this.thread.y][this.thread.x] + 1; }';

inModes(MODES, (gpu) => {
  test('a texture is fed back, cloned and cleared', () => {
    const next = gpu.createKernel(NEXT, { output: [2, 1], outputToTexture: true });
    const first = next([[1, 2]]);
    const [second, clone] = [next(first), first.clone()];
    first.clear();
    assert.deepEqual([first, second, clone].map((it) => it.toArray()), [[floats(0, 0)], [floats(3, 4)], [floats(2, 3)]]);
    assert.ok(clone instanceof Texture && !(clone.toArray() instanceof Texture));
    assert.deepEqual([clone.output, [...clone.dimensions], clone.type, clone.kernel], [[2, 1], [2, 1, 1], 'ArrayTexture(1)', next]);
    first.delete();
    first.delete();
    assert.deepEqual(next(clone).toArray(), [floats(3, 4)]);
  });

  test('a large texture of vectors goes on to the next kernel', async () => {
    const pairs = gpu.createKernel('function () { return [this.thread.x, this.thread.y]; }', { output: [50, 40], pipeline: true });
    const pick = gpu.createKernel('a => a[39][49]', { output: [1] });
    assert.deepEqual([pick(pairs()), pick(await pairs.exec()), pick(pairs().clone())], Array(3).fill([floats(49, 39)]));
    assert.deepEqual(pairs().toArray()[3][2], floats(2, 3));
  });
});

test('on the CPU a texture is also its array', () => {
  const gpu = new GPU({ mode: 'cpu' });
  const next = gpu.createKernel(NEXT, { pipeline: true });
  const rows = next([[1, 2], [3, 4]]);
  assert.deepEqual(rows, [floats(2, 3), floats(4, 5)]);
  rows[0][0] = 10;
  rows[1] = [20, 30];
  assert.deepEqual(next(rows), [floats(11, 4), floats(21, 31)]);

  const pairs = gpu.createKernel('function () { return [this.thread.x, 1]; }', { output: [2000], pipeline: true })();
  assert.deepEqual([Array.isArray(pairs), pairs.length, pairs[1999]], [true, 2000, floats(1999, 1)]);
  pairs[5][1] = 8;
  assert.deepEqual(gpu.createKernel('a => a[5][1]', { output: [1] })(pairs), floats(8));
});

test("a GPU mode's texture has a class that names its layout, on any backend", () => {
  for (const mode of ['gpu', 'headlessgl']) {
    const made = (source, settings) => new GPU({ mode }).createKernel(source, { output: [2], pipeline: true, ...settings })();
    const textures = [
      made('() => 1'),
      made('() => 1', { output: [1, 1], precision: 'unsigned' }).clone(),
      made('() => [1, 2]', { output: [20, 20, 20] }),
      made('function () { this.color(1, 1, 1); }', { output: [1, 1] }),
    ];
    assert.deepEqual(textures.map((it) => it.constructor.name), ['GLTextureFloat', 'GLTextureUnsigned2D', 'GLTextureArray2Float3D', 'GLTextureGraphical']);
    assert.ok(textures.every((it) => it instanceof Texture));
    assert.deepEqual([textures[0].toArray(), textures[1].toArray()], [floats(1, 1), [floats(1)]]);
    if (textures[0].kernel.backend === 'simd') assert.deepEqual([textures[0].map((it) => -it), textures[1].slice()], [floats(-1, -1), [floats(1)]]);
  }
});

test('a deleted texture of a GPU is an error', () => {
  const next = new GPU({ mode: 'headlessgl' }).createKernel(NEXT, { pipeline: true });
  const texture = next([[1]]);
  texture.delete();
  for (const use of [() => next(texture), () => texture.toArray(), () => texture.clone(), () => texture.clear()]) refused(use, 'Argument', /deleted/);
});

for (const mode of ['cpu', 'headlessgl']) {
  for (const results of ['plain', 'deleted', 'abandoned']) {
    // 500 of them are 2 GB, and show a leak as well as more would.
    const calls = mode === 'cpu' ? 2000 : 500;
    test(`a synchronous loop of ${results} 4 MB results stays under 500 MB in mode ${mode}`, () => {
      const loop = ({ GPU }, mode, results, calls) => {
        const kernel = new GPU({ mode }).createKernel('function (k) { return k; }', { output: [1024, 1024], pipeline: results !== 'plain' });
        for (let call = 0; call < calls; call++) {
          const result = kernel(call);
          if (results === 'deleted') result.delete();
        }
        return process.resourceUsage().maxRSS / 1024;
      };
      const megabytes = inProcess(loop, { values: [mode, results, calls] });
      assert.ok(megabytes < 500, `${megabytes} MB`);
    });
  }
}
