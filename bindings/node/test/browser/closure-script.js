// The module for outer variables, bundled as the package bundles it, as a script that defines `closure` and `rebuilt`.
'use strict';
const path = require('node:path');
const esbuild = require('esbuild');

const { rebuilt } = require('../closure-support');

const [{ text }] = esbuild.buildSync({
  absWorkingDir: path.join(__dirname, '../..'),
  entryPoints: ['js/closure.ts'],
  tsconfig: 'tsconfig.browser.json',
  resolveExtensions: ['.browser.ts', '.ts'],
  globalName: 'closure',
  bundle: true,
  minify: true,
  write: false,
}).outputFiles;

module.exports = { CLOSURE: '/percell-browser.closure.js', CLOSURE_TEXT: `${text}\n${rebuilt}` };
