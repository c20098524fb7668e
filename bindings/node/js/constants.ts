// A kernel's constants, on their way to the addon.

import { convert } from './convert';
import type { Argument } from './native';
import type { IConstants, KernelError } from './types';

export class Constants {
  /** Those that were ever given, as a later set of constants may leave some out. */
  readonly #given: IConstants = {};
  /** Why some can't be passed. That matters only if the kernel turns out to read one. */
  readonly #faults = new Map<string, unknown>();

  /** The converted values of those whose names occur in `text`. */
  update(constants: IConstants | null, text: string, isDouble: boolean): Map<string, Argument> {
    for (const name in constants) this.#given[name] = constants[name];
    this.#faults.clear();
    const values = new Map<string, Argument>();
    for (const [name, value] of Object.entries(this.#given)) {
      try {
        if (value !== undefined && text.includes(name)) values.set(name, convert(value, isDouble, 'constant', name));
      } catch (fault) {
        this.#faults.set(name, fault);
      }
    }
    return values;
  }

  /** The real cause of an error about a constant that was left out, or else the error. */
  explain(error: unknown): unknown {
    const [, name] = /^unknown constant `(.*)`/.exec((error as KernelError).message) ?? [];
    return this.#faults.get(name) ?? error;
  }
}
