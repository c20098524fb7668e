// A run that is long enough to start the addon's threads.

import { parentPort } from 'node:worker_threads';

import { GPU } from 'percell';

const gpu = new GPU({ mode: 'cpu' });
const columns = gpu.createKernel(function () { return this.thread.x; }, { output: [1000, 1000] });
parentPort.postMessage(gpu.reduce(columns(), 'sum'));
