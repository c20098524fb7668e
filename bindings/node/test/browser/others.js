// Runs the conformance cases and `../answers.js` in Firefox or WebKit. The page posts what it finds, so no driver is needed.
//   others.js firefox|webkit PROGRAM SETUP...
'use strict';
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const { SCRIPT } = require('./chromium');
const { ISOLATION, serve } = require('./server');
const { SETUPS } = require('./setups');

const MAX_MINUTES = 15;

const FIREFOX_PREFERENCES = {
  'dom.webgpu.enabled': true,
  'gfx.webgpu.ignore-blocklist': true,
  'webgl.force-enabled': true,
  'dom.max_script_run_time': 0,
  // The page's address is a number, and Firefox's own requests all need a name.
  'network.dns.disabled': true,
  'datareporting.policy.dataSubmissionEnabled': false,
  'browser.aboutwelcome.enabled': false,
  'browser.preonboarding.enabled': false,
};

/** Each browser's arguments, given an empty folder and an address. */
const ARGUMENTS = {
  firefox(profile, address) {
    const lines = Object.entries(FIREFOX_PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`);
    fs.writeFileSync(path.join(profile, 'user.js'), lines.join(''));
    return ['--no-remote', '--profile', profile, address];
  },
  webkit: (profile, address) => [address],
};

/** Runs in the page. */
async function check(mode) {
  const gpu = new GPU({ mode });
  const cases = await (await fetch('/testsuite/cases.json')).json();
  const [failures, tests] = [await runCases(gpu, cases), globalThis.answerTests(gpu).filter((it) => !it.options?.skip)];
  for (const { name, body } of tests) await body().catch(({ message }) => failures.push(`${name}: ${message}`));

  const picture = gpu.createKernel(function () { this.color(1, this.thread.y, 0.2); }, { output: [1, 2], graphical: true });
  await picture();
  const copy = new GPU({ mode }).createKernel(function (canvas) { return canvas[this.thread.x][0].map((it) => Math.round(it * 255)); }, { output: [2], flat: true });
  const colours = (await copy.exec(picture.canvas)).join();
  if (colours !== '255,0,51,255,255,255,51,255') failures.push(`a canvas was drawn or read as ${colours}`);
  return { summary: `${cases.length} cases and ${tests.length} tests on ${gpu.report.device}`, failures };
}

async function run(browser, program, { mode, before = () => {} }) {
  const report = `(${check})('${mode}').catch((error) => ({ summary: 'it did not run', failures: [error.message] }))
    .then((outcome) => fetch('/outcome', { method: 'POST', body: JSON.stringify(outcome) }))`;
  const scripts = [SCRIPT, ...['cases.js', 'page-answers.js', '../answers.js'].map((it) => `/bindings/node/test/browser/${it}`)];
  const html = `<!doctype html><body><script>(${before})()</script>${scripts.map((it) => `<script src="${it}"></script>`).join('')}<script>${report}</script>`;
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
  let server, child, timer;
  try {
    return await new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`the page said nothing for ${MAX_MINUTES} minutes`)), MAX_MINUTES * 60_000);
      serve({ files: { '/index.html': html }, headers: ISOLATION, onPost: (text) => resolve(JSON.parse(text)) }).then((started) => {
        server = started;
        const env = { ...process.env, HOME: profile, JSC_useSharedArrayBuffer: '1' };
        child = spawn(program, ARGUMENTS[browser](profile, `${server.origin}/`), { env, stdio: 'ignore' });
        child.on('error', reject).on('exit', (status) => reject(new Error(`${program} ended with status ${status}`)));
      }, reject);
    });
  } finally {
    clearTimeout(timer);
    child?.kill();
    server?.close();
    fs.rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
  }
}

async function main([browser, program, ...names]) {
  for (const setup of SETUPS.filter((it) => names.includes(it.name))) {
    const { summary, failures } = await run(browser, program, setup);
    console.log([`${browser} ${setup.name}: ${summary}; ${failures.length} fail`, ...failures].join('\n  '));
    if (failures.length > 0) process.exitCode = 1;
  }
}

main(process.argv.slice(2));
