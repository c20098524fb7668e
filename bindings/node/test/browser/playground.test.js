// The playground and the conformance page, as a visitor uses them.
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { before, test } = require('node:test');

const { ROOT } = require('./server');
const { onPage } = require('./support');

const PHONE = { width: 375, height: 700 };

before(() => execFileSync(process.execPath, [path.join(ROOT, 'playground/build.js')]));

function visit(address, use) {
  return onPage({ scripts: [] }, async (page, { origin }) => {
    await page.setViewportSize(PHONE);
    await page.goto(`${origin}/playground/dist/${address}`);
    await use(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
  });
}

async function type(page, source) {
  await page.click('.cm-content');
  await page.keyboard.press('Control+A');
  await page.keyboard.insertText(source);
}

/** Waits until the middle of the picture has this colour. */
function shows(page, colour) {
  const isShown = (wanted) => {
    const [canvas, copy] = [document.querySelector('#stage canvas'), new OffscreenCanvas(1, 1).getContext('2d')];
    if (canvas) copy.drawImage(canvas, canvas.width >> 1, canvas.height >> 1, 1, 1, 0, 0, 1, 1);
    return copy.getImageData(0, 0, 1, 1).data.join() === wanted;
  };
  return page.waitForFunction(isShown, colour.join());
}

test('every example runs, and shows the time of a frame', () =>
  visit('', async (page) => {
    const buttons = await page.locator('#examples button').all();
    assert.ok(buttons.length >= 7);
    for (const button of buttons.reverse()) {
      await page.evaluate(() => document.querySelector('#stage canvas')?.remove());
      await button.click();
      await page.waitForSelector('#stage canvas');
      assert.equal(await page.textContent('#message'), '');
    }
    await page.waitForSelector('#time:has-text("ms a frame")');
  }));

test('an edit runs on each backend, shows its code, and outlasts a reload', () =>
  visit('', async (page) => {
    await type(page, 'function (time) { this.color(1, Math.min(time, 0), 0.2); }');
    for (const [mode, code] of [['cpu', /store/i], ['webgl', /gl_FragColor/], ['webgl2', /#version 300 es/], ['webgpu', /@compute/]]) {
      await page.evaluate(() => (document.querySelector('#code').textContent = ''));
      await page.selectOption('#mode', mode);
      await page.waitForFunction(() => document.querySelector('#code').textContent);
      await shows(page, [255, 0, 51, 255]);
      assert.match(await page.textContent('#code'), code);
    }
    await page.reload();
    await shows(page, [255, 0, 51, 255]);
  }));

test('an error is shown as text, and marked at its line', () =>
  visit('#ink', async (page) => {
    await type(page, 'function () {\n  const a = 1;\n  this.color(a, missing, 0); // <b>bold</b>\n}');
    await page.waitForSelector('.cm-lintRange-error');
    assert.equal(await page.textContent('.cm-lintRange-error'), 'missing');
    assert.match(await page.textContent('#message'), /:3:17[^]*<b>bold<\/b>/);
  }));

test("the visitor's own picture is the input", () =>
  visit('#ink', async (page) => {
    await type(page, 'function (photo) { const [r, g, b] = photo[this.thread.y][this.thread.x]; this.color(b, g, r); }');
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><rect width="30" height="20" fill="rgb(10,20,30)"/></svg>';
    await page.setInputFiles('#photo', { name: 'mine.svg', mimeType: 'image/svg+xml', buffer: Buffer.from(svg) });
    await shows(page, [30, 20, 10, 255]);
    await page.setInputFiles('#photo', { name: 'notes.png', mimeType: 'image/png', buffer: Buffer.from('no picture') });
    await page.waitForSelector('#message:has-text("notes.png is not a picture")');
  }));

test('the conformance page reports on every backend', () =>
  visit('conformance.html?only=transfer/', async (page) => {
    await page.waitForSelector('#verdict[class]', { timeout: 120_000 });
    const report = await page.inputValue('#report');
    assert.equal(await page.getAttribute('#verdict', 'class'), 'passed', report);
    assert.equal(report.match(/^ {2}([1-9]\d*) of \1 cases pass/gm).length, 4, report);
  }));
