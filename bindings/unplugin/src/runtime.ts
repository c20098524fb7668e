// The code that records a description as the program runs. Each module gets a copy, so that it needs no import.

/**
 * Declares `name(subject, describe, name, hasMembers)`, which gives `subject` back. It finds everything through `globalThis`,
 * as a module may have its own `Symbol`. The call of `Object` keeps minifiers from folding a `typeof` of it.
 */
export function runtime(name: string): string {
  return `var ${name} = /*#__PURE__*/ globalThis.Object(function (subject, describe, name, hasMembers) {
    var global = globalThis, key = global.Symbol.for('percell.functions.1'), known = global[key] || (global[key] = new global.WeakMap());
    if (name) global.Object.defineProperty(subject, 'name', { value: name });
    known.set(subject, [describe, subject]);
    if (hasMembers) describe(subject)[6].forEach(function (member, at) {
      var method = (global.Object.getOwnPropertyDescriptor(member[1] ? subject : subject.prototype, member[0]) || {})[member[2]];
      if (typeof method == 'function' && !known.has(method)) known.set(method, [describe, subject, at]);
    });
    return subject;
  });`.replace(/\n */g, ' ');
}
