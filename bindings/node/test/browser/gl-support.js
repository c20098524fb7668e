// Node's half of `gl.js`.
'use strict';
const { SCRIPT } = require('./chromium');
const { SETUPS } = require('./setups');
const { inPage } = require('./support');

const scripts = [SCRIPT, '/bindings/node/test/browser/gl.js'];

/** `inPage`, with the globals of `gl.js`. */
const run = (program, value, options) => inPage(program, { value, scripts, ...options });

/** The opaque picture of a `ramp`. */
const rampOf = (blue) => [1, 0].flatMap((y) => [0, 1, 2].flatMap((x) => [51 * x, 51 * y, blue, 255]));

const setups = (...names) => SETUPS.filter((it) => names.includes(it.name));

module.exports = { rampOf, run, scripts, setups };
