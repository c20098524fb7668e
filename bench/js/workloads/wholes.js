// Plain arrays of whole numbers, which must be looked at to stay exact.
'use strict';
const { noise, rounded, plain } = require('../arrays');
const { matmul } = require('./dense');
const { life } = require('./stencils');

module.exports = {
  wholeMatmul: { ...matmul, args: () => [1, 2].map(seed => plain(rounded(noise(seed, 0, 99, 512, 512)))) },
  wholeLife: { ...life, args: () => life.args().map(plain) },
};
