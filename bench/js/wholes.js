// Two of the main workloads on plain arrays of whole numbers, which must be looked at to stay exact.
'use strict';
const { noise, rounded, plain } = require('./arrays');
const { matmul, life } = require('./workloads');

module.exports = {
  wholeMatmul: { ...matmul, args: () => [1, 2].map(seed => plain(rounded(noise(seed, 0, 99, 512, 512)))) },
  wholeLife: { ...life, args: () => life.args().map(plain) },
};
