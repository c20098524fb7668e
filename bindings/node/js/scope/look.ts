// Takes a snapshot of a function's scopes.
//
// The inspector hands the list of scopes back as an ordinary object. So no value in them is described or sent as text,
// and no getter runs.

import { runInThisContext } from 'node:vm';

import type { Loose } from '../loose';
import { post } from './session';
import type { Callable } from './variable';

export interface Scope {
  /** `Closure (name)`, `Block`, `Module`, `With Block`, `Script`, `Global` and so on. */
  description: string;
  /** A copy of the variables, but for `With Block` and `Global`, which have the object itself. */
  object: Record<string | symbol, Loose>;
}

/** Lines and columns count from 0. */
export interface Location {
  scriptId: string;
  lineNumber: number;
  columnNumber: number;
}

export interface Look {
  /** From the innermost outwards. A native function, a bound one and a proxy have none. */
  scopes: Scope[];
  location?: Location;
}

/** The inspector's global object, which under Jest isn't this module's. */
export const mainGlobal = (): Loose => runInThisContext('globalThis');

const objectGroup = 'percell';

/** Values cross to and from the inspector in here. */
const box: { value?: unknown } = {};
let boxId: string | undefined;

function idOfBox(): string {
  const [global, key] = [mainGlobal(), '__percellBox'];
  global[key] = box;
  try {
    return post('Runtime.evaluate', { expression: key, silent: true }).result.objectId;
  } finally {
    delete global[key];
  }
}

export function look(fn: Callable): Look {
  const objectId = (boxId ??= idOfBox());
  box.value = fn;
  try {
    const { result } = post('Runtime.callFunctionOn', { objectId, objectGroup, functionDeclaration: 'function () { return this.value; }' });
    const { internalProperties = [] } = post('Runtime.getProperties', { objectId: result.objectId, ownProperties: true });
    const internal = (name: string): Loose => internalProperties.find((it: Loose) => it.name === name)?.value;
    const list = internal('[[Scopes]]');
    if (!list) return { scopes: [] };
    post('Runtime.callFunctionOn', { objectId, functionDeclaration: 'function (it) { this.value = it; }', arguments: [{ objectId: list.objectId }] });
    return { scopes: Array.from(box.value as Scope[]), location: internal('[[FunctionLocation]]')?.value };
  } finally {
    box.value = undefined;
    post('Runtime.releaseObjectGroup', { objectGroup });
  }
}
