// A release, as npm installs it outside the checkout.
//
// PERCELL_ADDONS    a folder of addons to release; without it, only the WebAssembly build is tested
// PERCELL_PLATFORM  the platform to install for, such as linux-arm64
// PERCELL_RUNTIMES  a command on each line, to run programs with
// PERCELL_MODES     the modes that must work with the addon
'use strict';
const assert = require('node:assert/strict');
const { exec, execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { after, test } = require('node:test');
const { promisify } = require('node:util');

const serve = require('./registry');

const { PERCELL_ADDONS, PERCELL_PLATFORM = `${process.platform}-${process.arch}`, PERCELL_RUNTIMES = 'node', PERCELL_MODES = 'cpu' } = process.env;
const inTests = (name) => path.join(__dirname, '..', name);

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
const tarballs = path.join(root, 'tarballs');
after(() => fs.rmSync(root, { recursive: true }));
execFileSync(process.execPath, [inTests('../scripts/release.mjs'), PERCELL_ADDONS ?? root, tarballs]);

/** A new project that has installed percell, and the addons that came with it. */
async function install(platform) {
  const folder = fs.mkdtempSync(path.join(root, 'project-'));
  const [system, cpu] = platform.split('-');
  const { server, address } = await serve(tarballs);
  const tarball = fs.readdirSync(tarballs).find((it) => /^percell-\d/.test(it));
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ type: 'commonjs', dependencies: { percell: `file:../tarballs/${tarball}` } }));
  try {
    await promisify(exec)(`npm install --no-audit --no-fund --@percell:registry=${address} --os=${system} --cpu=${cpu}`, { cwd: folder });
  } finally {
    server.close();
  }
  for (const file of ['install/program.mjs', 'install/worker.mjs', 'answers.js', 'browser/cases.js', '../../../testsuite/cases.json']) {
    fs.copyFileSync(inTests(file), path.join(folder, path.basename(file)));
  }
  const scope = path.join(folder, 'node_modules/@percell');
  return { folder, addons: fs.existsSync(scope) ? fs.readdirSync(scope) : [] };
}

/** What the program found of the automatic device. It fails by itself if a result is wrong. */
function run(runtime, folder, modes) {
  const [program, ...words] = runtime.split(' ');
  // Under Wine, Node can't take a pipe for its output.
  const log = path.join(folder, 'log');
  const file = fs.openSync(log, 'w');
  const { status, signal } = spawnSync(program, [...words, 'program.mjs', modes], { cwd: folder, stdio: ['ignore', file, file], timeout: 1_200_000 });
  fs.closeSync(file);
  const printed = fs.readFileSync(log, 'utf8');
  assert.deepEqual({ status, signal }, { status: 0, signal: null }, printed);
  return JSON.parse(printed);
}

for (const runtime of PERCELL_RUNTIMES.split('\n')) {
  if (PERCELL_ADDONS) {
    test(`with its addon, under ${runtime}`, async () => {
      const { folder, addons } = await install(PERCELL_PLATFORM);
      assert.deepEqual(addons, [PERCELL_PLATFORM]);
      assert.doesNotMatch(run(runtime, folder, PERCELL_MODES).report, /WebAssembly|addon/);
    });
  }

  test(`on a platform that has no addon, under ${runtime}`, async () => {
    const { folder, addons } = await install('freebsd-riscv64');
    assert.deepEqual(addons, []);
    const { report, refusal } = run(runtime, folder, 'cpu');
    for (const text of [report, refusal]) assert.match(text, /a GPU needs percell's addon, and it isn't installed for /);
  });
}

test("an addon that doesn't load gives way to WebAssembly, which says why", async () => {
  const { folder } = await install('freebsd-riscv64');
  fs.writeFileSync(path.join(folder, `node_modules/percell/dist/percell.${process.platform}-${process.arch}.node`), 'for another system');
  const source = "const gpu = new (require('percell'))(); console.log(gpu.createKernel('a => a * 2')(4)[0], JSON.stringify(gpu.report))";
  assert.match(execFileSync(process.execPath, ['-e', source], { cwd: folder, encoding: 'utf8' }), /^8 .*addon, and it doesn't load: /);
});

for (const runtime of PERCELL_RUNTIMES.split('\n').filter((it) => it.endsWith('deno run --allow-all'))) {
  test('Deno needs no permission to run on the CPU', async () => {
    const { folder } = await install(PERCELL_PLATFORM);
    fs.writeFileSync(path.join(folder, 'double.mjs'), "import { GPU } from 'percell'; console.log(String(new GPU().createKernel((a) => a * 2)(4)));");
    assert.equal(execFileSync(runtime.split(' ')[0], ['run', 'double.mjs'], { cwd: folder, encoding: 'utf8' }), '8\n');
  });
}
