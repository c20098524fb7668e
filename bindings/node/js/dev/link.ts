// The function that `dev` mode calls for each cell: the user's own, or a copy if that must see other names or another `this`.

import { beginCall } from '../closure';
import { library, mappedNames } from '../compiled';
import { declaration, expression, originOf } from '../functions';
import type { Kernel } from '../kernel';
import type { AnyFunction } from '../loose';
import { isNative } from '../outside/kinds';
import { type Needs, readSafely, restored } from '../outside/needs';

const USES_CELL = /\bthis\s*\.\s*(thread|output|constants|color)\b/;

/** What esbuild and Istanbul add to a function, which a copy of it can't reach. */
function toolsOf(source: string): [string, unknown][] {
  const counters = { s: [], f: [], b: new Proxy({}, { get: () => [] }) };
  return [...source.matchAll(/\b(?:__name|cov_\w+)(?=\()/g)].map(([name]) => [name, name === '__name' ? (it: unknown) => it : () => counters]);
}

export interface Linked {
  compute: AnyFunction;
  /** The names that it finds only if they are made globals. */
  globals: Record<string, unknown>;
}

/** `self` is the kernel's `this`, and `record` takes each result of a mapped function. */
export function link(kernel: Kernel, needs: Needs, self: object, record: (output: number, value: unknown) => unknown): Linked {
  const [{ helpers }, mapped, linked] = [library(kernel), mappedNames(kernel), new Map<unknown, unknown>()];
  const globals: Record<string, unknown> = {};
  const isAdded = (name: string): boolean => Object.hasOwn(kernel.scope ?? {}, name) || helpers.some((it) => it.name === name);
  const shared = helpers.filter((it) => it.name === null).map(declaration).join('\n');
  beginCall();

  /** A function that is called by its bare name sees the kernel's `this`. */
  const plain = (fn: AnyFunction): AnyFunction => function (this: unknown, ...values: unknown[]): unknown {
    return fn.apply(this === undefined || this === globalThis ? self : this, values);
  };
  const outer = (value: unknown): unknown => {
    if (typeof value !== 'function' || isNative(value) || /^class\b/.test(String(value))) return value;
    if (!linked.has(value)) {
      linked.set(value, value);
      const fn = copied(String(value), originOf(value) ?? (value as AnyFunction), true);
      linked.set(value, USES_CELL.test(String(value)) ? plain(fn) : fn);
    }
    return linked.get(value);
  };
  /** `scope` and the helpers hide variables of the kernel and of its helpers, but not those of an outer function. */
  const copied = (source: string, origin: AnyFunction | undefined, isOuter = false): AnyFunction => {
    const isReplaced = (name: string): boolean => !isOuter && isAdded(name);
    const variables = needs.variables(source, origin, () => false, false).map(([name, it]) => [name, readSafely(it)] as const);
    const seen = variables.map(([name, value]) => (isReplaced(name) ? globals[name] : outer(value)));
    // Only a copy runs in sloppy mode for certain, where an inner function's `this` is the global object.
    const hasInnerThis = source.includes('function', 1) && USES_CELL.test(source.slice(source.indexOf('function', 1)));
    const isOwn = origin && !restored.has(origin) && String(origin) === source && !shared && !hasInnerThis;
    if (isOwn && variables.every(([name, value], at) => seen[at] === value && !(isReplaced(name) && mapped.includes(name)))) return origin;
    // A helper is passed too, since a global of its name may exist already.
    const given = new Map<string, unknown>([...toolsOf(source), ...[...bodies.keys()].map((name) => [name, globals[name]] as const), ...variables.map(([name], at) => [name, seen[at]] as const)]);
    return new Function(...given.keys(), `${shared}\nreturn (${expression(source)}\n);`)(...given.values()) as AnyFunction;
  };

  const bodies = new Map<string, AnyFunction | undefined>();
  for (const { name } of helpers) {
    if (name === null) continue;
    bodies.set(name, undefined);
    globals[name] = (...values: unknown[]): unknown => {
      const value = bodies.get(name)?.apply(self, values);
      return mapped.includes(name) ? record(1 + mapped.indexOf(name), value) : value;
    };
  }
  for (const [name, value] of Object.entries(kernel.scope ?? {})) globals[name] = outer(value);
  for (const it of helpers) if (it.name !== null) bodies.set(it.name, copied(it.source, originOf(it)));
  return { compute: copied(kernel.source, originOf(kernel)), globals };
}
