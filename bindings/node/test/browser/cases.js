// Runs the conformance cases in a page or a worker. A script tag gives it as the global `runCases`.
'use strict';

/** Lends `use` a function that calls a case's kernel, and promises its elements. */
globalThis.withCase = async function withCase(gpu, { source, output, args, constants }, use) {
  const number = (value) => (Array.isArray(value) ? value.map(number) : typeof value === 'string' ? Number(value) : value);
  const elements = (value) => (typeof value === 'object' ? Array.from(value).flatMap(elements) : [value]);

  function argument(value) {
    if (!value.type) return number(value);
    const flat = globalThis[value.type].from(value.values, Number);
    return value.shape.length === 1 ? flat : GPU.input(flat, [...value.shape].reverse());
  }

  const settings = { output, constants: Object.fromEntries(Object.entries(constants).map(([name, it]) => [name, argument(it)])) };
  const kernel = gpu.createKernel(source, settings);
  try {
    return await use(async () => elements(await kernel(...Object.values(args).map(argument))));
  } finally {
    kernel.destroy();
  }
};

/** Gives a line for each of `cases`, those of `testsuite/cases.json`, that fails. `onCase` hears of each outcome. */
globalThis.runCases = async function runCases(gpu, cases, onCase = () => {}) {
  async function faultOf(it) {
    let got;
    try {
      got = await globalThis.withCase(gpu, it, (call) => call());
    } catch (error) {
      const isExpected = it.error && error.line === it.error.line && error.message.toLowerCase().includes(it.error.mentions);
      return isExpected ? undefined : `${error.kind ?? error.name}: ${error.message.split('\n')[0]}`;
    }
    if (it.error) return 'it gave a result, and not an error';
    if (got.length !== it.expect.length) return `it gave ${got.length} values, and not ${it.expect.length}`;
    const expected = it.expect.map((want) => Math.fround(Number(want)));
    const isNear = (want, at) => got[at] === want || Object.is(got[at], want) || Math.abs(got[at] - want) <= it.tolerance * Math.max(1, Math.abs(want));
    const at = expected.findIndex((want, at) => !isNear(want, at));
    return at < 0 ? undefined : `value ${at} is ${got[at]}, and not ${expected[at]}`;
  }

  const failures = [];
  for (const it of cases) {
    const fault = await faultOf(it);
    if (fault) failures.push(`${it.name}: ${fault}`);
    await onCase(fault);
  }
  return failures;
};
