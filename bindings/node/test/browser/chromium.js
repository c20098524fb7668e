// Starts Chromium, and opens pages that have the package.
'use strict';
const { execFileSync } = require('node:child_process');
const { chromium } = require('playwright-core');

const { serve } = require('./server');

const SCRIPT = '/bindings/node/dist/percell-browser.min.js';

// WebGL runs on Mesa's llvmpipe, which is several times as fast as Chromium's own SwiftShader.
const LLVMPIPE = ['--use-angle=gl-egl', '--ignore-gpu-blocklist'];
const WEBGPU = ['--enable-unsafe-webgpu'];

/** The variable `CHROMIUM` names the program, unless that is `chromium` on the path. */
function launch(args = [...LLVMPIPE, ...WEBGPU]) {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args });
}

/**
 * Gives `use` a new page that has loaded `scripts`, and fails if the page throws outside a call.
 * `before` is a function that runs in the page first, and `files` and `headers` are the server's.
 */
async function withPage(browser, { scripts = [SCRIPT], before, body = '', files, headers }, use) {
  const html = `<!doctype html><body>${body}${scripts.map((it) => `<script src="${it}"></script>`).join('')}`;
  const server = await serve({ files: { '/index.html': html, ...files }, headers });
  const [page, errors] = [await browser.newPage(), []];
  try {
    page.on('pageerror', (error) => errors.push(error));
    if (process.env.PERCELL_CONSOLE) page.on('console', (message) => console.log(message.text()));
    if (before) await page.addInitScript(before);
    await page.goto(server.origin);
    const result = await use(page, server);
    if (errors.length > 0) throw errors[0];
    return result;
  } finally {
    await page.close();
    server.close();
  }
}

module.exports = { LLVMPIPE, SCRIPT, WEBGPU, launch, withPage };
