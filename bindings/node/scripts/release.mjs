// Packs what goes on npm: `percell` without an addon, and an optional package for each addon. It prints the tarballs'
// names in the order to publish them in.
//
//     node scripts/release.mjs ADDONS OUT
//
// ADDONS is a folder of files such as linux-x64.node, from `scripts/build-release`. dist/ must have the browser's files.

import { execSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const LICENCES = ['LICENSE-APACHE', 'LICENSE-MIT'];

const inPackage = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [addons, out] = process.argv.slice(2).map((it) => resolve(it));
if (!out) fail('usage: release.mjs ADDONS OUT');
for (const file of ['main.js', 'percell-wasm.cjs', 'percell-webgpu.mjs']) {
  if (!existsSync(inPackage(`dist/${file}`))) fail(`dist/ lacks ${file}. Run \`npx tsc && npm run build:browser\`.`);
}

/** Packs a manifest, the licences and whatever `fill` puts in the folder. */
function pack(manifest, fill) {
  const folder = mkdtempSync(join(tmpdir(), 'percell-'));
  try {
    writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
    for (const licence of LICENCES) cpSync(inPackage(`../../${licence}`), join(folder, licence));
    fill(folder);
    const name = execSync('npm pack --silent', { cwd: folder, encoding: 'utf8' }).trim();
    cpSync(join(folder, name), join(out, name));
    console.log(name);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const manifest = JSON.parse(readFileSync(inPackage('package.json'), 'utf8'));
const { version, license, engines } = manifest;
const optionalDependencies = {};
mkdirSync(out, { recursive: true });

for (const file of readdirSync(addons).filter((it) => it.endsWith('.node')).sort()) {
  const platform = basename(file, '.node');
  const [name, description] = [`@percell/${platform}`, `percell's addon for ${platform}. Install \`percell\`, which brings it.`];
  const [os, cpu] = platform.split('-');
  const runsOn = { os: [os], cpu: [cpu], ...(os === 'linux' && { libc: ['glibc'] }) };
  optionalDependencies[name] = version;
  pack({ name, version, description, license, engines, ...runsOn, main: 'percell.node', publishConfig: { access: 'public' } }, (folder) => {
    cpSync(join(addons, file), join(folder, 'percell.node'));
    writeFileSync(join(folder, 'README.md'), `# ${name}\n\n${description}\n`);
  });
}

// With no scripts, nothing runs when it is installed.
pack({ ...manifest, optionalDependencies, scripts: undefined, devDependencies: undefined }, (folder) => {
  cpSync(inPackage('dist'), join(folder, 'dist'), { recursive: true, filter: (it) => !it.endsWith('.node') });
  cpSync(inPackage('README.md'), join(folder, 'README.md'));
});
