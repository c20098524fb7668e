// What the release stored and documented still works. tests/release has the frozen material.
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { describe, test } = require('node:test');

const { GPU, input } = require('..');
const { PACKAGE, inModes, floats, refused } = require('./support');

const FROZEN = path.join(PACKAGE, '../../tests/release/node');
const kernels = require(path.join(FROZEN, 'kernels.js'));
const stored = require(path.join(FROZEN, 'stored.json'));

const evaluated = (source) => new Function(`return ${source}`)();

/** What a program prints in a project that has this package under some name. */
function printed(context, name, program) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
  context.after(() => fs.rmSync(cwd, { recursive: true }));
  fs.mkdirSync(path.join(cwd, 'node_modules'));
  fs.symlinkSync(PACKAGE, path.join(cwd, 'node_modules', name), 'junction');
  fs.writeFileSync(path.join(cwd, 'main.js'), program);
  return execFileSync(process.execPath, ['main.js'], { cwd, env: { ...process.env, FORCE_COLOR: '0' }, encoding: 'utf8', stdio: 'pipe' });
}

/** Plain arrays as a kernel gives them, with rows of some type. */
const typed = (answer, type) => (typeof answer[0] === 'number' ? type.from(answer) : answer.map((it) => typed(it, type)));

async function assertAnswers(kernel, { values = [], answer, type = Float32Array }, { asyncMode, graphical, pipeline, subKernels }) {
  const returned = kernel(...values);
  assert.equal(returned instanceof Promise, asyncMode);
  const result = await returned;
  const read = (it) => (graphical ? kernel.getPixels() : pipeline ? it.toArray() : it);
  if (!subKernels) return assert.deepEqual(read(result), typed(answer, type));
  assert.deepEqual(Object.keys(result).sort(), Object.keys(answer).sort());
  for (const name in answer) assert.deepEqual(read(result[name]), typed(answer[name], type));
}

describe('stored by the release', () => {
  test('each kernel has its fixture, of version 1', () => {
    assert.deepEqual(Object.entries(stored).map(([name, { json }]) => [name, json.version]), Object.keys(kernels).map((name) => [name, 1]));
  });

  for (const [name, it] of Object.entries(kernels)) {
    const { json, source } = stored[name];

    test(`${name}: toJSON`, async () => {
      for (const mode of it.modes ?? ['cpu', 'headlessgl']) {
        const kernel = new GPU({ mode }).createKernel(json);
        // Storing it again shows that nothing was lost, even what no answer depends on.
        const again = kernel.toJSON();
        assert.equal(again.source, json.source);
        for (const setting in json.settings) assert.deepEqual(again.settings[setting], json.settings[setting], setting);
        await assertAnswers(kernel, it, json.settings);
      }
    });

    test(`${name}: toString`, () => assertAnswers(evaluated(source)(), it, json.settings));
  }

  test('source takes a mode, a canvas, a context, and those constants that are not fixed', () => {
    const [canvas, context] = [{ width: 0, height: 0 }, {}];
    const constants = { gain: 20, free: [30], vector: [40, 50], matrix: [[60, 70], [80, 90]] };
    const kernel = evaluated(stored['constants that its source can be given again'].source)({ mode: 'gles2', canvas, context, constants });
    assert.deepEqual([kernel(), kernel.backend], [[floats(2, 30, 5, 8)], 'gles2']);
    assert.ok(kernel.canvas === canvas && kernel.context === context);
  });

  test('source keeps its mode, and its kernel can be resized', () => {
    const kernel = evaluated(stored['an immutable pipeline in unsigned precision'].source)().setOutput([3]);
    assert.deepEqual([kernel([4, 8, 2]).toArray(), kernel.backend], [floats(1, 2, 0.5), 'gles2']);
  });

  test('a seed gives the same numbers each time that it is opened, in any mode', () => {
    const { json, source } = stored['a seed'];
    const [first, second] = [new GPU({ mode: 'gles3' }).createKernel(json), evaluated(source)()].map((kernel) => kernel(2 ** 20));
    assert.deepEqual(first, second);
    assert.notEqual(first[0], first[1]);
  });

  for (const name of ['percell', 'gpu.js']) {
    test(`source in a file of its own finds the package as ${name}`, (context) => {
      const program = `console.log(...(${stored['no settings'].source})()([1, 2, 3], 2));`;
      assert.equal(printed(context, name, program), '2 4 6\n');
    });
  }
});

