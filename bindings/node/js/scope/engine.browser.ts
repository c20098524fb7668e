// A page has no inspector.

import type { Callable, Origin, Variable } from './variable';

export const beginCall = (): void => undefined;

/** A page can read most of its scripts. */
export const isSealed = (): boolean => false;

export const inspectedVariables: (fn: Callable, names: string[]) => Map<string, Variable> | undefined = () => undefined;

export const locate: (fn: Callable) => Origin | undefined = () => undefined;
