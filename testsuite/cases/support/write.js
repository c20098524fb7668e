// Writes ../../cases.json, or with --check fails if that is out of date.
// Expected values come from plain JavaScript, except where a case states the language's departure from it.
'use strict';
const fs = require('fs');
const path = require('path');
const { cases } = require('./define');
const { toJson } = require('./oracle');

const folder = path.join(__dirname, '..');
for (const file of fs.readdirSync(folder).filter(name => name.endsWith('.js')).sort()) require(path.join(folder, file));

const target = path.join(folder, '..', 'cases.json');
if (!process.argv.includes('--check')) {
  fs.writeFileSync(target, toJson(cases));
} else if (fs.readFileSync(target, 'utf8') !== toJson(cases)) {
  console.error('testsuite/cases.json is out of date: run `node testsuite/cases/support/write.js`');
  process.exit(1);
}
