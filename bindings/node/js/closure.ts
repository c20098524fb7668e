// How the package gets at a function's outer variables, and at its place in the user's files.

import { inspectedVariables, isSealed, locate } from './scope/engine';
import { guessedVariables, isHidden } from './scope/globals';
import { registered, registeredVariables } from './scope/registry';
import { relocate } from './scope/relocate';
import type { Callable, Variable } from './scope/variable';

export { beginCall } from './scope/engine';
export type { Variable };

/** A function whose `toString` was replaced, as `alias` does, has another scope than the text that it gives. */
const hasOwnText = (fn: Callable): boolean => fn.toString === Function.prototype.toString || fn.toString() === Function.prototype.toString.call(fn);

/**
 * Those of `names` that JavaScript would find from inside `fn`, globals included.
 * `owner` is the class or object through which a method or accessor was reached. No source of variables needs it so far.
 */
export const variablesOf: (fn: Callable, names: string[], owner?: object) => Map<string, Variable> = (fn, names) => {
  // A name is made into code, to read a global.
  const valid = names.filter((it) => /^(?!\d|(this|arguments)$)[\w$\xa1-\uffff]+$/.test(it));
  return registeredVariables(fn, valid) ?? (hasOwnText(fn) ? inspectedVariables(fn, valid) : undefined) ?? guessedVariables(fn, valid);
};

/** Whether `fn` may have outer variables that `variablesOf` can't see. */
export function isBlind(fn: Callable): boolean {
  return !registered(fn) && !(hasOwnText(fn) && inspectedVariables(fn, []));
}

/** Whether the text of its script shows that `fn` has an outer variable `name` that can't be seen. It may fetch the script. */
export function hides(fn: Callable, name: string): boolean {
  return isBlind(fn) && isHidden(fn, name) === true;
}

/** Whether nothing can tell what `fn`'s module declares, as under Bun and Deno. */
export function isInSealedModule(fn: Callable): boolean {
  return !registered(fn) && isSealed();
}

/** The text to compile: the plugin's shielded text if it has one, else `fn.toString()`. */
export function sourceOf(fn: Callable): string {
  return registered(fn)?.text ?? fn.toString();
}

/**
 * An error whose `sourceText` contains the text of one of `functions`, with its message, `line`, `column` and a new `file`
 * moved to the user's own file; otherwise unchanged. Never throws.
 */
export function relocated(error: unknown, functions: Iterable<Callable>): unknown {
  try {
    relocate(error, functions, sourceOf, (fn) => registered(fn) ?? locate(fn));
  } catch {
    // The error matters more than its place.
  }
  return error;
}
