// The bundler plugin, in each bundler, with the result in a page.
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { promisify } = require('node:util');

const { project } = require('../closure-support');
const { CLOSURE, CLOSURE_TEXT } = require('./closure-script');
const { onPage } = require('./support');

const plugin = () => import('../../../unplugin/dist/index.js');

const KERNEL = `function (t) {
  const turned = vec3.transformMat4(vec3.create(), [1, 2, 3], mat4.fromYRotation(mat4.create(), t));
  const point = new Point(t, gain).plus(Point.unit());
  return [...turned, point.norm, tools.length([3, t]), tools.half, step(t), maths.twice(t), scaled(t), counter, shared, unnamed(t)];
}`;

const APP = {
  'package.json': '{ "type": "module" }',
  'index.html': `<!doctype html><input id="mix"><script src="${CLOSURE}"></script><script>const shared = 7, gain = 100;</script><script type="module" src="/src/main.js"></script>`,
  'src/main.js': `import { mat4, vec3 } from 'gl-matrix';
import unnamed, { count, counter, Point, tools } from './shapes.js';
import * as maths from './maths.js';
let gain = 2;
const gpu = { createKernel: (it) => it };
const scaled = ((factor) => (x) => x * factor)(3);
const kernel = gpu.createKernel(${KERNEL});
function step(x) { return x + gain; }
const builtIn = gpu.createKernel(() => mix(1, 2, 3));

const copy = rebuilt(closure, kernel);
const results = [[copy(0.5), kernel(0.5)]];
gain = 5;
count();
results.push([copy(0.5), kernel(0.5)]);
const error = { message: 'no\\n --> kernel.js:3:9\\n  |\\n3 | text', sourceText: 'const name = ' + closure.sourceOf(kernel), line: 3, column: 9 };
const { file, line, column, message } = closure.relocated(error, [kernel]);
globalThis.outcome = {
  results,
  text: closure.sourceOf(kernel),
  isBlind: closure.isBlind(kernel),
  elements: closure.variablesOf(builtIn, ['mix']).size,
  place: [file, line, column, message],
};`,
  'src/shapes.js': `export let counter = 1;
export function count() { counter++; }
const ONE = 1;
export class Point {
  constructor(x, y) { this.x = x; this.y = y; }
  static unit() { return new Point(ONE, ONE); }
  plus(other) { return new Point(this.x + other.x, this.y + other.y); }
  get norm() { return Math.hypot(this.x, this.y); }
  show() { document.title = 'only' + 'Once'; }
}
export const tools = { dot: (a, b) => a[0] * b[0] + a[1] * b[1], length(a) { return Math.sqrt(tools.dot(a, a)); }, get half() { return ONE / 2; } };
export default function (x) { return x - ONE; }
export function unusedFunction() { return 'UNUSED' + unusedArrow(); }
export const unusedArrow = () => 'UNUSED';
export class UnusedClass { method() { return 'UNUSED'; } }
export const unusedObject = { method() { return 'UNUSED'; } };`,
  'src/maths.js': "export function twice(x) { return double(x); }\nfunction double(x) { return 2 * x; }\nexport function other() { return 'UNUSED'; }",
};

function app(context, files = APP) {
  const root = project(context, files);
  fs.cpSync(path.dirname(require.resolve('gl-matrix/package.json')), path.join(root, 'node_modules/gl-matrix'), { recursive: true });
  return root;
}

const babelFor = (cwd) => ({
  cwd,
  presets: [[require.resolve('@babel/preset-env'), { targets: 'ie 11', modules: false }]],
  plugins: [[require.resolve('babel-plugin-istanbul'), { cwd }]],
});

