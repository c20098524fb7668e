// Other workloads again, in double precision and on arrays of doubles.
'use strict';
const { plain } = require('../arrays');
const { matmul, nbody, spectrum } = require('./dense');
const { blackScholes, ripples } = require('./elementwise');
const { convolve, jacobi } = require('./stencils');
const { mandelbrot } = require('./uneven');

const inDoubles = workload => ({ ...workload, precision: 'double', args: () => workload.args().map(arg => (arg.values ? plain(arg) : arg)) });
const all = workloads => Object.fromEntries(Object.entries(workloads).map(([name, it]) => [`${name}64`, inDoubles(it)]));

module.exports = {
  arithmetic: all({ matmul, nbody, convolve, jacobi, mandelbrot }),
  math: all({ blackScholes, ripples, spectrum }),
};
