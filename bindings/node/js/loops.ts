// Loops that can stop early. A body is called for each iteration, inside a pipeline too, so it may do all that
// JavaScript can. Only a test of one of the pipeline's values is left for the run.

import { isConvertible, plain } from './convert';
import { refusal } from './error';
import type { Loose } from './loose';
import { count } from './operations';
import { type Trace, tracing } from './trace';
import type { Comparison } from './types';

/** A pipeline records every iteration, so this bounds its time and memory. */
const MAX_RECORDED = 100_000;

const TESTS: Record<Comparison | 'truthy', (a: number, b: number) => boolean> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '===': (a, b) => a === b,
  '!==': (a, b) => a !== b,
  truthy: Boolean,
};

interface Loop {
  trace?: Trace;
  /** How often it runs in all, with the loops around it. */
  times: number;
  stops: boolean;
  /** This iteration's tests of the pipeline's values. */
  tests: [value: unknown, comparison: string, limit: unknown][];
}

let innermost: Loop | undefined;

/** The keys of a state that groups values, or `null` if it is one. */
function keysOf(state: Loose, trace: Trace): string[] | null {
  if (trace.isHandle(state)) return null;
  const isGroup = Array.isArray(state) ? state.some((it) => trace.isHandle(it)) : state?.constructor === Object && (Object.values(state).some((it) => trace.isHandle(it)) || !isConvertible(state));
  return isGroup ? Object.keys(state) : null;
}

export function repeat<State>(times: number, state: State, body: (state: State, iteration: number) => State): State {
  count(times, 'the count of `repeat`');
  if (typeof body !== 'function') throw refusal('Argument', '`repeat` needs a function that takes the state and gives the next');
  const [outer, trace] = [innermost, tracing()];
  const loop: Loop = { trace, times: times * (outer && outer.trace === trace ? outer.times : 1), stops: false, tests: [] };
  if (trace && loop.times > MAX_RECORDED) throw refusal('Limit', `a pipeline's loops may repeat ${MAX_RECORDED} times, and these repeat ${loop.times}: call it again to go on`);

  // These are known once the loop has a test, and every later state must have the same.
  let keys: string[] | null | undefined;
  const values = (trace: Trace): unknown[] => {
    const own = keysOf(state, trace);
    if (state === undefined || (keys !== undefined && String(own) !== String(keys))) throw refusal('Argument', 'the body of `repeat` must return the next state, in the same form each time');
    keys = own;
    return own?.map((key) => (state as Loose)[key]) ?? [state];
  };
  innermost = loop;
  try {
    for (let iteration = 0; iteration < times && !loop.stops; iteration++) {
      state = body(state, iteration);
      for (const test of loop.tests.splice(0)) {
        if (keys === undefined) trace?.openLoop();
        trace?.stopIf(...test, values(trace));
      }
    }
  } finally {
    innermost = outer;
  }
  if (!trace || keys === undefined) return state;
  const last = trace.closeLoop(values(trace));
  return (!keys ? last[0] : Array.isArray(state) ? last : Object.fromEntries(keys.map((key, at) => [key, last[at]]))) as State;
}

function numberIn(value: unknown): number {
  let number: Loose = plain(value);
  while (typeof number === 'object' && number?.length === 1) [number] = number;
  if (typeof number === 'number' || typeof number === 'boolean') return Number(number);
  throw refusal('Argument', '`stopIf` tests one number against another: reduce an array first');
}

export function stopIf(value: unknown, comparison: Comparison | 'truthy' = 'truthy', limit: unknown = comparison === 'truthy' ? 0 : undefined): void {
  const trace = tracing();
  if (typeof comparison !== 'string' || !Object.hasOwn(TESTS, comparison)) throw refusal('Argument', "the comparison of `stopIf` must be '<', '<=', '>', '>=', '===' or '!=='");
  if (!innermost || innermost.trace !== trace) throw refusal('Argument', '`stopIf` is outside any `repeat`');
  const [a, b] = [value, limit].map((it) => (trace?.isHandle(it) ? it : numberIn(it)));
  if (typeof a === 'number' && typeof b === 'number') innermost.stops ||= TESTS[comparison](a, b);
  else innermost.tests.push([a, comparison, b]);
}
