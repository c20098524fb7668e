// Runs before `npm pack`: refuses a package that couldn't run, and fetches the licences.

import { copyFileSync, existsSync, readdirSync } from 'node:fs';

const inPackage = (path) => new URL(`../${path}`, import.meta.url);
const built = existsSync(inPackage('dist')) ? readdirSync(inPackage('dist')) : [];

if (!built.includes('main.js') || !built.some((it) => it.endsWith('.node') || it === 'percell-wasm.cjs')) {
  console.error('dist/ has no release to pack. Run `npm run build`, or `npm run build:node` for this machine alone.');
  process.exit(1);
}
for (const licence of ['LICENSE-APACHE', 'LICENSE-MIT']) copyFileSync(inPackage(`../../${licence}`), inPackage(licence));
