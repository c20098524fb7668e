// Writes stored.json with the release's own package. From the repository's root:
//
//   git worktree add ../release bf66e9d
//   (cd ../release/bindings/node && npm install && npm run build)
//   node tests/release/node/store.js ../release/bindings/node
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');

const percell = require(path.resolve(process.argv[2]));

const lines = Object.entries(require('./kernels')).map(([name, { make, mode, values = [] }]) => {
  const kernel = make(new percell.GPU({ mode }), percell);
  const stored = { json: kernel.toJSON(), source: kernel.toString(...values) };
  assert.equal(stored.json.version, 1, "that package is not the release's");
  return `${JSON.stringify(name)}: ${JSON.stringify(stored)}`;
});
fs.writeFileSync(path.join(__dirname, 'stored.json'), `{\n${lines.join(',\n')}\n}\n`);
