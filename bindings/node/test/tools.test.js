// Build tools don't break kernels. `tools/kernels.ts` has the kernels, and `tools/builds.js` the tools.
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');

const { project } = require('./closure-support');
const { PACKAGE, range, refused } = require('./support');
const BUILDS = require('./tools/builds');

const { GPU } = require(PACKAGE);

const gpu = new GPU({ mode: 'cpu' });
const INPUT = [3, 1, 4, 2];
const SOURCES = Object.fromEntries(['kernels.ts', 'helpers.ts'].map((name) => [name, fs.readFileSync(path.join(__dirname, 'tools', name), 'utf8')]));

/** The kernels that a build makes into something which is refused. Below ES2022, a private field becomes a `WeakMap`. */
function refusedAfter(build) {
  const others = { 'esbuild, minified to ES2015': ['objectSpread', 'objectRest'], 'swc to ES5': ['objectLiterals'] };
  return [...(/ES(5|2015|2020)\b/.test(build) ? ['privateFields'] : []), ...(others[build] ?? [])];
}

/** A project with these files, in which this package and its dependencies are installed. */
function installed(context, files) {
  const folder = project(context, files);
  fs.symlinkSync(path.join(PACKAGE, 'node_modules'), path.join(folder, 'node_modules'), 'junction');
  return folder;
}

const built = (context, build) => require(path.join(installed(context, build()), 'kernels.js')).kernels;

/** Each kernel's result, or its error's message. It names nothing outside itself, so that it can be written to a file. */
function outcomes(gpu, kernels, input) {
  return Object.fromEntries(Object.entries(kernels).map(([name, source]) => {
    try {
      return [name, Array.from(gpu.createKernel(source, { output: [input.length] })(input))];
    } catch (error) {
      if (!error.kind) throw error;
      return [name, error.message];
    }
  }));
}

let expected;

/** Compares outcomes with what the kernels give as plain JavaScript, with only their types removed. */
function check(context, got, refusals = []) {
  expected ??= Object.entries(built(context, BUILDS['tsc to ESNext'])).map(([name, source]) => [name, range(INPUT.length, (x) => source.call({ thread: { x } }, INPUT))]);
  const isRefused = (name) => refusals.includes(name);
  assert.deepEqual(
    Object.fromEntries(Object.entries(got).map(([name, it]) => [name, isRefused(name) && typeof it === 'string' ? 'refused' : it])),
    Object.fromEntries(expected.map(([name, it]) => [name, isRefused(name) ? 'refused' : it])),
  );
}

/** Runs a TypeScript program through `tsx`, and gives the JSON that it prints. */
function throughTsx(context, type, files) {
  const folder = installed(context, { 'package.json': JSON.stringify({ type }), ...files });
  return JSON.parse(execFileSync(process.execPath, [require.resolve('tsx/cli'), '--no-cache', 'main.ts'], { cwd: folder, encoding: 'utf8' }));
}

const PRELUDE = `import percell from ${JSON.stringify(require.resolve(PACKAGE))};\nconst gpu = new percell.GPU({ mode: 'cpu' });`;

describe('kernels agree with plain JavaScript', () => {
  for (const [name, build] of Object.entries(BUILDS)) {
    test(name, (context) => check(context, outcomes(gpu, built(context, build), INPUT), refusedAfter(name)));
  }

  for (const type of ['commonjs', 'module']) {
    test(`tsx, in a package of type \`${type}\``, (context) => {
      const main = `${PRELUDE}\nimport { kernels } from './kernels';\nconsole.log(JSON.stringify((${outcomes})(gpu, kernels, [${INPUT}])));`;
      check(context, throughTsx(context, type, { ...SOURCES, 'main.ts': main }));
    });
  }

  test('tsx, with helpers that are written in place, and in `dev` mode', (context) => {
    const main = `${PRELUDE}
      console.log(JSON.stringify([gpu, new percell.GPU({ mode: 'dev' })].map((it) => {
        it.addFunction(function twice(v: number) { return 2 * v; });
        const source = function () { function next(v: number) { return v + 1; } return twice(square(next(this.thread.x))); };
        const { result, squares } = it.createKernelMap({ squares: function square(v: number) { return v * v; } }, source, { output: [2] })();
        return [...result, ...squares];
      })));`;
    assert.deepEqual(throughTsx(context, 'module', { 'main.ts': main }), [[2, 8, 1, 4], [2, 8, 1, 4]]);
  });
});

