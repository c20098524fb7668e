// Loops that can stop early. A body is called for each iteration, inside a pipeline too, so it may do all that
// JavaScript can. Only a test of one of the pipeline's values is left for the run.

import { addon } from './addon';
import { plain } from './convert';
import { refusal } from './error';
import { Exits } from './exits';
import { textOf } from './functions';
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

/** A pipeline records every iteration, also those that its run never reaches. */
function checkEffects(body: (...values: never[]) => unknown): void {
  const [name] = addon.mentions(textOf(body)).changed;
  if (name) throw refusal('Argument', `the body of \`repeat\` changes \`${name}\`, which would go on changing after the loop has stopped: make it part of the state`);
}

export function repeat<State>(times: number, state: State, body: (state: State, iteration: number) => State): State {
  count(times, 'the count of `repeat`');
  if (typeof body !== 'function') throw refusal('Argument', '`repeat` needs a function that takes the state and gives the next');
  const [outer, trace] = [innermost, tracing()];
  const loop: Loop = { trace, times: times * (outer && outer.trace === trace ? outer.times : 1), stops: false, tests: [] };
  if (trace && loop.times > MAX_RECORDED) throw refusal('Limit', `a pipeline's loops may repeat ${MAX_RECORDED} times, and these repeat ${loop.times}: call it again to go on`);

  const exits = trace && new Exits(trace);
  innermost = loop;
  try {
    for (let iteration = 0; iteration < times && !loop.stops; iteration++) {
      const [before, next] = [state, (state = body(state, iteration))];
      if (trace && !trace.isHandle(next) && next instanceof Promise) {
        next.catch(() => undefined);
        throw refusal('Argument', "the body of `repeat` can't be `async` in a pipeline, where no call has to be awaited");
      }
      if (next === undefined && before !== undefined) throw refusal('Argument', 'the body of `repeat` must return the next state');
      for (const test of loop.tests.splice(0)) {
        if (!trace || !exits) break;
        if (exits.count === 0) {
          checkEffects(body);
          trace.openLoop();
        }
        trace.stopIf(...test, exits.add(state));
      }
    }
  } finally {
    innermost = outer;
  }
  return exits?.count ? (exits.close(state) as State) : state;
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
  if (limit === undefined) throw refusal('Argument', `\`stopIf\` has nothing to compare with: give a limit after '${comparison}'`);
  // JavaScript has compared a stand-in with something, or tested it, and the answer means nothing.
  if (trace && typeof value === 'boolean') throw refusal('Argument', "in a pipeline `stopIf` must do the test itself: write `stopIf(value, '===', 0)` for `stopIf(value === 0)` or `stopIf(!value)`");
  const [a, b] = [value, limit].map((it) => (trace?.isHandle(it) ? it : numberIn(it)));
  if (typeof a === 'number' && typeof b === 'number') innermost.stops ||= TESTS[comparison](a, b);
  else innermost.tests.push([a, comparison, b]);
}
