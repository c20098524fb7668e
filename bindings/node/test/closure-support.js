// What the tests of outer variables share, in Node and in pages.
'use strict';
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

/** Makes a folder with these files, which is removed after the test. */
function project(context, files) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'percell-')));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

/**
 * Makes a function anew from its text and its variables alone, and so all that it reaches, as the compiler does.
 * It names nothing outside itself, so that it can be sent to a page.
 */
function rebuilt({ sourceOf, variablesOf, beginCall }, root) {
  const copies = new Map();
  const fromText = (fn, owner) => {
    const text = sourceOf(fn);
    const variables = variablesOf(fn, [...new Set(text.match(/[A-Za-z_$][\w$]*/g))], owner);
    const read = (name) => {
      if (!variables.has(name)) throw new ReferenceError(`\`${name}\` can't be seen from ${text}`);
      beginCall();
      return copy(variables.get(name).read());
    };
    const scope = new Proxy({}, { has: () => true, get: (_, name) => (typeof name === 'string' ? read(name) : undefined) });
    const isMethod = !/^(function|class)\b|^(\([^)]*\)|[\w$]+)\s*=>/.test(text);
    const made = new Function(`with (arguments[0]) return (${isMethod ? `{ ${text} }` : text});`)(scope);
    if (!isMethod) return made;
    const [{ value, get, set }] = Object.values(Object.getOwnPropertyDescriptors(made));
    return value ?? get ?? set;
  };
  const withMethods = (target, source, owner) => {
    for (const [key, { value, get }] of Object.entries(Object.getOwnPropertyDescriptors(source))) {
      if (/^(constructor|prototype|length|name|arguments|caller)$/.test(key) && (key === 'constructor' || typeof source === 'function')) continue;
      const read = function () {
        return get ? (copies.get(get) ?? copies.set(get, fromText(get, owner)).get(get)).call(this) : copy(value, owner);
      };
      Object.defineProperty(target, key, { get: read, configurable: true });
    }
    return target;
  };
  const copy = (value, owner) => {
    if (copies.has(value)) return copies.get(value);
    if (typeof value === 'function' && !`${value}`.includes('[native code]')) {
      const made = fromText(value, owner);
      copies.set(value, made);
      if (sourceOf(value).startsWith('class')) withMethods(withMethods(made, value, value).prototype, value.prototype, value);
      return made;
    }
    if (typeof value !== 'object' || !value || value === Math || Array.isArray(value) || ArrayBuffer.isView(value)) return value;
    if (typeof value.constructor === 'function' && value.constructor !== Object) return Object.assign(Object.create(copy(value.constructor).prototype), value);
    // A bundler's namespace has getters of its own making.
    const isNamespace = Object.values(Object.getOwnPropertyDescriptors(value)).every((it) => it.get) || value[Symbol.toStringTag] === 'Module';
    return isNamespace ? new Proxy({}, { get: (_, key) => copy(value[key]) }) : withMethods({}, value, value);
  };
  return copy(root);
}

module.exports = { project, rebuilt };
