// brain.js, unmodified, with this package in the place of gpu.js.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const { inProcess } = require('./support');

/** Gives a program brain.js, with repeatable first weights. */
function withBrain(program, backend) {
  const source = `(percell) => {
    const Module = require('node:module');
    const load = Module._load;
    Module._load = (name, ...rest) => (name === 'gpu.js' ? percell : load(name, ...rest));
    let state = 12345;
    Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
    const xor = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]].map(([a, b, c]) => ({ input: [a, b], output: [c] }));
    return [new percell.GPU().report.backend, (${program})(require('brain.js'), xor)];
  }`;
  const [ran, result] = inProcess(source, { env: { PERCELL_BACKEND: backend } });
  assert.equal(ran, backend);
  return result;
}

const BACKENDS = ['simd', 'gles3'];

for (const backend of BACKENDS) {
  test(`NeuralNetworkGPU learns XOR on ${backend}`, () => {
    const answers = withBrain((brain, xor) => {
      const net = new brain.NeuralNetworkGPU({ hiddenLayers: [4] });
      net.train(xor, { errorThresh: 0.03, learningRate: 0.9, momentum: 0.5 });
      return xor.map((it) => net.run(it.input)[0]);
    }, backend);
    assert.deepEqual(answers.map(Math.round), [0, 1, 1, 0]);
  });

  test(`FeedForward learns XOR on ${backend}`, () => {
    const answers = withBrain((brain, xor) => {
      const { input, feedForward, target } = brain.layer;
      const net = new brain.FeedForward({
        inputLayer: () => input({ height: 2 }),
        hiddenLayers: [(it) => feedForward({ height: 3 }, it), (it) => feedForward({ height: 1 }, it)],
        outputLayer: (it) => target({ height: 1 }, it),
        praxisOpts: { decayRate: 0.99 },
      });
      net.train(xor, { errorThresh: 0.03, iterations: 5000, learningRate: 0.05, errorCheckInterval: 20 });
      return xor.map((it) => net.run(it.input)[0][0]);
    }, backend);
    assert.deepEqual(answers.map(Math.round), [0, 1, 1, 0]);
  });
}

test("Recurrent's LSTM trains and runs alike on the CPU and on GLES", () => {
  const lstm = (brain) => {
    const { input, lstmCell, output } = brain.layer;
    const net = new brain.Recurrent({
      inputLayer: () => input({ height: 1 }),
      hiddenLayers: [(it, recurrent) => lstmCell({ height: 3 }, it, recurrent)],
      outputLayer: (it) => output({ height: 1 }, it),
    });
    const series = [[[0.1], [0.2], [0.3]], [[0.3], [0.2], [0.1]]];
    const errors = [];
    net.train(series, { iterations: 8, errorThresh: 1e-9, errorCheckInterval: 2, callbackPeriod: 2, callback: (it) => errors.push(it.error) });
    return [...errors, net.run([[0.1], [0.2]])[0][0]];
  };
  const [cpu, gles] = BACKENDS.map((backend) => withBrain(lstm, backend));
  assert.ok(cpu.length > 2 && cpu.every(Number.isFinite), String(cpu));
  cpu.forEach((value, at) => assert.ok(Math.abs(value - gles[at]) < 1e-3, `${cpu} and ${gles}`));
});
