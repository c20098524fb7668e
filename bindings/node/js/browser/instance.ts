// Starts the WebAssembly module when it is first needed, and turns its traps into errors.

import init, { type Exports, initSync } from 'percell:glue';
import embedded from 'percell:module';

import { refusal } from '../error';
import type { Loose } from '../loose';
import { decode } from './embedded';
import { takeComingTrap } from './imports';

type Entry = (this: Loose, ...values: Loose[]) => unknown;

/** The module that does nothing. */
const EMPTY = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0);

let instance: { exports: Exports; stackTop: number } | undefined;
/** How many calls into the module are under way. It calls itself through JavaScript. */
let depth = 0;

function compiles(bytes: BufferSource): boolean {
  try {
    return Boolean(new WebAssembly.Module(bytes));
  } catch {
    return false;
  }
}

function whyNot(): string {
  if (typeof WebAssembly === 'undefined') return 'percell needs WebAssembly, which this JavaScript engine lacks or has turned off';
  if (compiles(EMPTY)) return "percell's WebAssembly module didn't start: this JavaScript engine may be too old, or out of memory";
  return "this page's Content-Security-Policy forbids WebAssembly, which percell needs: add 'wasm-unsafe-eval' to its `script-src`";
}

function noteStarted(exports: Exports): void {
  instance = { exports, stackTop: exports.__stack_pointer.value };
}

function failToStart(cause: unknown): never {
  throw Object.assign(refusal('Unavailable', whyNot()), { cause });
}

function start(): void {
  try {
    noteStarted(initSync({ module: new WebAssembly.Module(decode(embedded)) }));
  } catch (cause) {
    failToStart(cause);
  }
}

/** Starts the module while the page goes on. */
export function startLater(): Promise<void> {
  return init({ module_or_path: decode(embedded) }).then(noteStarted, failToStart);
}

/** `entry`, after the module has started. */
export function started<Function extends Entry>(entry: Function): Function {
  return ((...values) => {
    if (!instance) start();
    return entry(...values);
  }) as Function;
}

/** The error that a trap or an exhausted stack stands for, or else the exception itself. */
function explained(exception: Loose): unknown {
  const noted = takeComingTrap();
  if (exception?.kind) return exception;
  const withCause = (kind: string, message: string): unknown => Object.assign(refusal(kind, message), { cause: exception });
  // Firefox has a class of its own for an exhausted stack.
  if (/^(RangeError|InternalError)$/.test(exception?.name) && /call stack|recursion/.test(exception.message)) {
    return withCause('Limit', "the kernel nests too deeply for what is left of the JavaScript engine's stack");
  }
  if (!(exception instanceof WebAssembly.RuntimeError)) return exception;
  return noted ? withCause(...noted) : withCause('Internal', `percell has a bug, which you can report: ${exception.message}`);
}

/** `entry`, whose every failure is an error with a kind, after which the module still works. */
export function guard<Function extends Entry>(entry: Function): Function {
  return function (this: unknown, ...values) {
    depth++;
    try {
      return entry.apply(this, values);
    } catch (exception) {
      // A trap skips the code that would have given the module's own stack back.
      if (depth === 1 && instance) instance.exports.__stack_pointer.value = instance.stackTop;
      throw explained(exception);
    } finally {
      depth--;
    }
  } as Function;
}

export function guardMethods({ prototype }: { prototype: Loose }): void {
  for (const name of Object.getOwnPropertyNames(prototype)) {
    if (name !== 'constructor' && !name.startsWith('_')) prototype[name] = guard(prototype[name]);
  }
}
