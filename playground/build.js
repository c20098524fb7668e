// Builds the pages into dist/, which any static server can serve. With a port, it then serves them itself.
//   build.js [PORT [HOST]]

import { cpSync, readFileSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

import { ISOLATION, serve } from '../bindings/node/test/browser/server.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [port, host] = process.argv.slice(2);

rmSync(here('dist'), { recursive: true, force: true });
cpSync(here('pages'), here('dist'), { recursive: true });
cpSync(here('../bindings/node/dist'), here('dist'), { recursive: true, filter: (it) => /^(dist|percell-.*\.js)$/.test(basename(it)) });
for (const file of ['../examples/chelsea.png', '../testsuite/cases.json', '../bindings/node/test/browser/cases.js']) cpSync(here(file), here(`dist/${basename(file)}`));

/** `import text from 'example:ink'` gives the text of examples/ink.js. */
const examples = {
  name: 'examples',
  setup(bundler) {
    bundler.onResolve({ filter: /^example:/ }, ({ path }) => ({ path: here(`../examples/${path.slice('example:'.length)}.js`) }));
    bundler.onLoad({ filter: /[\\/]examples[\\/]/ }, ({ path }) => ({ contents: readFileSync(path), loader: 'text' }));
  },
};
await build({ entryPoints: [here('src/playground.ts'), here('src/conformance.ts')], outdir: here('dist'), bundle: true, minify: true, plugins: [examples] });

if (port) {
  // Isolation lets asynchronous calls on the CPU use every core.
  const { origin } = await serve({ root: here('dist'), headers: ISOLATION, port: Number(port), host });
  console.log(`The playground is at ${origin}/`);
}
