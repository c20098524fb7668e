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

/** Whether any of the `constants` is other than it was `before`. */
export function differ(constants: IConstants | null, before: IConstants): boolean {
  for (const name in constants) if (!Object.is(constants[name], before[name])) return true;
  return false;
}

export class Constants {
  /** Why some can't be passed. That matters only if the kernel turns out to read one. */
  readonly #faults = new Map<string, unknown>();
  /** What they were at the last update, and how often they had been set. */
  #given: IConstants = {};
  #revision = -1;

  isStale(kernel: Kernel): boolean {
    return kernel.revisions.constants !== this.#revision || differ(kernel.constants, this.#given);
  }

  /**
   * The converted values of those whose names occur in `text`. With `onlyNew`, one that was neither set
   * nor assigned to since the last update is left out, so that a large array isn't uploaded again.
   */
  update(kernel: Kernel, text: string, onlyNew: boolean): Map<string, Argument> {
    const before = onlyNew && kernel.revisions.constants === this.#revision ? this.#given : undefined;
    [this.#given, this.#revision] = [(kernel.keptConstants = allConstants(kernel)), kernel.revisions.constants];
    const values = new Map<string, Argument>();
    for (const [name, value] of Object.entries(this.#given)) {
      if (before && Object.is(value, before[name])) continue;
      this.#faults.delete(name);
      try {
        if (value !== undefined && text.includes(name)) values.set(name, convert(value, kernel.precision === 'double', 'constant', name));
      } catch (fault) {
        this.#faults.set(name, fault);
      }
    }
    return values;
  }

  /** Whether a constant had a value that a kernel can take, at the last update. */
  isUsable(name: string): boolean {
    return this.#given[name] !== undefined && !this.#faults.has(name);
  }

  /** The real cause of an error about a constant that was left out, or else the error. */
  explain(error: unknown): unknown {
    const [, name] = /^unknown constant `(.*)`/.exec((error as KernelError).message) ?? [];
    return this.#faults.get(name) ?? error;
  }
}
