// Functions as text, and their names.

import { refusal } from './error';
import type { AnyFunction } from './loose';
import type { IFunctionSettings, IGPUFunction } from './types';

const NAME = String.raw`[\p{ID_Start}$_][\p{ID_Continue}$]*`;
const GAP = String.raw`(?:\s|//[^\n]*\n|/\*[^]*?\*/)*`;
const DECLARED = new RegExp(String.raw`^${GAP}function\b${GAP}(${NAME})?${GAP}\(`, 'u');
const METHOD = new RegExp(String.raw`^${GAP}(${NAME})${GAP}\(`, 'u');
const BARE_ARROW = new RegExp(String.raw`^${GAP}(${NAME})${GAP}=>`, 'u');
const TOKENS = new RegExp(String.raw`//[^\n]*|/\*[^]*?\*/|${NAME}|\S`, 'gu');
const WORDS = new RegExp(NAME, 'gu');

export interface NamedFunction extends IFunctionSettings {
  /** Without one, the text declares its own names. */
  name: string | null;
  source: string;
}

/** Whether a native function is written in JavaScript, as those for GPU.js's `cpu` mode are. */
export function isJavaScript(source: string): boolean {
  return DECLARED.test(source);
}

/** The name that a function's own text gives it. */
export function ownName(source: string): string | undefined {
  return (DECLARED.exec(source) ?? METHOD.exec(source))?.[1];
}

/** The names of a function's parameters. A pattern's is `_` and its position, as in the compiler. */
export function parameterNames(source: string): string[] {
  const lone = BARE_ARROW.exec(source)?.[1];
  if (lone) return [lone];
  const names: string[] = [];
  let [depth, isNext] = [0, true];
  for (const [token] of source.matchAll(TOKENS)) {
    if (/^\/[/*]/.test(token)) continue;
    if (')]}'.includes(token) && --depth === 0) break;
    if (depth === 1 && isNext) names.push('[{'.includes(token) ? `_${names.length}` : token);
    if (depth === 1) isNext = token === ',';
    if ('([{'.includes(token)) depth++;
  }
  return names;
}

export function named(given: AnyFunction | IGPUFunction | string, settings: IFunctionSettings = {}): NamedFunction {
  if (typeof given === 'object' && given?.source) return named(given.source, { ...given, ...given.settings, ...settings });
  if (typeof given !== 'function' && typeof given !== 'string') throw refusal('Argument', 'a helper must be a function or its source');
  const source = given.toString();
  const name = settings.name || ownName(source) || (typeof given === 'function' && given.name) || null;
  if (!name && typeof given === 'function') throw refusal('Argument', 'a helper has no name, perhaps after minifying: give one in its `name` setting');
  return { name, source, argumentTypes: settings.argumentTypes ?? [], returnType: settings.returnType ?? null };
}

/** A function's text as an expression, which a method's is not. */
export function expression(source: string): string {
  return !DECLARED.test(source) && METHOD.test(source) ? `function ${source}` : source;
}

/** Source that declares a function under its name. */
export function declaration({ name, source }: NamedFunction): string {
  return name === null || ownName(source) === name ? expression(source) : `const ${name} = ${expression(source)}\n;`;
}

/** Those of `all` whose names occur in `roots`, or in another that does. The compiler finds which of them are really used. */
export function mentioned<T extends { name: string | null; source: string }>(all: T[], roots: string[]): T[] {
  const [words, found] = [new Set<string | null>([null]), new Set<T>()];
  for (let texts = roots; texts.length > 0; ) {
    for (const text of texts) for (const [word] of text.matchAll(WORDS)) words.add(word);
    const more = all.filter((it) => words.has(it.name) && !found.has(it));
    more.forEach((it) => found.add(it));
    texts = more.map((it) => it.source);
  }
  return all.filter((it) => found.has(it));
}

/** The same function under another name. */
export function alias<T extends AnyFunction | string>(name: string, source: T): T {
  const text = expression(source.toString());
  const head = DECLARED.exec(text)?.[0];
  const renamed = head ? `function ${name}(${text.slice(head.length)}` : `function ${name}(...values) { return (${text})(...values); }`;
  return new Function(`return ${renamed}`)() as T;
}

/** The name that `() => name` returns, as a minifier has left it. */
export function getMinifySafeName(reference: () => unknown): string {
  const pattern = new RegExp(String.raw`(?:=>|\breturn\b)\s*(${NAME})\s*;?\s*\}?\s*$`, 'u');
  const name = pattern.exec(reference.toString())?.[1];
  if (!name) throw refusal('Argument', 'getMinifySafeName takes a function that only returns a variable');
  return name;
}
