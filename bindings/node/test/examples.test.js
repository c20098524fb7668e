// The JavaScript programs in examples/. Each checks itself against plain JavaScript.
'use strict';
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');

const { PACKAGE } = require('./support');

for (const example of ['auto_levels', 'k_means', 'particles', 'flock', 'nearest', 'path_tracer/main']) {
  for (const mode of ['cpu', 'headlessgl']) {
    test(`${example} agrees with plain JavaScript in ${mode} mode`, (context) => {
      const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'percell-'));
      context.after(() => fs.rmSync(cwd, { recursive: true }));
      const { status, stdout, stderr } = spawnSync(process.execPath, [path.join(PACKAGE, `../../examples/${example}.mjs`), mode, '1000'], { cwd, encoding: 'utf8' });
      assert.equal(status, 0, stderr);
      assert.match(stdout, /agrees with plain JavaScript/);
    });
  }
}