/** Each gives the bundle's text. */
const BUNDLERS = {
  async vite(root, { minify, entry = 'src/main.js' }) {
    const { build } = await import('vite');
    const settings = { minify, write: false, modulePreload: false, rolldownOptions: { input: path.join(root, entry) } };
    return (await build({ root, logLevel: 'error', plugins: [(await plugin()).vite()], build: settings })).output[0].code;
  },
  async webpack(root, { minify, babel }) {
    const rules = babel ? [{ test: /\.js$/, loader: require.resolve('babel-loader'), options: babelFor(root) }] : [];
    const settings = { mode: 'production', context: root, entry: './src/main.js', output: { path: path.join(root, 'dist') }, performance: false };
    const stats = await promisify(require('webpack'))({ ...settings, optimization: { minimize: minify }, module: { rules }, plugins: [(await plugin()).webpack({ root })] });
    assert.deepEqual([...stats.compilation.errors, ...stats.compilation.warnings], []);
    return fs.readFileSync(path.join(root, 'dist/main.js'), 'utf8');
  },
  async rollup(root, { minify, babel }) {
    const plugins = [(await plugin()).rollup({ root }), require('@rollup/plugin-node-resolve').nodeResolve()];
    if (babel) plugins.push(require('@rollup/plugin-babel').babel({ ...babelFor(root), babelHelpers: 'bundled' }));
    const bundle = await require('rollup').rollup({ input: path.join(root, 'src/main.js'), plugins, onwarn: (it) => assert.fail(it.message) });
    const [{ code }] = (await bundle.generate({})).output;
    return minify ? (await require('terser').minify(code, { module: true, compress: { passes: 3 } })).code : code;
  },
  async esbuild(root, { minify, entry = 'src/main.js', plugins }) {
    const settings = { absWorkingDir: root, entryPoints: [entry], bundle: true, format: 'esm', write: false, minify };
    return (await require('esbuild').build({ ...settings, plugins: plugins ?? [(await plugin()).esbuild({ root })] })).outputFiles[0].text;
  },
};

function outcomeOf(bundle) {
  const files = { '/index.html': APP['index.html'], '/src/main.js': bundle, [CLOSURE]: CLOSURE_TEXT };
  return onPage({ files }, (page) => page.evaluate(() => globalThis.outcome));
}

function check({ results, ...rest }) {
  for (const [copied, plain] of results) assert.deepEqual(copied, plain);
  assert.notDeepEqual(results[0], results[1]);
  assert.deepEqual(rest, { text: KERNEL, isBlind: false, elements: 0, place: ['src/main.js', 9, 9, 'no\n --> src/main.js:9:9\n  |\n9 | text'] });
}

for (const [name, bundle] of Object.entries(BUNDLERS)) {
  for (const minify of [false, true]) {
    test(`${name}${minify ? ', minified' : ''}: a kernel sees all that it reaches, and the rest is left out`, async (context) => {
      const text = await bundle(app(context), { minify });
      check(await outcomeOf(text));
      // webpack leaves it to its minifier to drop code.
      if (name === 'webpack' && !minify) return;
      assert.doesNotMatch(text, /UNUSED|quat2\.js/);
      assert.equal(text.match(/document\.title/g).length, 1);
    });
  }
}

for (const name of ['webpack', 'rollup']) {
  test(`${name}: a kernel is shielded from Babel's ES5 and from Istanbul`, async (context) => {
    const text = await BUNDLERS[name](app(context), { minify: true, babel: true });
    assert.match(text, /__coverage__/);
    check(await outcomeOf(text));
  });
}

test("Vite's dev server, with its pre-bundled gl-matrix", async (context) => {
  const root = app(context, { ...APP, [`public${CLOSURE}`]: CLOSURE_TEXT });
  const { createServer } = await import('vite');
  const server = await createServer({ root, logLevel: 'error', plugins: [(await plugin()).vite()], server: { host: '127.0.0.1', port: 0, watch: null } });
  try {
    await server.listen();
    await onPage({ scripts: [] }, async (page) => {
      await page.goto(server.resolvedUrls.local[0]);
      check(await (await page.waitForFunction(() => globalThis.outcome)).jsonValue());
      assert.ok(await page.evaluate(() => performance.getEntriesByType('resource').some((it) => it.name.includes('/deps/gl-matrix'))));
    });
  } finally {
    await server.close();
  }
});

