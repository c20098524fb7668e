// Kernels as people write them get what plain JavaScript gives.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');

const declareLanguage = require('./language');
const { EVERY_MODE, inModes } = require('./support');

inModes(EVERY_MODE, (gpu) => declareLanguage({ test, deepEqual: assert.deepEqual }, gpu));
