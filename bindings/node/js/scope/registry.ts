// What the bundler plugin has recorded of functions. `bindings/unplugin/src/runtime.ts` writes it.

import { isProvided, standardVariable } from './globals';
import type { Callable, Origin, Variable } from './variable';

type Getters = Record<string, () => unknown>;

/** A method's key, whether it is static, its property's field, the offsets of its text in its owner's, its line and its column. */
type Member = [key: string, isStatic: boolean, field: string, start: number, end: number, line: number, column: number];

/** `declared` has the variables of the module and of the functions around. `undeclared` has the other names, which may be globals. */
type Description = [text: string, file: string, line: number, column: number, declared: Getters, undeclared: Getters, members?: Member[]];

/** How to describe a function, class or object; that thing itself; and for a method, which of its members it is. */
type Entry = [describe: (subject: unknown) => Description, subject: unknown, member?: number];

interface Registered extends Origin {
  text: string;
  declared: Getters;
  undeclared: Getters;
}

export function registered(fn: Callable): Registered | undefined {
  const entry = (globalThis as unknown as Record<symbol, WeakMap<Callable, Entry> | undefined>)[Symbol.for('percell.functions.1')]?.get(fn);
  if (!entry) return undefined;
  const [text, file, line, column, declared, undeclared, members] = entry[0](entry[1]);
  const member = members?.[entry[2]!];
  return { text, file, line, column, declared, undeclared, ...(member && { text: text.slice(member[3], member[4]), line: member[5], column: member[6] }) };
}

export function registeredVariables(fn: Callable, names: string[]): Map<string, Variable> | undefined {
  const { declared, undeclared } = registered(fn) ?? {};
  if (!declared || !undeclared) return undefined;
  const found = new Map<string, Variable>();
  for (const name of names) {
    try {
      const isGlobal = Object.hasOwn(undeclared, name) && !isProvided(name, undeclared[name]());
      const variable = Object.hasOwn(declared, name) ? { read: declared[name] } : isGlobal ? { read: undeclared[name] } : standardVariable(name);
      if (variable) found.set(name, variable);
    } catch {
      // There is no such global.
    }
  }
  return found;
}
