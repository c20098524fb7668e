// What one kernel takes besides numbers and arrays: its outer scope, and objects among its arguments and constants.
// All of that is looked at again for each call, so none of it is ever stale.

import { beginCall, relocated, type Variable } from '../closure';
import { isNumeral } from '../convert';
import { refusal } from '../error';
import { type NamedFunction, originOf } from '../functions';
import type { Kernel } from '../kernel';
import type { Structured } from '../native';
import type { Callable } from '../scope/variable';
import { isStructure } from './kinds';
import { Needs } from './needs';
import { Variables, Walk } from './walk';

/** The structures of a call. */
export interface Structures {
  scope?: Structured;
  /** At the positions of the arguments that are structures. */
  values: (Structured | undefined)[];
}

const NONE: Structures = { values: [] };

function fixed(value: unknown): Variable {
  return { read: () => value };
}

export class Outside {
  readonly needs: Needs;
  /** The variables of the kernel, and of each helper that has any. */
  variables = new Variables([]);
  helpers: [string, Variables][] = [];
  #origins: Callable[] = [];
  #hasScope = false;
  #reached = new Set<Callable>();
  /** The last scope, and the tests that it still holds. */
  #last?: { guards: (() => boolean)[]; structures: Structures };

  constructor(private readonly kernel: Kernel) {
    this.needs = new Needs(() => kernel.scope);
  }

  /** Whether a call ends with one more argument, its scope. */
  get hasScope(): boolean {
    return this.#hasScope;
  }

  /** Finds the variables of the kernel and of its helpers. A helper or a native function hides one of its name. */
  find(helpers: NamedFunction[], natives: { name?: string }[]): void {
    const { kernel, needs } = this;
    const isHidden = (name: string): boolean => [...helpers, ...natives].some((it) => it.name === name);
    const variables = (it: { source: string }): Variables => new Variables(needs.variables(it.source, originOf(it), isHidden, true));
    needs.forget();
    beginCall();
    this.variables = variables(kernel);
    this.helpers = helpers.map((it): [string, Variables] => [String(it.name), variables(it)]).filter(([, it]) => it.entries.length > 0);
    this.#origins = [kernel, ...helpers].flatMap((it) => originOf(it) ?? []);
    this.#hasScope = this.variables.entries.length + this.helpers.length + this.constants().length > 0;
    this.#last = undefined;
  }

  /** The constants that are structures, which go in the scope. */
  constants(): [string, unknown][] {
    return Object.entries(this.kernel.keptConstants).filter(([name, value]) => this.needs.words.has(name) && isStructure(value));
  }

  /** Says whether the kernel's program can still take its constants. */
  noteConstants(): boolean {
    this.#last = undefined;
    return this.#hasScope || this.constants().length === 0;
  }

  structures(values: unknown[]): Structures {
    const structures = this.#structures(values);
    if (this.needs.tellsNumerals) this.#refuseNumeralConstants();
    return structures;
  }

  /** A constant's kind is stored and compiled in, so unlike an argument's it can't follow the kernel's needs. */
  #refuseNumeralConstants(): void {
    for (const [name, value] of Object.entries(this.kernel.keptConstants)) {
      if (!this.needs.words.has(name) || !this.needs.keepsNumerals(value)) continue;
      const advice = 'give a number, or make the string a property of an object';
      throw refusal('Argument', `constant \`${name}\` holds a numeric string, which goes as its number, but the kernel could tell the two apart: ${advice}`);
    }
  }

  #structures(values: unknown[]): Structures {
    const isWalked = (value: unknown): boolean => isStructure(value) || this.needs.keepsNumerals(value);
    const hasAny = values.some(isWalked);
    if (!hasAny && !this.#hasScope) return NONE;
    beginCall();
    if (!hasAny && this.#last?.guards.every((holds) => holds())) return this.#last.structures;
    for (const { needs } = this; ; ) {
      const [version, walk] = [needs.version, new Walk(needs, this.kernel.precision === 'double')];
      const scope = this.#hasScope ? walk.structure(this.scope(), true) : undefined;
      const structures = { scope, values: values.map((it) => (isWalked(it) ? walk.structure(it) : undefined)) };
      walk.strings.forEach((it) => walk.skipped.has(it) && needs.words.add(it));
      needs.tellsNumerals ||= needs.compares && [...walk.strings].some(isNumeral);
      if (needs.version !== version) continue;
      walk.finish();
      [this.#reached, this.#last] = [walk.functions, !values.some(isWalked) && walk.guards ? { guards: walk.guards, structures } : undefined];
      return structures;
    }
  }

  /** The last argument of a call, as the front end expects it. */
  scope(): Variables {
    const group = (entries: [string, unknown][]): Variable => fixed(new Variables(entries.map(([name, it]) => [name, fixed(it)])));
    return new Variables([['variables', fixed(this.variables)], ['helpers', group(this.helpers)], ['constants', group(this.constants())]]);
  }

  /** An error, with its place in the user's own file. */
  located(error: unknown): unknown {
    relocated(error, [...this.#origins, ...this.#reached]);
    if (error instanceof Error && 'sourceText' in error) Object.defineProperty(error, 'sourceText', { enumerable: false });
    return error;
  }
}
