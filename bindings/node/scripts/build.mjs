// Builds the addon for this machine: a release into dist/, or with `--dev` a development build into build/, which is
// never packed. The package loads the later of the two. Any further arguments tell cargo what to build.

import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';

const [mode, ...selection] = process.argv.slice(2);
const isDev = mode === '--dev';
if (mode && !isDev) throw new Error('usage: build.mjs [--dev [CARGO ARGUMENTS]]');

const what = selection.length > 0 ? selection : ['--package', 'percell-node'];
const words = ['build', ...what, ...(isDev ? [] : ['--release']), '--message-format', 'json-render-diagnostics'];
const { status, stdout, error } = spawnSync('cargo', words, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 1 << 28 });
if (error) console.error(`The addon is built with Rust's cargo, which didn't start: ${error.message}`);
if (status !== 0) process.exit(1);

const built = stdout.trim().split('\n').map((line) => JSON.parse(line)).findLast((it) => it.target?.name === 'percell_node' && !it.profile.test);
const development = new URL('../build/percell.node', import.meta.url);
const addon = isDev ? development : new URL(`../dist/percell.${process.platform}-${process.arch}.node`, import.meta.url);
mkdirSync(new URL('.', addon), { recursive: true });
// A process that has the old one loaded would crash if it were overwritten.
for (const old of [addon, development]) rmSync(old, { force: true });
copyFileSync(built.filenames.find((it) => /\.(so|dylib|dll)$/.test(it)), addon);