const TYPED_KERNEL = `function <T extends number>(this: IThis, a: T, b?: number,
    { c }: { c: number } = { c: 1 }): number[] {
  type Pair = [number, number];
  interface Other { a: number }
  let late!: number; // é😀
  const pair = [a as number, <number>b! || 1] satisfies Pair, twice = (it: number): Array<
    number
  > => [2 * it];
  late = (a + c) as unknown as number
  ;[late] = twice(late);
  return [late, pair[1], first<number>(pair), Kind.Glass, new Ball(a).volume(), new Ball(a).sides, typeof clamp === 'function' ? 1 : 0];
}`;

const TYPED = `import type { IThis } from './missing';
declare function clamp(x: number): number;
enum Kind { Metal, Glass }
interface Solid { volume(): number }
abstract class Shape<T> { declare tag: T; protected readonly scale?: number = 2; abstract volume(): number; public get sides(): number { return this.scale!; } }
class Ball extends Shape<string> implements Solid {
  constructor(private readonly radius: number, public weight = 1) { super(); }
  grow(by: number): void;
  grow(by?: number) {}
  override volume(): number { return this.radius ** 3 * this.weight; }
}
function first<T>(all: T[]): T;
function first(all: unknown[]) { return all[0]; }
const kernel = ${TYPED_KERNEL} as Function;
const text = closure.sourceOf(kernel);
const names = [...closure.variablesOf(kernel, ['Kind', 'clamp', 'Pair']).keys()];
globalThis.clamp = 0;
globalThis.outcome = { text, names, copied: rebuilt(closure, kernel)(3), plain: kernel(3) };`;

for (const name of ['vite', 'esbuild']) {
  test(`${name}: TypeScript's types become blanks`, async (context) => {
    const { text, names, copied, plain } = await outcomeOf(await BUNDLERS[name](project(context, { 'main.ts': TYPED }), { minify: true, entry: 'main.ts' }));
    assert.deepEqual([copied, names], [plain, ['Kind']]);
    const lines = TYPED_KERNEL.split('\n');
    assert.equal(text.split('\n').length, lines.length);
    text.split('\n').forEach((line, at) => [...line].forEach((it, column) => assert.ok(' ;)'.includes(it) || it === lines[at][column], line)));
  });
}

test('a program does the same with the plugin', async (context) => {
  const root = project(context, {
    'early.js': "import { hoisted } from './main.js'; export const early = hoisted()();",
    'named.js': 'export default class Named { m() {} }\nexport const self = () => Named;',
    'unnamed.js': 'export default function () {}',
    'old.cjs': "'use strict'\nvar Symbol = 1, Object = 2; exports.f = f; function f() { 'use strict'\nreturn [this === undefined, Symbol, Object]; }",
    'main.js': `import { early } from './early.js'
      import Named, { self } from './named.js'
      import unnamed from './unnamed.js'
      import old from './old.cjs'
      export function hoisted() { return () => 1 }
      const arrow = () => {}
      [1].forEach(() => {})
      let assigned; assigned = function () {}
      const { fallback = () => {} } = {}, key = 'computed', $percell = 1
      const object = { property: () => {}, [key]: () => {}, method() { return 1 }, ...{ method: Math.abs }, get a() { return 1 }, set a(it) {} }
      class Fields { field = () => {}; static name = 'own'; #hidden = () => {}; get hidden() { return this.#hidden } }
      const Expression = class {}, made = new class { m() { return 2 } }()
      function outer() { const kept = [inner]; function inner() { return 3 } return kept[0]() + [() => 4][0]() }
      for (var f = () => 5; !f; );
      globalThis.outcome = {
        names: [arrow, assigned, fallback, object.property, object[key], new Fields().field, new Fields().hidden, Fields, Expression, Named].map((it) => it.name),
        values: [early, self() === Named, typeof unnamed, (0, old.f)(), made.m(), f(), $percell, Object.keys(object), Object.keys(arrow), outer.length],
        sentAsText: new Function('return ' + outer)()(),
        replaced: closure.sourceOf(object.method),
      }`,
  });
  const [changed, plain] = [await BUNDLERS.esbuild(root, { entry: 'main.js' }), await BUNDLERS.esbuild(root, { entry: 'main.js', plugins: [] })];
  assert.match(changed, /percell\.functions/);
  assert.deepEqual(await outcomeOf(changed), await outcomeOf(plain));
});

