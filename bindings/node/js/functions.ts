// Functions as text, and their names. Only the addon reads JavaScript.

import { addon } from './addon';
import { sourceOf } from './closure';
import { refusal } from './error';
import type { AnyFunction } from './loose';
import type { IFunctionSettings, IGPUFunction } from './types';

export interface NamedFunction extends IFunctionSettings {
  /** Without one, the text declares its own names. */
  name: string | null;
  source: string;
}

/** For a kernel, a helper or an alias, the function that it was made from. That has its outer scope. */
const origins = new WeakMap<object, AnyFunction>();

export function originOf(made: object): AnyFunction | undefined {
  return origins.get(made);
}

/** Gives `made` back, with the origin of `from`: a function, a text, or something that was made from one. */
export function madeFrom<Made extends object>(made: Made, from: unknown): Made {
  const origin = origins.get(from as object) ?? from;
  if (typeof origin === 'function') origins.set(made, origin as AnyFunction);
  return made;
}

/** The text of a function, or of something that stands for one. */
export function textOf(given: { toString(): string }): string {
  return typeof given === 'function' ? sourceOf(given) : given.toString();
}

/** Whether a native function is written in JavaScript, as those for GPU.js's `cpu` mode are. */
export function isJavaScript(source: string): boolean {
  return addon.header(source)?.isMethod === false;
}

/** The name that a function's own text gives it. */
export function ownName(source: string): string | undefined {
  return addon.header(source)?.name;
}

export function named(given: AnyFunction | IGPUFunction | string, settings: IFunctionSettings = {}): NamedFunction {
  if (typeof given === 'object' && given?.source) return madeFrom(named(given.source, { ...given, ...given.settings, ...settings }), given);
  if (typeof given !== 'function' && typeof given !== 'string') throw refusal('Argument', 'a helper must be a function or its source');
  const source = textOf(given);
  const name = settings.name || ownName(source) || (typeof given === 'function' && given.name) || null;
  if (!name && typeof given === 'function') throw refusal('Argument', 'a helper has no name, perhaps after minifying: give one in its `name` setting');
  return madeFrom({ name, source, argumentTypes: settings.argumentTypes ?? [], returnType: settings.returnType ?? null }, given);
}

/**
 * A helper under the name that `callers` have for it. Where they call it by a name that isn't in their scope, esbuild
 * numbers the helper's own, and only its property `name` stays.
 */
export function asCalled<Helper extends NamedFunction>(helper: Helper, callers: { source: string }[]): Helper {
  const [{ name }, kept] = [helper, originOf(helper)?.name];
  if (!kept || !name?.startsWith(kept) || !/^\d+$/.test(name.slice(kept.length))) return helper;
  const isCalled = callers.some((it) => it !== helper && it.source.match(/[\w$]+/g)?.some((word) => word === name));
  return isCalled ? helper : madeFrom({ ...helper, name: kept }, helper);
}

/** A function's text as an expression, which a method's is not. */
export function expression(source: string): string {
  return addon.header(source)?.isMethod ? `function ${source}` : source;
}

/** Source that declares a function under its name. */
export function declaration({ name, source }: NamedFunction): string {
  return name === null || ownName(source) === name ? expression(source) : `const ${name} = ${expression(source)}\n;`;
}

/** Those of `all` whose names occur in `roots`, or in another that does. The compiler finds which of them are really used. */
export function mentioned(all: NamedFunction[], roots: string[]): NamedFunction[] {
  const helpers = all.map(({ name, source }) => ({ name: name === null ? undefined : String(name), source: String(source) }));
  return addon.mentionedHelpers(helpers, roots).map((at) => all[at]);
}

/** The same function under another name. Only one that is given as text needs `eval`, and only to be called. */
export function alias<T extends AnyFunction | string>(name: string, source: T): T {
  const given = textOf(source);
  const text = `function ${name}${addon.header(given)?.rest ?? `(...values) { return (${given})(...values); }`}`;
  let original: AnyFunction | undefined = typeof source === 'function' ? source : undefined;
  const renamed = function (this: unknown, ...values: unknown[]): unknown {
    return (original ??= new Function(`return ${text}`)() as AnyFunction).apply(this, values);
  };
  return Object.defineProperties(madeFrom(renamed, source), { name: { value: name }, toString: { value: () => text } }) as T;
}

/** The name that `() => name` returns, as a minifier has left it. */
export function getMinifySafeName(reference: () => unknown): string {
  const name = addon.returnedName(reference.toString());
  if (!name) throw refusal('Argument', 'getMinifySafeName takes a function that only returns a variable');
  return name;
}