describe('an error names the likely tool', () => {
  const GUARDED = {
    CodePen: 'for (let i = 0; i < 3; i++) { if (window.CP.shouldStopExecution(0)) break; sum += i; } window.CP.exitedLoop(0);',
    CodeSandbox: `var _loopIt = 0;
      for (let i = 0; i < 3; i++) {
        if (_loopIt++ > 10001) { var csb_global = typeof window === 'undefined' ? self : window; csb_global.infiniteLoopError = new RangeError('Potential infinite loop'); throw csb_global.infiniteLoopError; }
        sum += i;
      }`,
    'JS Bin': '{ window.runnerWindow.protect.protect({ line: 2, reset: true }); for (let i = 0; i < 3; i++) { if (window.runnerWindow.protect.protect({ line: 2 })) break; sum += i; } }',
    'JS Bin, with its newer guard': 'var _LP = Date.now(); for (let i = 0; i < 3; i++) { if (Date.now() - _LP > 100) break; sum += i; }',
    p5: '{ loopProtect.protect({ line: 2, reset: true }); for (let i = 0; i < 3; i++) { if (loopProtect.protect({ line: 2 })) break; sum += i; } }',
  };
  for (const [name, loop] of Object.entries(GUARDED)) {
    test(`the loop guard of ${name}`, () => {
      const source = new Function(`let sum = 0; ${loop} return sum;`);
      refused(() => gpu.createKernel(source, { output: [1] })(), 'Kernel', new RegExp(`playground such as.*${name.split(',')[0]}`));
    });
  }

  for (const name of ['tsc to ES2020', 'esbuild to ES2015', 'Babel to ES5', 'swc to ES2020']) {
    test(`a private field after ${name}`, (context) => {
      assert.throws(() => gpu.createKernel(built(context, BUILDS[name]).privateFields, { output: [1] })(INPUT), /transpiler such as.*private field/);
    });
  }
});

describe("an error points at the user's own file and line", () => {
  const FILES = {
    'broken.ts': `interface Unused { a: number }

export function helper(v: number): number {
  const twice = (w: number): number => 2 * w;
  return twice(v) + missingInHelper;
}

export class Body {
  mass: number = 1;
  weight(): number {
    return this.mass * missingInMethod;
  }
}

export function root(v: number): number {
  if (v < 0) throw new RangeError('no root');
  return Math.sqrt(v);
}
`,
    'main.ts': `import { Body, helper, root } from './broken';
type Cell = { thread: { x: number } };
const sources = [
  function (this: Cell): number {
    function inner(v: number): number { return v; }
    return inner(this.thread.x) + missingInKernel;
  },
  function (this: Cell): number { return helper(this.thread.x); },
  function (): number { return new Body().weight(); },
  function (this: Cell): number { return root(-this.thread.x); },
];
${PRELUDE}
console.log(JSON.stringify(sources.map((source) => {
  try {
    return gpu.createKernel(source, { output: [2] })();
  } catch ({ file, line, column, message }: any) {
    return { file, line, column, message };
  }
})));
`,
  };
  const PLACES = [['main.ts', 'missingInKernel'], ['broken.ts', 'missingInHelper'], ['broken.ts', 'missingInMethod'], ['broken.ts', 'throw']];

  function checkPlaces(errors) {
    PLACES.forEach(([name, word], at) => {
      const { file, line, column, message } = errors[at];
      const lines = FILES[name].split('\n');
      const index = lines.findIndex((it) => it.includes(word));
      assert.deepEqual([path.basename(file ?? ''), line, column], [name, index + 1, lines[index].indexOf(word) + 1], message);
      assert.ok(message.includes(`${name}:${line}:${column}\n`) && message.includes(lines[index]), message);
    });
  }

  for (const type of ['commonjs', 'module']) {
    test(`through tsx, in a package of type \`${type}\``, (context) => checkPlaces(throughTsx(context, type, FILES)));
  }

  test("through a bundle's source map", (context) => {
    const folder = project(context, FILES);
    const outfile = path.join(folder, 'out', 'main.js');
    require('esbuild').buildSync({ entryPoints: [path.join(folder, 'main.ts')], outfile, bundle: true, minify: true, sourcemap: true, platform: 'node', external: [require.resolve(PACKAGE)] });
    checkPlaces(JSON.parse(execFileSync(process.execPath, [outfile], { encoding: 'utf8' })));
  });
});
