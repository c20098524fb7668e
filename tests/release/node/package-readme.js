const { GPU } = require('percell');

const scale = new GPU().createKernel(function (a, k) { return a[this.thread.x] * k; }).setOutput([3]);
console.log(scale([1, 2, 3], 2)); // Float32Array(3) [ 2, 4, 6 ]
