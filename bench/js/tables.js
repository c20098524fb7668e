// Every workload, by the title of its table. They are kernels as people write them, with no hand tuning.
// A `chaotic` one has cells where rounding to 32 bits changes the outcome altogether.
'use strict';
const doubles = require('./workloads/doubles');

const tables = {
  Elementwise: require('./workloads/elementwise'),
  Stencils: require('./workloads/stencils'),
  'Dense loops': require('./workloads/dense'),
  Gathers: require('./workloads/gathers'),
  'Uneven loops': require('./workloads/uneven'),
  'Plain arrays of whole numbers': require('./workloads/wholes'),
  'Awkward kernels': require('./workloads/awkward'),
  Doubles: doubles.arithmetic,
  'Doubles, where `Math` dominates': doubles.math,
};

const find = name => Object.values(tables).find(table => name in table)[name];

module.exports = { tables, find };