describe("the release's docs", () => {
  for (const file of ['moving-from-gpu-js.js', 'package-readme.js']) {
    test(`${file} prints what its comments show`, (context) => {
      const program = fs.readFileSync(path.join(FROZEN, file), 'utf8');
      const shown = [...program.matchAll(/\/\/ (.*)/g)].map(([, line]) => `${line}\n`);
      assert.equal(printed(context, 'percell', program), shown.join(''));
    });
  }

  // The rest is what docs/node.md said in words.

  test('each mode has its backend', async () => {
    const backends = { cpu: /^simd/, webasm: /^simd/, headlessgl: /^gles/, webgl: /^gles/, webgl2: /^gles/, webgpu: /^wgpu$/ };
    for (const name of ['simd', 'simd-portable', 'gles2', 'gles3', 'gles31', 'wgpu']) backends[name] = new RegExp(`^${name}`);
    for (const [mode, backend] of Object.entries(backends)) {
      const gpu = new GPU({ mode });
      const kernel = gpu.createKernel((a) => a * 2);
      const result = kernel(4);
      assert.equal(result instanceof Promise, mode === 'webgpu');
      assert.deepEqual([await result, kernel.fallbackReason], [floats(8), null]);
      for (const name of [kernel.backend, gpu.report.backend]) assert.match(name, backend);
    }
  });

  test("double precision is JavaScript's arithmetic", () => {
    assert.deepEqual(new GPU().createKernel((a, k) => a[0] + k, { precision: 'double' })([0.1], 0.2), Float64Array.of(0.1 + 0.2));
  });

  inModes(['cpu', 'headlessgl'], (gpu) => {
    const run = (source, settings, ...values) => gpu.createKernel(source, settings)(...values);

    test('reductions', () => {
      const scores = [[1, 7, 2], [9, 3, 9]];
      assert.deepEqual(['sum', 'min', 'max', 'argmin', 'argmax'].map((how) => gpu.reduce(scores, how)), [31, 1, 9, 0, 3]);
      const texture = run('function (a) { return a[this.thread.y][this.thread.x]; }', { pipeline: true }, scores);
      assert.deepEqual(gpu.reduceRows(texture, 'argmax'), floats(1, 0));
    });

    test('a pipeline calls a kernel map, and `exec` copies its arguments', async () => {
      const map = gpu.createKernelMap({ half: (x) => x / 2 }, 'function (a) { return half(a[this.thread.x]) + 1; }', { output: [2] });
      assert.deepEqual(await gpu.createPipeline((a) => map(map(a).half).result)([4, 8]), floats(2, 3));
      const values = floats(4, 8);
      const later = map.exec(values);
      values.fill(0);
      assert.deepEqual(await later, { result: floats(3, 5), half: floats(2, 4) });
    });

    test('settings change after a call, and earlier results stay', () => {
      const kernel = gpu.createKernel('function () { return this.constants.a + this.constants.b[0]; }', { output: [1], constants: { a: 1, b: [10] } });
      const first = kernel();
      assert.deepEqual([kernel.setOutput([2]).setConstants({ a: 2 })(), first], [floats(12, 12), floats(11)]);
      kernel.destroy();
      assert.deepEqual(kernel(), floats(12, 12));
    });

    test('indices, rows and arguments', () => {
      const square = [[1, 2], [3, 4]];
      assert.deepEqual(run('function (a) { return a[0][this.thread.x + 1]; }', { output: [2] }, square), floats(2, 0));
      assert.deepEqual(run('function (a) { return a[this.thread.x]; }', { output: [2] }, square), [floats(1, 2), floats(3, 4)]);
      assert.deepEqual(run('function (a) { return a[this.thread.x] * 2; }', { output: [2] }, input([5, 6], [2, 1])), floats(10, 12));
      assert.deepEqual(run('(a, unused) => a + 1', { output: [1] }, '5'), floats(6));
      refused(() => run('a => a[0][0]', { output: [1] }, [[1, 2], [3]]), 'Argument', /ragged/);
    });

    test('CHANGELOG.md: "With no output size, the output follows the axes that the kernel uses"', () => {
      const rows = [[1, 2, 3], [4, 5, 6]];
      assert.deepEqual(run('function (a) { return a[0][this.thread.x]; }', { output: [3, 2] }, rows), [floats(1, 2, 3), floats(1, 2, 3)]);
    });

    test('CHANGELOG.md: "An array of booleans holds booleans"', () => {
      assert.deepEqual(run('function (a) { return a[this.thread.x] == 1 ? 5 : 6; }', {}, [true, false]), floats(5, 6));
    });

    test('CHANGELOG.md: "A kernel that returns a matrix\'s row of 5 to 64 numbers gives that row"', () => {
      assert.deepEqual(run('function (a) { return +a[this.thread.x]; }', { output: [2] }, [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]]), floats(1, 2));
    });

    test('CHANGELOG.md: "a texture or an `Input` with a last size of 1 keeps that dimension"', () => {
      assert.deepEqual(run('a => a.length', { output: [1] }, input([5, 6, 7], [3])), floats(3));
    });

    test('CHANGELOG.md: "an error\'s `line` and `column` are those of your own file"', () => {
      assert.throws(() => run('function (a) {\n  return a[0] * gain;\n}', {}, [1]), { kind: 'Kernel', line: 2, column: 17 });
    });
  });
});
