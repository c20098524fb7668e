// Prints docs/limits.md's table: the processor time and the peak memory that `percell` takes for
// kernels of 500 and of 5,000 lines. It needs GNU time.
//
//   node scripts/compile-times.js target/debug/percell
'use strict';
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const lines = (count, line) => Array.from({ length: Math.floor(count) }, (_, i) => line(i)).join('\n');
const element = i => `a[(x + ${i}) & 255]`;

const SHAPES = {
  'Straight line': n => lines(n, i => `s = s * 0.5 + ${element(i)};`),
  'One sum': n => `s = 0 ${lines(n, i => `+ ${element(i)} * ${i % 7}`)};`,
  Branches: n => lines(n, i => `if (${element(i)} > s) s += ${i}.5; else s *= 0.5;`),
  Loops: n => lines(n, i => `for (let i = 0; i < (x & 3); i++) s += a[i + ${i % 200}];`),
  Helpers: n => lines(n / 2, i => `function f${i}(v) { return v * 0.5 + ${element(i)}; }\ns = f${i}(s);`),
  'Live variables': n =>
    lines(n / 2, i => `const v${i} = ${element(i)} * ${i}.5;`) + lines(n / 2, i => `s = s * 0.5 + v${n / 2 - 1 - i};`),
};

// The CPU backends run the kernel, `simd` on a grid for which it also generates specialised code.
const COMMANDS = {
  cpu: 'run --output 4',
  simd: 'run --output 131072',
  gles2: 'check --output 256',
  gles31: 'check --output 256',
  wgpu: 'check --output 256',
};

const program = path.resolve(process.argv[2]);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
fs.writeFileSync(path.join(folder, 'a.json'), `[${lines(256, i => `${i % 17},`)} 0]`);

function measure(body, backend) {
  fs.writeFileSync(path.join(folder, 'k.js'), `function (a) { const x = this.thread.x; let s = 1; ${body} return s; }`);
  const words = `${COMMANDS[backend]} k.js --arg a=a.json --backend ${backend}`.split(' ');
  const options = { cwd: folder, encoding: 'utf8', stdio: ['ignore', 'ignore', 'pipe'] };
  const { status, stderr } = spawnSync('/usr/bin/time', ['-f', '%U %S %M', program, ...words], options);
  if (status !== 0) throw new Error(stderr);
  const [user, system, kibibytes] = stderr.trim().split('\n').pop().split(' ').map(Number);
  return { seconds: (user + system).toFixed(2), mebibytes: Math.round(kibibytes / 1024) };
}

const backends = Object.keys(COMMANDS);
const row = cells => console.log(`| ${cells.join(' | ')} |`);
row(['Shape', ...backends.map(it => `\`${it}\``), 'Most MiB']);
row(Array(backends.length + 2).fill('---'));
for (const [name, shape] of Object.entries(SHAPES)) {
  const sizes = [500, 5000].map(n => backends.map(backend => measure(shape(n), backend)));
  const times = backends.map((_, at) => sizes.map(it => it[at].seconds).join(' → '));
  row([name, ...times, sizes.map(all => Math.max(...all.map(it => it.mebibytes))).join(' → ')]);
}
fs.rmSync(folder, { recursive: true });
