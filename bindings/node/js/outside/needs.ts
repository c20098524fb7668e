// What a kernel and the functions that it reaches may need of the values around them.
//
// Only a call tells which of an object's properties a kernel reads. But it can read only those that one of its
// functions names, so the rest of a library or of a scene graph is never looked at.

import { addon } from '../addon';
import { BUILTINS } from '../builtins';
import { hides, isInSealedModule, sourceOf, type Variable, variablesOf } from '../closure';
import { isNumeral } from '../convert';
import { originOf } from '../functions';
import type { Mentions } from '../native';
import type { Callable } from '../scope/variable';
import { holdsNumerals, isStandard } from './kinds';

/** Stands for a variable that exists, and whose value can't be had. `why` ends a sentence about it. */
export class Unreadable {
  constructor(readonly why: string) {}
}

const HIDDEN = new Unreadable("is declared in a module or a function, where a page can't see it: give it in the setting `scope`, or use percell's bundler plugin");

const UNSURE = new Unreadable(
  "may be a variable of your module, which this runtime doesn't show: give yours in the setting `scope`. For the built-in, write `Math.` before it, or give the kernel as text",
);

/** Stands for a variable that `fn` has or may have, so that a built-in of its name isn't taken for it. */
function unseen(fn: Callable, name: string): Variable | undefined {
  if (hides(fn, name)) return { read: () => HIDDEN };
  return Object.hasOwn(BUILTINS, name) && isInSealedModule(fn) ? { read: () => UNSURE } : undefined;
}

export interface OuterFunction {
  /** Its position among the kernel's sources. */
  source: number;
  text: string;
  variables: [string, Variable][];
}

/** The functions that `toJSON` stored, which are only a text and variables. */
export const restored = new WeakMap<Callable, { text: string; variables: Record<string, unknown> }>();

export function readSafely(variable: Variable): unknown {
  try {
    return variable.read();
  } catch (error) {
    return new Unreadable(`can't be read: ${String((error as Error)?.message)}`);
  }
}

export class Needs {
  /** The names of the properties that may be read. */
  readonly words = new Set<string>();
  /** Whether two objects may be compared. */
  compares = false;
  /** Whether a numeric string could be told from its number: there is another to compare it with, or a `typeof`. */
  tellsNumerals = false;
  /** The text of each function that was ever reached. */
  readonly sources: string[] = [];
  readonly #mentions = new Map<string, Mentions>();
  #functions = new WeakMap<Callable, OuterFunction>();

  /** `given` has the setting `scope`. */
  constructor(private readonly given: () => Record<string, unknown> | null) {}

  /** It grows whenever a walk that came before would have left something out. */
  get version(): number {
    return this.words.size + Number(this.compares) + Number(this.tellsNumerals);
  }

  /** Whether a value's numeric strings must stay strings. Otherwise they go as numbers, as a slider's value must. */
  keepsNumerals(value: unknown): boolean {
    return this.tellsNumerals && holdsNumerals(value);
  }

  /** Looks for every variable again, as one may have been declared since. */
  forget(): void {
    this.#functions = new WeakMap();
  }

  /** The names that a text leaves free. */
  #read(text: string): string[] {
    let mentions = this.#mentions.get(text);
    if (!mentions) this.#mentions.set(text, (mentions = addon.mentions(text)));
    mentions.properties.forEach((it) => this.words.add(it));
    this.compares ||= mentions.compares;
    const testsType = (it: string): boolean => (it === 'string' || it === 'number') && text.includes('typeof');
    this.tellsNumerals ||= mentions.properties.some((it) => isNumeral(it) || testsType(it));
    return mentions.names;
  }

  /** The variables of a text, which `fn` has if it came from one. A name in `scope` hides them, or else only adds to them. */
  variables(text: string, fn: Callable | undefined, isHidden: (name: string) => boolean, scopeWins: boolean): [string, Variable][] {
    const isGiven = (name: string): boolean => Object.hasOwn(this.given() ?? {}, name);
    const given = (name: string): Variable | undefined => (isGiven(name) ? { read: () => this.given()?.[name] } : undefined);
    const names = this.#read(text).filter((it) => isGiven(it) || !isHidden(it));
    const stored = fn && restored.get(fn)?.variables;
    const sought = names.filter((it) => !(scopeWins && isGiven(it)));
    const found = stored
      ? new Map(sought.filter((it) => Object.hasOwn(stored, it)).map((it) => [it, { read: () => stored[it] }]))
      : fn && sought.length > 0 ? variablesOf(fn, sought) : undefined;
    return names.flatMap((name): [string, Variable][] => {
      const variable = found?.get(name) ?? given(name) ?? (fn && !stored ? unseen(fn, name) : undefined);
      return variable && !isStandard(name, readSafely(variable)) ? [[name, variable]] : [];
    });
  }

  outer(fn: Callable): OuterFunction {
    let outer = this.#functions.get(fn);
    if (!outer) {
      const text = restored.get(fn)?.text ?? sourceOf(fn);
      if (!this.sources.includes(text)) this.sources.push(text);
      this.#functions.set(fn, (outer = { source: this.sources.indexOf(text), text, variables: this.variables(text, originOf(fn) ?? fn, () => false, false) }));
    }
    return outer;
  }
}
