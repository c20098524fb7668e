// Builds the addon and puts it in dist/, and fetches the licences. Any arguments tell cargo what to build, in place of a release.

import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';

const what = process.argv.length > 2 ? process.argv.slice(2) : ['--package', 'percell-node', '--release'];
const words = ['build', ...what, '--message-format', 'json-render-diagnostics'];
const { status, stdout, error } = spawnSync('cargo', words, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 1 << 28 });
if (error) console.error(`The addon is built with Rust's cargo, which didn't start: ${error.message}`);
if (status !== 0) process.exit(1);

const built = stdout.trim().split('\n').map((line) => JSON.parse(line)).findLast((it) => it.target?.name === 'percell_node' && !it.profile.test);
const addon = new URL(`../dist/percell.${process.platform}-${process.arch}.node`, import.meta.url);
mkdirSync(new URL('.', addon), { recursive: true });
// A process that has the old one loaded would crash if it were overwritten.
rmSync(addon, { force: true });
copyFileSync(built.filenames.find((it) => /\.(so|dylib|dll)$/.test(it)), addon);

for (const licence of ['LICENSE-APACHE', 'LICENSE-MIT']) copyFileSync(new URL(`../../../${licence}`, import.meta.url), new URL(`../${licence}`, import.meta.url));
