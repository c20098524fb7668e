const { GPU } = require('percell');

const gpu = new GPU();
const scale = gpu.createKernel(function (a, k) { return a[this.thread.x] * k; });
console.log(scale([1, 2, 3], 2)); // Float32Array(3) [ 2, 4, 6 ]
console.log(gpu.reduce(scale([1, 2, 3], 2), 'sum')); // 12
