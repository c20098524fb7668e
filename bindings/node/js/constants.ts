// A kernel's constants, on their way to the addon.

import { addon } from './addon';
import { follow, markOf } from './assignments';
import { convert } from './convert';
import type { Kernel } from './kernel';
import type { AddonError, Argument } from './native';
import { isStructure } from './outside/kinds';
import { isBlind, matches, type Snapshot, snapshot } from './snapshot';
import type { IConstants } from './types';

/** A kernel's constants, with those of earlier calls that its present set leaves out. */
export function allConstants({ constants, keptConstants }: Kernel): IConstants {
  const all = { ...keptConstants };
  for (const name in constants) all[name] = constants[name];
  return all;
}

/** A snapshot of some constants, which shows whether they have changed since. */
export class Watched {
  readonly #snapshots: Record<string, Snapshot>;
  /** For each array whose changes can't be seen, the mark of its last assignment. */
  readonly #marks = new Map<string, symbol | undefined>();

  /** `holder` is the object that the values are assigned to. */
  constructor(readonly values: IConstants, holder: IConstants | null) {
    this.#snapshots = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, snapshot(value)]));
    for (const name in values) if (isBlind(this.#snapshots[name])) this.#marks.set(name, follow(holder, name));
  }

  has(name: string, value: unknown, holder: IConstants | null): boolean {
    const wasAssigned = this.#marks.has(name) && this.#marks.get(name) !== markOf(holder, name);
    return !wasAssigned && Object.is(value, this.values[name]) && matches(value, this.#snapshots[name]);
  }

  /** Whether any of `constants` has been assigned to, or changed in place. */
  differFrom(constants: IConstants | null): boolean {
    for (const name in constants) if (!this.has(name, constants[name], constants)) return true;
    return false;
  }
}

/** Whether a kernel may read a constant's elements as scalars, which are doubles. */
function isListOfScalars(value: unknown): boolean {
  return Array.isArray(value) && value.length <= addon.maxScalarElements() && typeof value[0] === 'number';
}

export class Constants {
  /** Why each unusable constant can't be passed. That is an error only if the kernel reads it. */
  readonly #faults = new Map<string, unknown>();
  /** What they were at the last update, and how often they had been set. */
  #given = new Watched({}, null);
  #revision = -1;

  isStale(kernel: Kernel): boolean {
    return kernel.revisions.constants !== this.#revision || this.#given.differFrom(kernel.constants);
  }

  /**
   * The converted values of those whose names occur in `text`. With `onlyNew`, one that was neither set
   * nor changed since the last update is left out, so that a large array isn't uploaded again.
   */
  update(kernel: Kernel, text: string, onlyNew: boolean): Map<string, Argument> {
    const before = onlyNew && kernel.revisions.constants === this.#revision ? this.#given : undefined;
    [this.#given, this.#revision] = [new Watched((kernel.keptConstants = allConstants(kernel)), kernel.constants), kernel.revisions.constants];
    const values = new Map<string, Argument>();
    for (const [name, value] of Object.entries(this.#given.values)) {
      if (before?.has(name, value, kernel.constants)) continue;
      this.#faults.delete(name);
      try {
        const isDouble = kernel.precision === 'double' || isListOfScalars(value);
        // A structure goes with the outer scope, in each call.
        if (value !== undefined && text.includes(name) && !isStructure(value)) values.set(name, convert(value, isDouble, 'constant', name));
      } catch (fault) {
        this.#faults.set(name, fault);
      }
    }
    return values;
  }

  /** Whether a constant had a value that a kernel can take, at the last update. */
  isUsable(name: string): boolean {
    return this.#given.values[name] !== undefined && !isStructure(this.#given.values[name]) && !this.#faults.has(name);
  }

  /** The real cause of an error about a constant that was left out, or else the error. */
  explain(error: unknown): unknown {
    const name = (error as AddonError).unknownConstant;
    return name === undefined ? error : (this.#faults.get(name) ?? error);
  }
}
