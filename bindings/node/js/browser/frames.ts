// The faults of frames that were shown without being read back. A kernel's next call reports one.

import type { Frame } from 'percell:glue';

import type { KernelError } from '../types';

/** How often unsettled frames are looked at, and after how many looks one is read back where there are no queries. */
const LOOK_MS = 250;
const MAX_LOOKS = 4;

export class Frames {
  /** Oldest first, each with the look at which it is read back. */
  #unsettled: { frame: Frame; due: number }[] = [];
  #looks = 0;
  #awaitsLook = false;
  #fault?: unknown;

  /** Only WebGL 2 `hasQueries`, by which a frame settles without being read back. */
  add(frame: Frame, hasQueries: boolean): void {
    this.#unsettled.push({ frame, due: hasQueries ? Infinity : this.#looks + MAX_LOOKS });
    this.#settle();
    this.#arrangeLook();
  }

  /** Throws the fault of an earlier frame, once. */
  report(): void {
    this.#settle();
    const fault = this.#fault;
    this.#fault = undefined;
    if (fault) throw fault;
  }

  clear(): void {
    this.#unsettled.splice(0).forEach((it) => it.frame.free());
    this.#fault = undefined;
  }

  #settle(): void {
    try {
      for (let first; (first = this.#unsettled[0]); ) {
        if (!first.frame.peek()) {
          if (this.#looks < first.due) return;
          first.frame.wait();
        }
        this.#unsettled.shift();
        first.frame.free();
      }
    } catch (error) {
      const earlier = this.#fault;
      this.clear();
      // Calls report a lost context themselves, for as long as it is lost.
      this.#fault = earlier ?? ((error as KernelError).kind === 'DeviceLost' ? undefined : error);
    }
  }

  #arrangeLook(): void {
    if (this.#awaitsLook || this.#unsettled.length === 0) return;
    this.#awaitsLook = true;
    setTimeout(() => {
      const earlier = this.#fault;
      this.#awaitsLook = false;
      this.#looks++;
      this.#settle();
      // There may never be a next call.
      if (this.#fault !== earlier) console.error(this.#fault);
      this.#arrangeLook();
    }, LOOK_MS);
  }
}
