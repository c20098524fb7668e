// The scripts that V8 has loaded, with the text that it ran, which a loader may have made. Only its debugger tells them.

import type { Debugger } from 'node:inspector';

import type { Location } from './look';
import { connected, post } from './session';
import type { Callable } from './variable';

export type Script = Debugger.ScriptParsedEventDataType;

const loaded = new Map<string, Script>();
let isEnabled = false;

/** Turning the debugger off makes V8 forget its coverage counters. Jest and Vitest don't say whether they use them. */
const mayMeasureCoverage = (): boolean => ['NODE_V8_COVERAGE', 'JEST_WORKER_ID', 'VITEST'].some((it) => process.env[it]);

/** Runs `action` with the debugger on, and gives it the scripts by id. No code of the user's runs meanwhile. */
export function withScripts<T>(action: (scripts: Map<string, Script>) => T): T {
  const session = connected();
  try {
    if (!isEnabled) {
      session.on('Debugger.scriptParsed', ({ params }) => loaded.set(params.scriptId, params));
      post('Debugger.enable', { maxScriptsCacheSize: 0 });
      isEnabled = true;
      post('Debugger.setSkipAllPauses', { skip: true });
    }
    return action(loaded);
  } finally {
    if (!isEnabled || !mayMeasureCoverage()) {
      isEnabled = false;
      session.removeAllListeners('Debugger.scriptParsed');
      loaded.clear();
      post('Debugger.disable');
    }
  }
}

/** Works only inside `withScripts`. */
export function textOf({ scriptId }: Script): string {
  return post('Debugger.getScriptSource', { scriptId }).scriptSource;
}

/** A script's text, and the offset of each line in it. */
export class Source {
  readonly #lineStarts = [0];

  constructor(
    readonly script: Script,
    readonly text = textOf(script),
  ) {
    for (const { index, 0: end } of text.matchAll(/\r\n|[\n\r\u2028\u2029]/g)) this.#lineStarts.push(index + end.length);
  }

  /** The offsets of the text of `fn`. V8's location is somewhere in it, mostly at its parameters. */
  rangeOf(fn: Callable, { lineNumber, columnNumber }: Location): [number, number] | undefined {
    const line = lineNumber - this.script.startLine;
    const offset = this.#lineStarts[line] + columnNumber - (line === 0 ? this.script.startColumn : 0);
    const own = Function.prototype.toString.call(fn);
    const start = this.text.lastIndexOf(own, offset);
    return start >= 0 && offset < start + own.length ? [start, start + own.length] : undefined;
  }

  /** The line and column of an offset, from 0. */
  positionOf(offset: number): [number, number] {
    const next = this.#lineStarts.findIndex((it) => it > offset);
    const line = (next < 0 ? this.#lineStarts.length : next) - 1;
    return [line, offset - this.#lineStarts[line]];
  }
}
