// The state of a loop in a pipeline, which the run may leave at any of several exits.
//
// The pipeline's own values go through the run. Any other part of the state is known for each exit as the loop is
// recorded, so the run only says which exit it took.

import { refusal } from './error';
import type { Loose } from './loose';
import type { Trace } from './trace';

/** A part of a state, and the keys that lead to it. */
type Entry = [path: string[], value: unknown];

/** A part of a state that differs from exit to exit, and the handle of the exit's number. */
export class Undecided {
  constructor(readonly exit: object, readonly values: unknown[]) {}
}

const undecided = new WeakMap<() => never, Undecided>();

/** An object's properties, with an `Undecided` for each that can't be read yet. */
export function entriesOf(object: object): [string, unknown][] {
  return Object.keys(object).map((key) => [key, undecided.get(Object.getOwnPropertyDescriptor(object, key)?.get as () => never) ?? (object as Loose)[key]]);
}

function unknownYet(name: string): Error {
  return refusal('Argument', `${name} of the loop's state depends on when the loop stops, so only the pipeline's caller can read it: return the whole state, as an object`);
}

const isGroup = (value: Loose, trace: Trace): boolean => !trace.isHandle(value) && (Array.isArray(value) || value?.constructor === Object);

function holdsHandle(value: unknown, trace: Trace): boolean {
  return trace.isHandle(value) || (isGroup(value, trace) && Object.values(value as object).some((it) => holdsHandle(it, trace)));
}

/** A copy that later iterations can't change. */
function copied(value: Loose, trace: Trace): unknown {
  if (!isGroup(value, trace)) return value;
  return Array.isArray(value) ? value.map((it) => copied(it, trace)) : Object.fromEntries(Object.entries(value).map(([key, it]) => [key, copied(it, trace)]));
}

function areEqual(a: Loose, b: Loose, trace: Trace): boolean {
  if (!isGroup(a, trace) || !isGroup(b, trace)) return Object.is(a, b);
  return Object.keys(a).length === Object.keys(b).length && Object.keys(a).every((key) => areEqual(a[key], b[key], trace));
}

export class Exits {
  /** The state at each exit. All have their parts in one order. */
  readonly #states: Entry[][] = [];
  #form?: string;

  constructor(private readonly trace: Trace) {}

  get count(): number {
    return this.#states.length;
  }

  #entries(value: Loose, path: string[]): Entry[] {
    const { trace } = this;
    if (!isGroup(value, trace) || (path.length > 0 && !holdsHandle(value, trace))) return [[path, copied(value, trace)]];
    return Object.keys(value).sort().flatMap((key) => this.#entries(value[key], [...path, key]));
  }

  /** Adds an exit, and gives what the run must carry through it. */
  add(state: unknown): unknown[] {
    const { trace } = this;
    const entries = this.#entries(state, []);
    const form = JSON.stringify(entries.map(([path, it]) => [path, trace.isHandle(it) && Boolean(trace.formOf(it).isNumber), trace.isHandle(it)]));
    if ((this.#form ??= form) !== form) throw refusal('Argument', "the body of `repeat` must return the next state in the same form each time, with the pipeline's values in the same places");
    return [this.#states.push(entries) - 1, ...entries.map(([, it]) => it).filter((it) => trace.isHandle(it))];
  }

  /** Ends the loop, and changes its last `state` into the one that it is left with. */
  close(state: Loose): unknown {
    const { trace } = this;
    const [exit, ...carried] = trace.closeLoop(this.add(state));
    const holder = { state };
    this.#states[0].forEach(([path, first], at) => {
      const values = this.#states.map((it) => it[at][1]);
      const [keys, handle] = [['state', ...path], trace.isHandle(first) ? carried.shift() : undefined];
      const [owner, key] = [keys.slice(0, -1).reduce((it: Loose, key) => it[key], holder), keys[keys.length - 1]];
      if (values.every((it) => areEqual(it, first, trace))) return;
      if (handle) return void (owner[key] = trace.merged(handle, values));
      if (path.length === 0) throw unknownYet('the value');
      const get = (): never => {
        throw unknownYet(`\`${path.join('.')}\``);
      };
      undecided.set(get, new Undecided(exit, values));
      Object.defineProperty(owner, key, { get, enumerable: true });
    });
    return holder.state;
  }
}
