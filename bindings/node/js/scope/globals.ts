// The variables of a function whose scope can't be seen: globals, unless one may not be what the function means.

import type { Loose } from '../loose';
import { declaresInline, isClassicPage, scriptsWith } from './page';
import { declaresAround } from './shadowing';
import type { Callable, Variable } from './variable';

const global = globalThis as Loose;

const STANDARD = /^(Math|Number|Boolean|String|Object|Symbol|BigInt|JSON|Date|Map|Set|\w*Array|\w*Error|NaN|Infinity|undefined|is(NaN|Finite)|parse(Int|Float)|console|globalThis)$/;

export function standardVariable(name: string): Variable | undefined {
  return STANDARD.test(name) && Object.getOwnPropertyDescriptor(global, name)?.enumerable === false ? { read: () => global[name] } : undefined;
}

/** Whether a global is the browser's, such as `name`, `top`, `blur` or an element's id. No kernel means those. */
export function isProvided(name: string, value: unknown): boolean {
  if (!(name in global) || !Object.is(global[name], value)) return false;
  const property = Object.getOwnPropertyDescriptor(global, name);
  return !property?.enumerable || !!property.get || (typeof value === 'function' && value.name === name && property.configurable! && `${value}`.includes('[native code]'));
}

/** A policy that forbids `eval` reports each attempt, so there is only one. */
let canEvaluate = true;

function globalVariable(name: string): Variable | undefined {
  let read = (): unknown => global[name];
  let exists = name in global;
  // Only code can read a script's `const`, `let` or `class`. None can have the name of a script's `var` or function.
  if (canEvaluate && Object.getOwnPropertyDescriptor(global, name)?.configurable !== false) {
    try {
      read = new Function(`return ${name}`) as () => unknown;
      exists = true;
    } catch (error) {
      canEvaluate = error instanceof SyntaxError;
    }
  }
  try {
    return exists && !isProvided(name, read()) ? { read } : undefined;
  } catch {
    return undefined;
  }
}

/** Whether a module or a function around `fn` declares `name`, or `undefined` if the text of its script can't be had. */
export function isHidden(fn: Callable, name: string): boolean | undefined {
  const own = fn.toString();
  const scripts = scriptsWith(own);
  return scripts.length > 0 ? scripts.some(([text, isModule]) => declaresAround(text, own, name, isModule)) : undefined;
}

export function guessedVariables(fn: Callable, names: string[]): Map<string, Variable> {
  const found = new Map<string, Variable>();
  for (const name of names) {
    const standard = standardVariable(name);
    const variable = standard && !declaresInline(name) ? standard : (globalVariable(name) ?? standard);
    if (variable && (variable === standard || !(isHidden(fn, name) ?? !isClassicPage()))) found.set(name, variable);
  }
  return found;
}
