// Values reach the device and come back unchanged.
'use strict';
const { group, typed, range } = require('./support/define');

const { add } = group('transfer');

const identity = function (a) {
  return a[this.thread.x];
};

add('floats-round-trip-exactly', identity, [12], {
  args: { a: [0, 1, 2, 3, 0.1, -0.1, 1e-7, 1e-30, 123456.789, 16777215, -3.4e38, 1.17549435e-38] },
});

// Every fourth power of two, with the f32 on each side of it.
const neighbour = i => 2 ** (Math.floor(i / 3) * 4 - 120) * [1 - 2 ** -24, 1, 1 + 2 ** -23][i % 3];
add('neighbours-of-powers-of-two', identity, [180], { args: { a: range(180, neighbour) } });

add('prime-length', function (a) {
  return a[this.output.x - 1 - this.thread.x];
}, [1031], { args: { a: range(1031, i => i * 0.5) } });

for (const [type, values] of Object.entries({
  Int8Array: [-128, -1, 0, 127],
  Uint8Array: [0, 1, 128, 255],
  Int16Array: [-32768, -1, 256, 32767],
  Uint16Array: [0, 255, 256, 65535],
  Int32Array: [-2147483648, -1, 65537, 1073741824],
  Uint32Array: [0, 1, 65537, 4278190080],
  Float32Array: [0.1, -2, 3, 4],
  Float64Array: [0.1, -2, 3, 4],
})) {
  add(type, identity, [4], { args: { a: typed(type, values) } });
}

add('int32-elements-keep-every-bit', function (a) {
  return a[this.thread.x] & 255;
}, [3], { args: { a: typed('Int32Array', [2147483647, 16777217, -16777219]) } });
