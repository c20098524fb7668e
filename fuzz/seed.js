// Fills corpus/ from the repository's test cases, examples and test files, and gives this crate the
// workspace's versions of its dependencies.
'use strict';
const fs = require('node:fs');
const path = require('node:path');

const root = path.join(__dirname, '..');

function save(target, seeds) {
  const folder = path.join(__dirname, 'corpus', target);
  fs.mkdirSync(folder, { recursive: true });
  seeds.forEach((seed, index) => fs.writeFileSync(path.join(folder, `seed-${index}`), seed));
  console.log(`${target}: ${seeds.length} seeds`);
}

function filesIn(folder, pattern) {
  const names = fs.readdirSync(path.join(root, folder), { recursive: true }).filter(name => pattern.test(name));
  return names.sort().map(name => fs.readFileSync(path.join(root, folder, name)));
}

/** The byte that makes targets/front_end.rs pass a value of this kind. */
function kind(value) {
  if (typeof value === 'boolean') return 6;
  if (Array.isArray(value)) return 1 + kind(value[0]);
  return value?.shape?.length ?? (value?.data ? 1 : 0);
}

function call({ source, output = [1, 1], args = {}, constants = {} }) {
  const header = Buffer.alloc(12);
  header[0] = output.length - 1;
  Object.values(args).forEach((value, at) => (header[1 + at] = kind(value)));
  Object.keys(constants).sort().forEach((name, at) => (header[11 - at] = kind(constants[name])));
  return Buffer.concat([header, Buffer.from(source)]);
}

const cases = require('../testsuite/cases.json');
const examples = filesIn('examples', /\.js$/).map(source => ({ source }));
save('front_end', [...cases, ...examples].map(call));

const texts = ['true', '-1.5e3', '["NaN", 1]', '[[NaN], [-Infinity]]'];
texts.push('[{"a": [1, 2], "b": "x"}, {"a": null, "c": {"d": true}}]', 'a,b\n1.5,"x"\n2,y\n', 'sep=;\na;b\r\n1.234,5;TRUE\r\n');
const encoded = texts.flatMap(text => [text, Buffer.from(`\ufeff${text}`, 'utf16le')]);
save('readers', [...filesIn('cli/tests/files', /\.(json|npy|png|jpe?g)$/i), ...encoded]);

fs.copyFileSync(path.join(root, 'Cargo.lock'), path.join(__dirname, 'Cargo.lock'));