test('only the libraries that a kernel reaches, or that are listed, are changed', async (context) => {
  const library = (name, text, dependencies) => ({
    [`node_modules/${name}/package.json`]: JSON.stringify({ name, dependencies }),
    [`node_modules/${name}/index.js`]: text ?? 'export const f = (x) => x + 1;',
  });
  const root = project(context, {
    ...library('reached', "export { f } from '@its/dependency';", { '@its/dependency': '*' }),
    ...library('@its/dependency'),
    ...library('unreached'),
    ...library('listed'),
    ...library('common', 'exports.f = function (x) { return x; };'),
    'tools.js': "import { f } from 'reached'; export const helper = (x) => f(x); export { f as other } from 'unreached';",
    'excluded.js': 'export const f = (x) => x;',
    'main.js': `import { helper, other } from './tools.js'; import { f as listed } from 'listed'; import { f as excluded } from './excluded.js';
      const common = require('common');
      const kernel = function () { return helper(this.thread.x) + common.f(1); };
      const inner = closure.variablesOf(helper, ['f']).get('f').read();
      globalThis.outcome = [kernel, helper, inner, common.f, listed, other, excluded, async () => 1, () => document.title].map(closure.isBlind);`,
  });
  const plugins = [(await plugin()).esbuild({ root, libraries: ['listed'], exclude: /excluded/ })];
  assert.deepEqual(await outcomeOf(await BUNDLERS.esbuild(root, { entry: 'main.js', plugins })), [false, false, false, false, false, true, true, true, true]);
});

test('of a large library, only what a kernel reaches is described', async (context) => {
  const root = project(context, {
    'main.js': `import * as THREE from 'three';
      const kernel = function () { return new THREE.Vector3(this.thread.x, 2, 3).applyAxisAngle(new THREE.Vector3(0, 1, 0), 0.5).clampScalar(0, 2).length(); };
      const cell = { thread: { x: 1 } };
      globalThis.outcome = [rebuilt(closure, kernel).call(cell), kernel.call(cell), closure.isBlind(THREE.Ray.prototype.at)];`,
  });
  const three = path.join(path.dirname(require.resolve('three')), '..');
  for (const it of ['package.json', 'build/three.module.js', 'build/three.core.js']) fs.cpSync(path.join(three, it), path.join(root, 'node_modules/three', it));
  const [copied, plain, isRayLeftAlone] = await outcomeOf(await BUNDLERS.vite(root, { minify: true, entry: 'main.js' }));
  assert.deepEqual([copied, isRayLeftAlone], [plain, true]);
});

test("Vite's workers get the plugin too", async (context) => {
  const root = project(context, {
    'main.js': "globalThis.outcome = new Promise((resolve) => (new Worker(new URL('./worker.js', import.meta.url)).onmessage = ({ data }) => resolve(data)));",
    'worker.js': `importScripts('${CLOSURE}'); const gain = 2; postMessage(rebuilt(closure, (x) => gain * x)(4));`,
  });
  const { build } = await import('vite');
  const settings = { write: false, rolldownOptions: { input: path.join(root, 'main.js') } };
  const { output } = await build({ root, logLevel: 'error', plugins: [(await plugin()).vite()], build: settings });
  const files = Object.fromEntries(output.map((it) => [`/${it.fileName}`, it.code ?? it.source]));
  const body = `<script type="module" src="/${output[0].fileName}"></script>`;
  assert.equal(await onPage({ scripts: [], body, files: { ...files, [CLOSURE]: CLOSURE_TEXT } }, (page) => page.evaluate(() => globalThis.outcome)), 8);
});
