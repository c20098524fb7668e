// Variables as V8's inspector shows them.

import { runInThisContext } from 'node:vm';

import { type Location, look, mainGlobal, type Scope } from './look';
import type { Callable, Origin, Variable } from './variable';

// Most programs need neither `locate` nor `final`, and so don't wait for them to load.
let final: typeof import('./final') | undefined;
export const locate = (fn: Callable): Origin | undefined => (require('./locate') as typeof import('./locate')).locate(fn);

let call = 0;

/** Called once before each kernel call that reads variables, so that one look can serve all reads of that call. */
export function beginCall(): void {
  call++;
}

const isWith = (scope: Scope): boolean => scope.description.startsWith('With');
const isGlobal = (scope: Scope): boolean => scope.description === 'Global' || scope.description === 'Script';

function scopeOf(scopes: Scope[], name: string): Scope | undefined {
  return scopes.find((it) => name in it.object && !(isWith(it) && it.object[Symbol.unscopables]?.[name]));
}

/** A variable that is read from snapshots. */
class Captured implements Variable {
  /** The call in which `value` was taken. It is `Infinity` once the value can't change. */
  validUntil = -1;
  value: unknown;
  /** Stands in for `value` where reading runs a getter, or throws. */
  getter?: () => unknown;
  /** Whether it is known to be assigned only once. */
  isFinal = false;

  constructor(
    readonly name: string,
    private readonly closure: Closure,
  ) {}

  read(): unknown {
    if (this.validUntil < call) this.closure.refresh();
    return this.getter ? this.getter() : this.value;
  }

  take(scopes: Scope[]): void {
    const { name } = this;
    const scope = scopeOf(scopes, name);
    [this.validUntil, this.value, this.getter] = [call, undefined, undefined];
    try {
      if (!scope) throw new ReferenceError(`${name} is not defined`);
      if (isWith(scope) || scope.description === 'Global') this.getter = () => scope.object[name];
      else this.value = scope.object[name];
    } catch {
      this.getter = () => {
        throw new ReferenceError(scope ? `Cannot access '${name}' before initialization` : `${name} is not defined`);
      };
    }
    // Until its one assignment, a variable shows as `undefined`.
    if (this.isFinal && this.value !== undefined) this.validUntil = Infinity;
  }
}

/** The variables of one function, which share each look. */
class Closure {
  readonly variables: Captured[] = [];
  /** Those that may turn out to be final. */
  undecided: Captured[] = [];

  constructor(private readonly fn: Callable) {}

  refresh(): void {
    const start = performance.now();
    const { scopes, location } = look(this.fn);
    if (location && this.undecided.length > 0) this.#decide(location, performance.now() - start);
    for (const it of this.variables) if (it.validUntil !== Infinity) it.take(scopes);
  }

  #decide(location: Location, spent: number): void {
    final ??= require('./final') as typeof import('./final');
    const names = final.finalNames(this.fn, location, this.undecided.map((it) => it.name), spent);
    if (!names) return;
    for (const it of this.undecided) it.isFinal = names.has(it.name);
    this.undecided = [];
  }
}

/** For each realm's global object, the globals that have been asked for. */
const realms = new WeakMap<object, Map<string, Variable>>();

/** A global needs no look: code that is compiled in its realm reads it, be it a property or a script's `let`. */
function globalVariable(global: Scope['object'], name: string): Variable | undefined {
  const known = realms.get(global) ?? new Map<string, Variable>();
  realms.set(global, known);
  try {
    if (!known.has(name)) {
      const evaluate = global === mainGlobal() ? runInThisContext : global.eval;
      // A sandbox may have been given another realm's `eval`.
      const [realm, read] = evaluate(`[this, () => ${name}]`);
      if (realm === global) known.set(name, { read });
    }
  } catch {
    // The realm forbids `eval`.
  }
  return known.get(name);
}

let hasInspector: boolean | undefined;

/** Whether a look shows a variable that is known to be there. Bun and Deno have the module, but not all of its behaviour. */
function inspectorWorks(): boolean {
  const probe = (): unknown => probe;
  try {
    return Object.values(look(probe).scopes[0].object).includes(probe);
  } catch {
    return false;
  }
}

/** Whether neither a function's variables nor the text of its module can be had. */
export function isSealed(): boolean {
  return !(hasInspector ??= inspectorWorks());
}

/** Gives `undefined` where there is no inspector. */
export function inspectedVariables(fn: Callable, names: string[]): Map<string, Variable> | undefined {
  if (isSealed()) return undefined;
  const found = new Map<string, Variable>();
  if (names.length === 0) return found;
  const { scopes } = look(fn);
  if (scopes.length === 0) return undefined;
  const closure = new Closure(fn);
  for (const name of names) {
    const scope = scopeOf(scopes, name);
    if (!scope) continue;
    // The object of a `with` may gain or lose the name at any time.
    const isFixed = !scopes.slice(0, scopes.indexOf(scope) + 1).some(isWith);
    const global = isFixed && isGlobal(scope) && globalVariable(scopes[scopes.length - 1].object, name);
    if (global) {
      found.set(name, global);
      continue;
    }
    const variable = new Captured(name, closure);
    variable.take(scopes);
    found.set(name, variable);
    closure.variables.push(variable);
    if (isFixed && !isGlobal(scope)) closure.undecided.push(variable);
  }
  return found;
}
