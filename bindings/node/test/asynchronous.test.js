// Calls that leave the event loop free, pipelines, workers, and the end of the process.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { GPU } = require('..');
const { MODES, PACKAGE, inModes, floats, inProcess } = require('./support');

const SLOW = 'function () { let v = this.thread.x; for (let i = 0; i < 20000; i++) v = v * 0.5 + Math.sin(v); return v; }';

inModes(MODES, (gpu, mode) => {
  const double = gpu.createKernel(function (a) { return a[this.thread.x] * 2; }, { output: [2] });

  test('arguments are as they were at the call', async () => {
    const values = floats(1, 2);
    const kept = gpu.createKernel('function () { return 4; }', { output: [2], pipeline: true })();
    const results = [double.exec(values), double.exec(kept)];
    values.fill(0);
    structuredClone(values.buffer, { transfer: [values.buffer] });
    kept.delete();
    assert.deepEqual(await Promise.all(results), [floats(2, 4), floats(8, 8)]);
  });

  test('in asyncMode, results, faults and pixels are promised', async () => {
    const draw = gpu.createKernel('function (r) { this.color(r, 0, 0); }', { output: [1, 1], graphical: true, asyncMode: true });
    draw(0);
    draw(1);
    assert.deepEqual(await draw.getPixels(), Uint8ClampedArray.of(255, 0, 0, 255));
    await assert.rejects(draw('red'), { kind: 'Argument' });
    await assert.rejects(gpu.createKernel('n => {\n  while (n > 0) n = n * 1;\n  return n;\n}').exec(0.5), { kind: 'LoopLimit', line: 2 });
  });

  test('the event loop turns during a call, and the process can end in the middle of it', () => {
    const program = ({ GPU }, mode, source) => {
      let ticks = 0;
      // It would take many minutes.
      new GPU({ mode }).createKernel(source, { output: [2048, 2048] }).exec().finally(() => process.exit(2));
      setInterval(() => ++ticks === 100 && process.exit(0), 5);
    };
    assert.equal(inProcess(program, { values: [mode, SLOW] }), null);
  });

  test('a call needs none of the threads in the pool of Node', () => {
    const program = async ({ GPU }, mode) => {
      // This holds the pool's only thread for longer than the test may take.
      require('node:crypto').pbkdf2('', '', 2 ** 31 - 1, 4096, 'sha512', () => {});
      const result = await new GPU({ mode }).createKernel('a => a + 1').exec(1);
      require('node:fs').writeSync(1, JSON.stringify([...result]));
      // An exit would wait for that thread.
      process.kill(process.pid, 'SIGKILL');
    };
    assert.deepEqual(inProcess(program, { values: [mode], env: { UV_THREADPOOL_SIZE: '1' }, killed: true }), [2]);
  });

  test('a destroyed GPU ends its calls first', async () => {
    const own = new GPU({ mode });
    const result = own.createKernel('a => a + 1').exec(1);
    await own.destroy();
    assert.deepEqual(await result, floats(2));
  });

  test('a pipeline is recorded once, and again for new constants', async () => {
    const add = gpu.createKernel(function (a, b) { return a[this.thread.x] + b[this.thread.x]; }, { output: [2] });
    let recordings = 0;
    const offset = [1, 10];
    const solve = gpu.createPipeline(function (u) {
      recordings++;
      for (let step = 0; step < this.constants.steps; step++) u = add(u, offset);
      offset[0] = 100;
      return { u, more: double(add(u, offset)) };
    }, { constants: { steps: 3 } });
    assert.deepEqual(await solve([0, 0]), { u: floats(3, 30), more: floats(206, 80) });
    assert.deepEqual((await solve(floats(1, 1))).u, floats(4, 31));
    assert.deepEqual([(await solve.setConstants({ steps: 1 })([0, 0])).u, recordings], [floats(100, 10), 2]);
    assert.deepEqual(await gpu.createPipeline((u) => [u, double(u), 3])([1, 2]), [[1, 2], floats(2, 4), 3]);
    assert.deepEqual([(await solve.pipeline.call([[1, 1]])).u, gpu.pipelines.includes(solve.pipeline)], [floats(101, 11), true]);
    await solve.destroy();
    await assert.rejects(solve([0, 0]), /destroyed/);
  });

  test("a pipeline's mistakes are named", async () => {
    const foreign = new GPU({ mode }).createKernel('a => a[0]');
    const fails = (steps, words) => assert.rejects(gpu.createPipeline(steps)([1, 2]), words);
    await fails((u) => double(u)[0], /no contents/);
    await fails((u) => double(u * 2), /no contents/);
    await fails((u) => (Math.random() < 2 ? u : null), /drawn once/);
    await fails((u) => foreign(u), /another `GPU`/);
    await fails((u) => void double(u), /must return/);
    await fails(async (u) => double(u), /must return/);
  });

  test('workers compute, also when one is terminated in a long call, and the process exits', () => {
    const program = async (_, mode, file, slow) => {
      const { Worker } = require('node:worker_threads');
      const { once } = require('node:events');
      const work = async () => {
        const { workerData: [mode, file, k, slow], parentPort } = require('node:worker_threads');
        const kernel = new (require(file).GPU)({ mode }).createKernel('k => k * 2', { pipeline: true });
        const [answer] = (await kernel.exec(kernel(k).toArray()[0])).toArray();
        if (k === 3) kernel.gpu.createKernel(slow, { output: [2048, 2048] }).exec();
        setTimeout(() => parentPort.postMessage(answer), 100);
      };
      const workers = [1, 2, 3].map((k) => new Worker(`(${work})()`, { eval: true, workerData: [mode, file, k, slow] }));
      const answers = await Promise.all(workers.map((it) => once(it, 'message')));
      await workers[2].terminate();
      return answers.flat();
    };
    assert.deepEqual(inProcess(program, { values: [mode, PACKAGE, SLOW] }), [4, 8, 12]);
  });
});

test('the modes async and webgpu make every kernel asynchronous', async () => {
  assert.ok(await GPU.isWebGPUAvailable());
  for (const mode of ['async', 'webgpu']) {
    const result = new GPU({ mode }).createKernel('a => a + 1', { asyncMode: false })(1);
    assert.ok(result instanceof Promise);
    assert.deepEqual(await result, floats(2));
  }
});

test('a pipeline follows its kernels to doubles or to GLSL', async () => {
  const gpu = new GPU().addNativeFunction('halve', 'float halve(float a) { return a / 2.0; }');
  const [next, halved] = ['a => a[0] + 1', 'a => halve(a[0])'].map((source) => gpu.createKernel(source, { output: [1] }));
  const third = gpu.createKernel('(a, b) => a[0] / 3 + b[0]', { output: [1], precision: 'double' });
  assert.deepEqual(await gpu.createPipeline((u) => next(halved(next(u))))([2]), floats(2.5));
  assert.deepEqual(await gpu.createPipeline((u) => [next(u), third(u, [0.1])])([0.7]), [floats(1.7), Float64Array.of(0.7 / 3 + 0.1)]);
  await assert.rejects(gpu.createPipeline((u) => third(halved(u), u))([1]), { kind: 'Unsupported' });
});
