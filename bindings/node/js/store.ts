// Where a texture's elements are: on a device, or in host memory.

import type { Argument, Resident } from './native';
import { type Fetched, read, type Result, whenRead } from './result';

export interface Store {
  /** As a kernel's argument. */
  argument(): Argument;
  /** A copy. */
  fetch(): Fetched;
  /** What `use` makes of a copy, or a promise of that. */
  whenRead<Made>(use: (fetched: Fetched) => Made): Made | Promise<Made>;
  share(): Result;
  clear(): void;
  release(): void;
}

export function onDevice(resident: Resident): Store {
  return {
    argument: () => resident,
    fetch: () => read(resident),
    whenRead: (use) => whenRead(resident, use),
    share: () => resident.share(),
    clear: () => resident.clear(),
    release: () => resident.release(),
  };
}

/** A texture's elements in host memory. The collector frees them, so they can still be read after `delete`. */
export function onHost(fetched: Fetched, current = (): Fetched => fetched): Store {
  const fetch = (): Fetched => {
    const now = current();
    return { ...now, values: now.values.slice() };
  };
  return { argument: current, fetch, whenRead: (use) => use(fetch()), share: fetch, clear: () => fetched.values.fill(0), release: () => undefined };
}

/** About how much of its device's memory a result takes. */
export function bytesOf(resident: Resident): number {
  const { shape, fields } = resident.layout();
  return shape.reduce((product, length) => product * length, 4 * (fields?.length ?? 1));
}
