// The project's conformance cases, through this package.
'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');
const esbuild = require('esbuild');
const terser = require('terser');

const { GPU, input } = require('..');
const cases = require('../../../testsuite/cases.json');

const number = (value) => (Array.isArray(value) ? value.map(number) : typeof value === 'string' ? Number(value) : value);
const elements = (value) => (typeof value === 'object' ? Array.from(value).flatMap(elements) : [value]);

function argument(value) {
  if (!value.type) return number(value);
  const flat = globalThis[value.type].from(value.values, Number);
  return value.shape.length === 1 ? flat : input(flat, [...value.shape].reverse());
}

function run(gpu, source, { output, args, constants }) {
  const settings = { output, constants: Object.fromEntries(Object.entries(constants).map(([name, it]) => [name, argument(it)])) };
  const kernel = gpu.createKernel(source, settings);
  try {
    return elements(kernel(...Object.values(args).map(argument)));
  } finally {
    kernel.destroy();
  }
}

function check(gpu, it, source = it.source) {
  if (it.error) {
    const isClear = (error) => error.line === it.error.line && error.message.toLowerCase().includes(it.error.mentions);
    return assert.throws(() => run(gpu, source, it), isClear, it.name);
  }
  const got = run(gpu, source, it);
  assert.equal(got.length, it.expect.length, it.name);
  it.expect.map((want) => Math.fround(Number(want))).forEach((want, at) => {
    const isNear = got[at] === want || Object.is(got[at], want) || Math.abs(got[at] - want) <= it.tolerance * Math.max(1, Math.abs(want));
    assert.ok(isNear, `${it.name}: value ${at} is ${got[at]}, not ${want}\n${source}`);
  });
}

for (const mode of ['cpu', 'gpu', 'headlessgl', 'gles2', 'wgpu']) {
  test(`every case holds in mode ${mode}`, () => {
    const gpu = new GPU({ mode });
    cases.forEach((it) => check(gpu, it));
  });
}

const MINIFIERS = {
  terser: (source) => terser.minify_sync(source, { ecma: 2020 }).code,
  esbuild: (source) => esbuild.transformSync(source, { minify: true }).code,
};

for (const [name, minify] of Object.entries(MINIFIERS)) {
  test(`the plain-JavaScript cases hold after ${name}`, () => {
    const gpu = new GPU({ mode: 'cpu' });
    const plain = cases.filter((it) => !it.error && !/^(defined|syntax)\//.test(it.name));
    assert.ok(plain.length > 150);
    plain.forEach((it) => check(gpu, it, minify(`module.exports = ${it.source}\n`)));
  });
}
