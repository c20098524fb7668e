// Bundles the package for browsers, and the stand-in for Node's addon, with the modules that `scripts/build-wasm` left in build/.
// With `--readable` nothing is minified.

import { existsSync, readFileSync } from 'node:fs';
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
};

const { outputFiles } = await build({ ...common, entryPoints: ['js/browser/embedded.ts'], format: 'esm', write: false });
const { encode } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

/** wasm-bindgen lists a module again for each function that it passes straight on, and users' bundlers would warn of that. */
function withoutRepeats(glue) {
  const seen = new Set();
  return glue.replace(/^ *("percell:\w+"): import\d+,\n/gm, (line, name) => (seen.has(name) ? '' : seen.add(name) && line));
}

/** Resolves the names that `js/browser/modules.d.ts` declares, and those that the glue imports, for the module in `folder`. */
function modulesOf(folder) {
  const contents = JSON.stringify(encode(readFileSync(inPackage(`${folder}/percell_wasm_bg.wasm`))));
  return {
    name: 'percell',
    setup(bundler) {
      bundler.onResolve({ filter: /^percell:glue$/ }, () => ({ path: inPackage(`${folder}/percell_wasm.js`) }));
      bundler.onResolve({ filter: /^percell:module$/ }, ({ path }) => ({ path, namespace: 'embedded' }));
      bundler.onResolve({ filter: /^percell:webgpu$/ }, () => ({ path: './percell-webgpu.mjs', external: true }));
      bundler.onResolve({ filter: /^percell:fetch$/ }, () => ({ path: inPackage(`js/browser/webgpu/fetch-${bundler.initialOptions.format === 'iife' ? 'script' : 'module'}.ts`) }));
      bundler.onResolve({ filter: /^percell:/ }, ({ path }) => ({ path: inPackage(`js/browser/${path.slice('percell:'.length)}.ts`) }));
      bundler.onLoad({ filter: /percell_wasm\.js$/ }, ({ path }) => ({ contents: withoutRepeats(readFileSync(path, 'utf8')) }));
      bundler.onLoad({ filter: /./, namespace: 'embedded' }, () => ({ contents, loader: 'json' }));
    },
  };
}

// Programs tell classes apart by name.
const optionsFor = (folder) => ({ ...common, plugins: [modulesOf(folder)], minify: !process.argv.includes('--readable'), keepNames: true });

const main = optionsFor('build');
await Promise.all([
  build({ ...main, entryPoints: ['js/browser/script.ts'], format: 'iife', outfile: 'dist/percell-browser.min.js' }),
  build({ ...main, entryPoints: ['js/browser/module.ts'], format: 'esm', outfile: 'dist/percell-browser.mjs' }),
  build({ ...main, entryPoints: ['js/browser/module.ts'], format: 'cjs', outfile: 'dist/percell-browser.cjs', footer: { js: 'module.exports = module.exports.default;' } }),
  // Node prints the line that throws an uncaught error, which when minified would be the whole file.
  build({ ...main, minify: false, entryPoints: ['js/browser/node.ts'], format: 'cjs', outfile: 'dist/percell-wasm.cjs' }),
]);

if (existsSync(inPackage('build/webgpu'))) {
  const webgpu = optionsFor('build/webgpu');
  await Promise.all([
    build({ ...webgpu, entryPoints: ['js/browser/webgpu/script.ts'], format: 'iife', outfile: 'dist/percell-webgpu.min.js' }),
    build({ ...webgpu, entryPoints: ['js/browser/webgpu/module.ts'], format: 'esm', outfile: 'dist/percell-webgpu.mjs' }),
  ]);
} else {
  console.warn('The WebGPU module is not built, so dist/ lacks it.');
}
