// Every workload, by the title of its table.
'use strict';

const tables = {
  'Main workloads': require('./workloads'),
  'Other kernels': require('./others'),
  'Later kernels': require('./later'),
  'Plain arrays of whole numbers': require('./wholes'),
};

const find = name => Object.values(tables).find(table => name in table)[name];

module.exports = { tables, find };
