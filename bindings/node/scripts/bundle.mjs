// Bundles the package for browsers, with the module that `scripts/build-wasm` left in build/.
// With `--readable` nothing is minified.

import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

const inPackage = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const common = {
  absWorkingDir: inPackage(''),
  bundle: true,
  target: ['es2022', 'safari15.4'],
  tsconfig: 'tsconfig.browser.json',
  resolveExtensions: ['.browser.ts', '.ts', '.js'],
  logLevel: 'warning',
  // wasm-bindgen lists a module once for each function that is imported from it as it is.
  logOverride: { 'duplicate-object-key': 'silent' },
};

const { outputFiles } = await build({ ...common, entryPoints: ['js/browser/embedded.ts'], format: 'esm', write: false });
const { encode } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
const embedded = JSON.stringify(encode(readFileSync(inPackage('build/percell_wasm_bg.wasm'))));

/** Resolves the names that `js/browser/modules.d.ts` declares, and those that the glue imports. */
const modules = {
  name: 'percell',
  setup(bundler) {
    bundler.onResolve({ filter: /^percell:glue$/ }, () => ({ path: inPackage('build/percell_wasm.js') }));
    bundler.onResolve({ filter: /^percell:module$/ }, ({ path }) => ({ path, namespace: 'embedded' }));
    bundler.onResolve({ filter: /^percell:/ }, ({ path }) => ({ path: inPackage(`js/browser/${path.slice('percell:'.length)}.ts`) }));
    bundler.onLoad({ filter: /./, namespace: 'embedded' }, () => ({ contents: embedded, loader: 'json' }));
  },
};

// Programs tell classes apart by name.
const options = { ...common, plugins: [modules], minify: !process.argv.includes('--readable'), keepNames: true };
await Promise.all([
  build({ ...options, entryPoints: ['js/browser/script.ts'], format: 'iife', outfile: 'dist/percell-browser.min.js' }),
  build({ ...options, entryPoints: ['js/browser/module.ts'], format: 'esm', outfile: 'dist/percell-browser.mjs' }),
  build({ ...options, entryPoints: ['js/browser/module.ts'], format: 'cjs', outfile: 'dist/percell-browser.cjs', footer: { js: 'module.exports = module.exports.default;' } }),
]);
