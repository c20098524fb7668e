// A function's outer variables and its place, as Node's inspector gives them.
'use strict';
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { Session } = require('node:inspector');
const path = require('node:path');
const { describe, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const vm = require('node:vm');

const { project, rebuilt } = require('./closure-support');

const PACKAGE = path.join(__dirname, '..');
const CLOSURE = path.join(PACKAGE, 'dist/closure.js');
const closure = require(CLOSURE);
const { beginCall, hides, isBlind, relocated, sourceOf, variablesOf } = closure;

const TSX = require.resolve('tsx/cli');
const REQUIRE = `require(${JSON.stringify(CLOSURE)})`;

function now(variable) {
  beginCall();
  return variable.read();
}

function node(words, options) {
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  const { status, stdout, stderr } = spawnSync(process.execPath, words, { encoding: 'utf8', timeout: 120_000, env, ...options });
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Makes each look seem slow, so that the analysis comes after a few. Gives a function that lists the inspector's work in an action. */
function watch(context) {
  let time = 0;
  context.mock.method(performance, 'now', () => (time += 1000));
  const { mock } = context.mock.method(Session.prototype, 'post');
  return (action) => {
    mock.resetCalls();
    action();
    return mock.calls.map((it) => it.arguments[0]);
  };
}

const settle = (variable) => Array.from({ length: 8 }, () => now(variable));

test('names are found as JavaScript finds them', () => {
  const [outer, shadowed] = [1, 'outer'];
  const make = (parameter) => {
    const [Math, shadowed] = [{ PI: 3 }, 'inner'];
    return () => [outer, parameter, shadowed, Math, Array, NaN, undefined, typeof missing];
  };
  const fn = make(2);
  const variables = variablesOf(fn, ['outer', 'parameter', 'shadowed', 'Math', 'Array', 'NaN', 'undefined', 'missing', 'this', 'arguments', 'a b']);
  assert.deepEqual([...variables.values()].map(now), fn().slice(0, -1));
  assert.equal((() => shadowed)(), 'outer');
  assert.deepEqual([isBlind(fn), hides(fn, 'outer'), sourceOf(fn)], [false, false, fn.toString()]);
});

test('gl-matrix and three give the same results from their texts and variables', async () => {
  const { mat4, vec3 } = require('gl-matrix');
  const { Quaternion, Vector3 } = await import('three');
  const kernel = (angle) => [
    ...vec3.transformMat4(vec3.create(), [1, 2, 3], mat4.fromYRotation(mat4.create(), angle)),
    ...new Vector3(1, 2, 3).applyQuaternion(new Quaternion().setFromAxisAngle(new Vector3(0, 1, 0), angle)).clampScalar(0, 2).toArray(),
  ];
  assert.deepEqual(rebuilt(closure, kernel)(0.5), kernel(0.5));
});

test("a function with another's text doesn't show its own variables", () => {
  const secret = 1;
  const fn = Object.assign(() => secret, { toString: () => '() => secret + Math.PI' });
  assert.deepEqual([[...variablesOf(fn, ['secret', 'Math']).keys()], isBlind(fn)], [['Math'], true]);
});

test('one look serves a call, and globals need none', (context) => {
  const work = watch(context);
  let [a, b] = [1, 2];
  const variables = variablesOf(() => a + b + Math.PI, ['a', 'b', 'Math']);
  [a, b] = [3, 4];
  beginCall();
  assert.deepEqual(work(() => variables.get('Math').read()), []);
  assert.equal(variables.get('a').read(), 3);
  assert.deepEqual(work(() => assert.equal(variables.get('b').read(), 4)), []);
  assert.deepEqual(work(() => variablesOf(() => a, ['a'])).filter((it) => it.startsWith('Debugger')), []);
});

test('a look runs no getter, and sends no value as text', (context) => {
  const [huge, trap] = ['x'.repeat(1e6), new Proxy({}, new Proxy({}, { get: () => assert.fail('a trap ran') }))];
  const { post } = Session.prototype;
  let sent = 0;
  context.mock.method(Session.prototype, 'post', function (method, parameters, done) {
    post.call(this, method, parameters, (error, result) => {
      sent += JSON.stringify(result).length;
      done(error, result);
    });
  });
  const variables = variablesOf(() => [huge, trap], ['huge', 'trap']);
  assert.ok(variables.get('huge').read() === huge && variables.get('trap').read() === trap);
  assert.ok(sent < 10_000);
});

describe('a variable is never stale, and needs no look if it is final', () => {
  // Each is the body of a CommonJS file, which gives a function that reads `x` and one that may change it.
  const FINAL = {
    const: 'const x = 1; return [() => x];',
    let: 'let x = 1; return [() => x];',
    var: 'var x = 1; return [() => x];',
    function: 'function x() {} return [() => x];',
    class: 'class x { m() { return x; } } return [x.prototype.m];',
    parameter: 'return ((x = 5) => [() => x])(1);',
    pattern: 'let { a: [x = 1] } = { a: [] }; return [() => x];',
    'a const beside eval': 'const x = 1; return [() => x, () => eval("2")];',
    "a loop's own variable": 'for (let x of [1, 2]) return [() => x];',
    "a let in a loop's body": 'for (;;) { let x = 1; return [() => x]; }',
    "TypeScript's enum": 'var x; (function (x) { x.a = 1; })(x || (x = {})); return [() => x];',
    'a namesake of one that changes': 'let x = 0; { const x = 1; var f = () => x; } return [f, () => x++];',
    'a line that ends in CR LF': '\r\n\r\n/* é😀\u2028 */ const x = 1; return [() => x];',
  };
  const CHANGING = {
    let: 'let x = 1; return [() => x, () => x++];',
    'assigned only in a function': 'let x; const set = (it) => { x = it; }; set(1); return [() => x, () => set(2)];',
    pattern: 'let x = 1; return [() => x, () => { [x] = [2]; }];',
    function: 'function x() {} return [() => x, () => { x = 2; }];',
    class: 'class x {} return [() => x, () => { x = 2; }];',
    eval: 'let x = 1; return [() => x, () => eval("x" + "++")];',
    arguments: 'return (function (x) { const all = arguments; return [() => x, () => all[0]++]; })(1);',
    'with, which gains the name': 'const x = 1, o = {}; with (o) return [() => x, () => { o.x = 2; }];',
    'with, elsewhere': 'let x = 1; const f = () => x; with ({}) return [f, () => x++];',
    'a namesake of a const': 'const x = 0; { let x = 1; return [() => x, () => x++]; }',
    "a default, beside the body's namesake": 'let x = 1; return [((f = () => x) => { const x = 5; return f; })(), () => x++];',
    "a class's field": 'let x = 1; class A { a = x++; } return [() => x, () => new A()];',
    "a variable of eval's": 'return [eval("var x = 1; () => x"), () => x++];',
  };
  // Each is the body of a generator, which changes `x` when it goes on.
  const RESUMED = {
    'a var in a loop': 'for (let i = 1; ; i++) { var x = i; yield () => x; }',
    "a var in a loop's head": 'for (var x of [1, 2]) yield () => x;',
    'a var that is declared twice': 'var x = 1; yield () => x; var x = 2;',
    'a var not yet initialised': 'yield () => x; var x = 2;',
    'a let that is assigned later': 'let x; yield () => x; x = 2;',
    'a function in a block': 'var x = 1; yield () => x; { function x() {} }',
    'a var that eval adds': 'const x = 1; yield* (function* () { yield () => x; eval("var x = 2"); })();',
  };
  for (const [name, body] of Object.entries(RESUMED)) CHANGING[name] = `const run = (function* () { ${body} })(); return [run.next().value, () => run.next()];`;

  const load = (body) => vm.compileFunction(body, [], { filename: 'case.js', lineOffset: 3, columnOffset: 7 })();

  for (const [name, body] of Object.entries(FINAL)) {
    test(`final: ${name}`, (context) => {
      const [work, [fn, change]] = [watch(context), load(body)];
      const x = variablesOf(fn, ['x']).get('x');
      settle(x);
      change?.();
      assert.deepEqual(work(() => assert.equal(now(x), fn())), []);
    });
  }

  for (const [name, body] of Object.entries(CHANGING)) {
    test(`changing: ${name}`, (context) => {
      watch(context);
      const [fn, change] = load(body);
      const x = variablesOf(fn, ['x']).get('x');
      const before = fn();
      assert.equal(settle(x).at(-1), before);
      change();
      assert.notEqual(fn(), before);
      assert.equal(now(x), fn());
    });
  }

  test('a const in its dead zone gets its value later', (context) => {
    const work = watch(context);
    const [fn, change] = load('const run = (function* () { yield () => x; const x = 2; })(); return [run.next().value, () => run.next()];');
    const x = variablesOf(fn, ['x']).get('x');
    for (let turn = 0; turn < 8; turn++) {
      try {
        assert.equal(now(x), undefined);
      } catch (error) {
        // Newer versions of V8 tell the dead zone from `undefined`.
        assert.ok(error instanceof ReferenceError);
      }
    }
    change();
    assert.equal(now(x), 2);
    assert.deepEqual(work(() => now(x)), []);
  });

  test('imports', async (context) => {
    const folder = project(context, {
      'leaf.mjs': 'export const fixed = 1; export let moving = 1; let hidden = 1; export { hidden as default }; export function change() { moving++; hidden++; }',
      'middle.mjs': "export * from './leaf.mjs'; export { moving as renamed, fixed as settled } from './leaf.mjs';",
      'old.cjs': 'exports.copied = 1;',
      'main.mjs': `import { fixed, moving, renamed, settled as other, change } from './middle.mjs';
        import unnamed, * as all from './leaf.mjs';
        import { copied } from './old.cjs';
        export { change };
        export const fn = () => ({ fixed, moving, renamed, other, unnamed, all, copied });`,
    });
    const { fn, change } = await import(pathToFileURL(path.join(folder, 'main.mjs')));
    const work = watch(context);
    const variables = [...variablesOf(fn, Object.keys(fn()))];
    for (let turn = 0; turn < 4; turn++) settle(variables[1][1]);
    change();
    assert.deepEqual(Object.fromEntries(variables.map(([name, it]) => [name, now(it)])), fn());
    assert.deepEqual(variables.filter(([, it]) => work(() => now(it)).length > 0).map(([name]) => name), ['moving', 'renamed', 'unnamed']);
  });
});

describe('vm', () => {
  const SCRIPT = 'let lexicalOfVm = 1; var propertyOfVm = 2; [() => [lexicalOfVm, propertyOfVm, Array], () => { lexicalOfVm++; propertyOfVm++; }]';
  const WAYS = {
    'this context': () => vm.runInThisContext(SCRIPT),
    'a new context': () => vm.runInNewContext(SCRIPT),
    'a context without eval': () => vm.runInNewContext(SCRIPT, {}, { contextCodeGeneration: { strings: false } }),
    "a context with this one's eval": () => vm.runInNewContext(SCRIPT, { eval }),
  };
  for (const [name, run] of Object.entries(WAYS)) {
    test(name, (context) => {
      watch(context);
      const [fn, change] = run();
      const variables = [...variablesOf(fn, ['lexicalOfVm', 'propertyOfVm', 'Array']).values()];
      variables.forEach(settle);
      change();
      assert.deepEqual(variables.map(now), [...fn()]);
    });
  }
});

describe('ways to run Node', () => {
  // It reads until the constant needs no look, and then passes a `debugger` statement.
  const PROGRAM = `const { Session } = require('node:inspector'), { post } = Session.prototype;
    let posts = 0;
    Session.prototype.post = function (...words) { posts++; return post.apply(this, words); };
    const { variablesOf, beginCall } = ${REQUIRE};
    const fixed = 2;
    let gain = 3;
    const found = variablesOf(() => fixed * gain * Math.PI, ['fixed', 'gain', 'Math']);
    for (let before; before !== posts; ) { before = posts; beginCall(); found.get('fixed').read(); }
    debugger;
    gain = 5;
    beginCall();
    console.log('result', [...found.values()].map((it) => it.read()).join());`;
  const MODULE = `import { createRequire } from 'node:module'; const require = createRequire(import.meta.url); ${PROGRAM}`;
  const FILES = {
    'main.cjs': PROGRAM,
    'main.mjs': MODULE,
    'main.cts': `type T = number; ${PROGRAM.replace('let gain', 'let gain: T')}`,
    'main.mts': `type T = number; ${MODULE.replace('let gain', 'let gain: T')}`,
    'worker.cjs': "new (require('node:worker_threads').Worker)('./main.cjs');",
  };
  const WAYS = {
    CommonJS: ['main.cjs'],
    'an ES module': ['main.mjs'],
    'node -e': ['-e', PROGRAM],
    'node -e, as a module': ['--input-type=module', '-e', MODULE],
    'a worker': ['worker.cjs'],
    'tsx, as CommonJS': [TSX, 'main.cts'],
    'tsx, as a module': [TSX, 'main.mts'],
    '--inspect': ['--inspect=127.0.0.1:0', 'main.cjs'],
    'without eval': ['--disallow-code-generation-from-strings', 'main.cjs'],
  };
  for (const [name, words] of Object.entries(WAYS)) {
    test(name, (context) => assert.equal(node(words, { cwd: project(context, FILES) }), 'result 2,5,[object Math]\n'));
  }

  test('the REPL', () => assert.match(node(['--interactive'], { input: PROGRAM }), /result 2,5,\[object Math]/));

  test('c8 still knows which branches ran', (context) => {
    const cwd = project(context, { 'main.cjs': `function pick(it) {\n  if (it) {\n    return 1;\n  }\n  return 2;\n}\npick(false);\n${PROGRAM}\npick(false);` });
    assert.equal(node([require.resolve('c8/bin/c8.js'), '--reporter=lcovonly', process.execPath, 'main.cjs'], { cwd }), 'result 2,5,[object Math]\n');
    assert.deepEqual(fs.readFileSync(path.join(cwd, 'coverage/lcov.info'), 'utf8').match(/^DA:\d+,0$/gm), ['DA:3,0', 'DA:4,0']);
  });

  test('a look keeps nothing alive', () => {
    const program = `const { variablesOf, beginCall } = ${REQUIRE};
      const weak = (() => {
        const [value, fn] = [{}, () => value];
        const variable = variablesOf(fn, ['value']).get('value');
        for (let turn = 0; turn < 1000; turn++) { beginCall(); variable.read(); }
        return [new WeakRef(value), new WeakRef(fn)];
      })();
      setTimeout(() => { gc(); console.log(weak.map((it) => typeof it.deref()).join()); });`;
    assert.equal(node(['--expose-gc', '-e', program]), 'undefined,undefined\n');
  });

  test('without an inspector only standard names are seen', () => {
    const program = `require('node:inspector').Session.prototype.connect = () => { throw new Error('not implemented'); };
      const { variablesOf, isBlind, relocated } = ${REQUIRE};
      globalThis.gain = 1;
      const fn = ((gain) => () => gain * Math.PI)(2);
      const error = Object.assign(new Error('as it was'), { sourceText: String(fn), line: 1, column: 7 });
      console.log([...variablesOf(fn, ['gain', 'Math']).keys()].join(), isBlind(fn), relocated(error, [fn]).message);`;
    assert.equal(node(['-e', program]), 'Math true as it was\n');
  });
});

describe('relocated', () => {
  /** Prints the compiler's error for `kernel`, moved. */
  const REPORT = `const text = 'const name = ' + kernel;
try { new (require(${JSON.stringify(PACKAGE)}))({ mode: 'cpu' }).createKernel(text, { output: [1] })(1); } catch (error: any) {
  const { file, line, column, message, stack } = ${REQUIRE}.relocated(Object.assign(error, { sourceText: text }), [() => 0, kernel]);
  console.log(JSON.stringify({ file, line, column, shown: message.split('\\n').slice(1, 5), isInStack: stack.includes(message) }));
}`;
  const TYPESCRIPT = `${'\n'.repeat(9)}const kernel = function (a: number): number {\n  const b: number = a;\n\treturn /* é😀 */ (b as number) + missing;\n};\n${REPORT}`;
  const IN_TYPESCRIPT = { line: 12, column: 34, shown: ['   |', '12 |     return /* é😀 */ (b as number) + missing;'] };

  function check(cwd, words, name, { line, column, shown }) {
    const [file, moved] = [path.join(cwd, name), JSON.parse(node(words, { cwd }))];
    assert.deepEqual({ ...moved, shown: moved.shown.slice(0, 3) }, { file, line, column, shown: [`  --> ${file}:${line}:${column}`, ...shown], isInStack: true });
    assert.match(moved.shown[3], /^ {3}\| +\^{7}$/);
    // The emoji is two columns wide, as it is two code units long.
    assert.equal(moved.shown[3].indexOf('^'), shown[1].indexOf('missing'));
  }

  test('a later line of a file', (context) => {
    const cwd = project(context, { 'main.js': `${'\n'.repeat(9)}const kernel = function (a) {\n  return a + missing;\n};\n${REPORT.replace(': any', '')}` });
    check(cwd, ['main.js'], 'main.js', { line: 11, column: 14, shown: ['   |', '11 |   return a + missing;'] });
  });

  test("a function's first line", (context) => {
    const cwd = project(context, { 'main.js': `${'\n'.repeat(9)}/* é😀 */ var kernel = (a) => missing;\n${REPORT.replace(': any', '')}` });
    check(cwd, ['main.js'], 'main.js', { line: 10, column: 30, shown: ['   |', '10 | const name = (a) => missing'] });
  });

  test('under tsx', (context) => check(project(context, { 'main.ts': TYPESCRIPT }), [TSX, 'main.ts'], 'main.ts', IN_TYPESCRIPT));

  for (const sourcemap of ['linked', 'inline']) {
    test(`with a source map that is ${sourcemap}`, (context) => {
      const cwd = project(context, { 'src/main.ts': TYPESCRIPT });
      require('esbuild').buildSync({ absWorkingDir: cwd, entryPoints: ['src/main.ts'], outdir: 'out', minify: true, sourcemap });
      check(cwd, ['out/main.js'], 'src/main.ts', IN_TYPESCRIPT);
    });
  }

  test('anything else is left alone', () => {
    const other = () => Object.assign(new Error('no'), { sourceText: '() => 1', line: 1, column: 7 });
    assert.deepEqual(relocated(other(), [() => 2, Math.abs]), other());
    for (const it of [null, 'text', Object.freeze(other())]) assert.equal(relocated(it, [() => 1]), it);
  });
});
