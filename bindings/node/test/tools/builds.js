// The build tools, with the settings that people use. Each turns the files of a project into CommonJS.
'use strict';
const fs = require('node:fs');
const path = require('node:path');

const babel = require('@babel/core');
const swc = require('@swc/core');
const esbuild = require('esbuild');
const { createInstrumenter } = require('istanbul-lib-instrument');
const terser = require('terser');
const typescript = require('typescript');

const read = (name) => fs.readFileSync(path.join(__dirname, `${name}.ts`), 'utf8');

/** A build that puts each file through these steps in turn. */
const perFile = (...steps) => () => Object.fromEntries(['kernels', 'helpers'].map((name) => [`${name}.js`, steps.reduce((text, step) => step(text, name), read(name))]));

const bundled = (options, ...steps) => () => {
  const { outputFiles } = esbuild.buildSync({ entryPoints: [path.join(__dirname, 'kernels.ts')], bundle: true, write: false, format: 'cjs', tsconfigRaw: {}, ...options });
  return { 'kernels.js': steps.reduce((text, step) => step(text, 'kernels'), outputFiles[0].text) };
};

const byEsbuild = (options) => (text) => esbuild.transformSync(text, { loader: 'ts', format: 'cjs', ...options }).code;
const byTsc = (options) => (text) => typescript.transpileModule(text, { compilerOptions: { module: 'commonjs', esModuleInterop: true, ...options } }).outputText;
const byBabel = (options, plugins = []) => (text) => babel.transformSync(text, { cwd: __dirname, configFile: false, presets: [['@babel/preset-env', { targets: 'ie 11', ...options }]], plugins }).code;
const bySwc = (jsc) => (text) => swc.transformSync(text, { swcrc: false, module: { type: 'commonjs' }, jsc: { parser: { syntax: 'typescript' }, ...jsc } }).code;
const byIstanbul = (text, name) => createInstrumenter().instrumentSync(text, `${name}.js`);
const byTerser = (text) => terser.minify_sync(text, { toplevel: true }).code;
const withoutTypes = byTsc({ target: 'esnext', module: 'esnext' });
const RUNTIME = [['@babel/plugin-transform-runtime', { version: require('@babel/runtime/package.json').version }]];

module.exports = {
  'tsc to ESNext': perFile(byTsc({ target: 'esnext' })),
  'tsc to ES2020': perFile(byTsc({ target: 'es2020' })),
  'tsc to ES5': perFile(byTsc({ target: 'es5' })),
  'tsc to ES5, with downlevelIteration': perFile(byTsc({ target: 'es5', downlevelIteration: true })),
  'tsc to ES5, with importHelpers': perFile(byTsc({ target: 'es5', importHelpers: true })),
  'tsc to ES5, with both': perFile(byTsc({ target: 'es5', downlevelIteration: true, importHelpers: true })),
  'esbuild with keepNames': perFile(byEsbuild({ keepNames: true })),
  'esbuild to ES2015': perFile(byEsbuild({ target: 'es2015' })),
  'esbuild, bundled': bundled({}),
  'esbuild, minified': bundled({ minify: true }),
  'esbuild, minified with keepNames': bundled({ minify: true, keepNames: true }),
  'esbuild, minified to ES2015': bundled({ minify: true, target: 'es2015' }),
  'Istanbul': perFile(byTsc({ target: 'esnext' }), byIstanbul),
  'Babel to ES5': perFile(withoutTypes, byBabel({})),
  'Babel to ES5, loose': perFile(withoutTypes, byBabel({ loose: true })),
  'Babel to ES5, with its runtime': perFile(withoutTypes, byBabel({}, RUNTIME)),
  'Babel to ES5, loose, with its runtime': perFile(withoutTypes, byBabel({ loose: true }, RUNTIME)),
  'Babel to ES5, with Istanbul': perFile(withoutTypes, byIstanbul, byBabel({})),
  'terser': bundled({}, byTerser),
  'swc to ES2020': perFile(bySwc({ target: 'es2020' })),
  'swc to ES5': perFile(bySwc({ target: 'es5' })),
};
