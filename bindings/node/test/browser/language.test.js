// The tests of `../language.js`, in a page: as a classic script, and as a minified module with the plugin.
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');

const { project } = require('../closure-support');
const { SCRIPT } = require('./chromium');
const { SETUPS } = require('./setups');
const { onPage, runDeclared } = require('./support');

const HARNESS = [SCRIPT, '/bindings/node/test/browser/page-answers.js'];
/** Each set-up takes one of the two ways, which are independent of it. */
const BUNDLED = ['cpu', 'webgl2', 'webgpu'];

async function bundled(context) {
  const text = fs.readFileSync(require.resolve('../language.js'), 'utf8');
  const root = project(context, { 'main.js': text.replace('module.exports =', 'export {};\nglobalThis.module.exports =') });
  const plugin = (await import('../../../unplugin/dist/index.js')).esbuild({ root });
  const settings = { absWorkingDir: root, entryPoints: ['main.js'], bundle: true, format: 'iife', write: false, minify: true };
  const [bundle] = (await require('esbuild').build({ ...settings, plugins: [plugin] })).outputFiles;
  return { files: { '/main.js': bundle.text }, scripts: [...HARNESS, '/main.js'] };
}

for (const { name, mode, before } of SETUPS) {
  const isBundled = BUNDLED.includes(name);
  test(`everyday JavaScript in ${name}, ${isBundled ? 'with the plugin' : 'as a script'}`, async (context) => {
    const options = isBundled ? await bundled(context) : { scripts: [...HARNESS, '/bindings/node/test/language.js'] };
    assert.ok((await onPage({ ...options, before }, (page) => runDeclared(context, page, mode))) > 15);
  });
}
