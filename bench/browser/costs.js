// What a page pays for percell and for GPU.js, in Chromium: bytes, the time to a first result, memory, and a small call.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const zlib = require('node:zlib');

const { SCRIPT, launch, withPage } = require('../../bindings/node/test/browser/chromium');
const { ISOLATION, ROOT } = require('../../bindings/node/test/browser/server');

const LIBRARIES = {
  percell: { script: SCRIPT, module: '/bindings/node/dist/percell-browser.mjs' },
  'GPU.js': { script: '/bench/node_modules/gpu.js/dist/gpu-browser.min.js' },
};
const PAGES = 7;

/** Runs in the page, straight after the library's script. */
function firstResult() {
  const start = performance.now();
  const kernel = new GPU().createKernel(function (a) { return a[this.thread.x] * 2; }, { output: [16] });
  kernel(new Float32Array(16).fill(0.5));
  globalThis.first = { kernel, milliseconds: performance.now() - start };
}

/** Makes the page note each WebAssembly memory. */
function noteMemories() {
  globalThis.memories = [];
  const construct = (Class, values) => {
    const instance = new Class(...values);
    globalThis.memories.push(...Object.values(instance.exports).filter((it) => it instanceof WebAssembly.Memory));
    return instance;
  };
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, { construct });
}

function smallCall() {
  const a = new Float32Array(16).fill(0.5);
  const kernel = new GPU({ mode: 'cpu' }).createKernel(function (a, k) { return a[this.thread.x] * k; }, { output: [16] });
  const batch = () => {
    const start = performance.now();
    for (let call = 0; call < 10000; call++) kernel(a, 2.5);
    return (performance.now() - start) / 10;
  };
  return Math.min(...Array.from({ length: 10 }, batch));
}

async function measure(page) {
  const milliseconds = await page.evaluate(() => globalThis.first.milliseconds);
  await page.requestGC();
  const { usedSize, backingStorageSize } = await (await page.context().newCDPSession(page)).send('Runtime.getHeapUsage');
  const wasm = await page.evaluate(() => globalThis.memories.reduce((sum, it) => sum + it.buffer.byteLength, 0));
  return [milliseconds, (usedSize + backingStorageSize + wasm) / 1e6, await page.evaluate(smallCall)];
}

async function column(browser, { script, module = script }) {
  const options = { scripts: [script, '/first.js'], files: { '/first.js': `(${firstResult})()` }, before: noteMemories, headers: ISOLATION };
  const pages = [];
  while (pages.length < PAGES) pages.push(await withPage(browser, options, measure));
  const medians = pages[0].map((_, at) => pages.map((it) => it[at]).sort((a, b) => a - b)[PAGES >> 1]);
  const bytes = (file) => fs.readFileSync(path.join(ROOT, file));
  const sizes = [zlib.gzipSync(bytes(script), { level: 9 }), zlib.brotliCompressSync(bytes(module))];
  return [...sizes.map((it) => Math.round(it.length / 1000)), ...medians.map((it) => it.toPrecision(3))];
}

async function main() {
  const [browser, columns] = [await launch(), []];
  for (const library of Object.values(LIBRARIES)) columns.push(await column(browser, library));
  await browser.close();
  const names = [
    'The script-tag file, gzipped, KB',
    "A bundler's module, with brotli, KB",
    'From the loaded script to a first result, ms',
    "Memory after that: JavaScript's heap, its buffers and WebAssembly's memory, MB",
    'A repeated call of 16 cells on `cpu`, microseconds',
  ];
  const rows = [['', ...Object.keys(LIBRARIES)], ['---', '---', '---'], ...names.map((name, at) => [name, ...columns.map((it) => it[at])])];
  rows.forEach((cells) => console.log(`| ${cells.join(' | ')} |`));
}

main();
