// A kernel's constants, on their way to the addon.

import { convert } from './convert';
import type { Kernel } from './kernel';
import type { Argument } from './native';
import type { IConstants, KernelError } from './types';

/** A kernel's constants, with those of earlier calls that its present set leaves out. */
export function allConstants({ constants, keptConstants }: Kernel): IConstants {
  const all = { ...keptConstants };
  for (const name in constants) all[name] = constants[name];
  return all;
}

export class Constants {
  /** Why some can't be passed. That matters only if the kernel turns out to read one. */
  readonly #faults = new Map<string, unknown>();

  /** The converted values of those whose names occur in `text`. */
  update(kernel: Kernel, text: string): Map<string, Argument> {
    const isDouble = kernel.precision === 'double';
    kernel.keptConstants = allConstants(kernel);
    this.#faults.clear();
    const values = new Map<string, Argument>();
    for (const [name, value] of Object.entries(kernel.keptConstants)) {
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
