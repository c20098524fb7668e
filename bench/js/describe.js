// Tells the benchmark what to run, as JSON.
//   describe.js               each table's title and workloads
//   describe.js NAME FOLDER   one workload; its arrays and plain JavaScript's result go in FOLDER
'use strict';
const fs = require('fs');
const path = require('path');
const { rows } = require('./arrays');
const { tables, find } = require('./tables');

function expected({ kernel, output: [width, height = 1, depth = 1], constants }, args) {
  const plain = args.map(arg => (arg.values ? rows(arg) : arg));
  const cells = [];
  for (let z = 0; z < depth; z++) {
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) cells.push(kernel.apply({ thread: { x, y, z }, constants }, plain));
    }
  }
  return Float32Array.from(cells.flat());
}

function describe(name, folder) {
  const workload = find(name), args = workload.args();
  const { kernel, output, constants = {}, chaotic = false, precision } = workload;
  const save = (file, values) => {
    fs.writeFileSync(path.join(folder, file), values);
    return path.join(folder, file);
  };
  const saved = (arg, i) => ({ [arg.values.constructor.name]: { file: save(`argument${i}`, arg.values), shape: arg.shape } });
  return {
    source: kernel.toString(),
    output,
    constants,
    chaotic,
    double: precision === 'double',
    arguments: args.map((arg, i) => (arg.values ? saved(arg, i) : { Number: arg })),
    expected: save('expected', expected(workload, args)),
  };
}

const [name, folder] = process.argv.slice(2);
const titles = () => Object.entries(tables).map(([title, table]) => [title, Object.keys(table)]);
console.log(JSON.stringify(name ? describe(name, folder) : titles()));
