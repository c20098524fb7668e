// Decides which of a function's variables are final: assigned once at most, so that they need no further looks.
//
// That takes the debugger and a parser. Each step waits until looks have cost as much as it will, so a program spends
// at most about twice what it would have with foresight.

import { createRequire } from 'node:module';

import type { Analysis, Verdict } from './analysis';
import type { Location } from './look';
import { type Script, Source, textOf, withScripts } from './scripts';
import type { Callable } from './variable';

/** Estimates, in milliseconds. */
const LOADING_THE_PARSER = 20;
const PARSING_A_CHARACTER = 1 / 4000;
let enablingTheDebugger = 10;

/** A program that makes scripts without end must not keep them all. */
const MAX_ANALYSES = 256;

/** The time spent on looks, less that spent here. */
let credit = -LOADING_THE_PARSER;
/** The credit at which it is worth trying again. */
let price = 0;

class TooCostly extends Error {}

function pay(milliseconds: number): void {
  if (credit < milliseconds) {
    price = milliseconds + enablingTheDebugger;
    throw new TooCostly();
  }
  credit -= milliseconds;
}

interface Analysed {
  source: Source;
  /** A script that doesn't parse has none. */
  analysis?: Analysis;
  /** Whether each name that it imports is final. */
  imports: Map<string, boolean>;
}

const analyses = new Map<string, Analysed>();

function analysed(script: Script): Analysed {
  let known = analyses.get(script.scriptId);
  if (known) return known;
  pay((script.length ?? 0) * PARSING_A_CHARACTER);
  // Under a loader such as tsx, this module's own `require` can't load the parser. In a bundle this fails, and looks go on.
  const { analyse } = createRequire(__filename)('./analysis') as typeof import('./analysis');
  const source = new Source(script);
  const kind = script.isModule ? 'module' : script.url && !script.hasSourceURL ? 'file' : 'eval';
  known = { source, analysis: analyse(source.text, kind), imports: new Map() };
  if (analyses.size >= MAX_ANALYSES) analyses.delete(analyses.keys().next().value!);
  analyses.set(script.scriptId, known);
  return known;
}

/**
 * Whether every loaded module that exports `name` exports something final. Loaders can send an import anywhere, so this
 * asks all modules. What comes from CommonJS or JSON is copied once.
 */
function isFinalExport(name: string, modules: [Script, string][], seen = new Set<string>()): boolean {
  if (seen.has(name)) return true;
  seen.add(name);
  // Other letters may be written as escapes.
  const mention = /^\w+$/.test(name) ? new RegExp(`\\b${name}\\b`) : /export/;
  return modules.every(([script, text]) => {
    if (!mention.test(text)) return true;
    const { analysis } = analysed(script);
    const verdict = analysis ? (analysis.exports.get(name) ?? true) : false;
    return typeof verdict === 'boolean' ? verdict : isFinalExport(verdict.imported, modules, seen);
  });
}

function verdictsOf({ source, analysis }: Analysed, fn: Callable, location: Location, names: string[]): Verdict[] {
  const range = source.rangeOf(fn, location);
  return names.map((name) => (range && analysis ? analysis.verdict(name, ...range) : false));
}

/** Does all that needs the debugger. */
function study(fn: Callable, location: Location, names: string[]): Analysed {
  const start = performance.now();
  return withScripts((scripts) => {
    enablingTheDebugger = performance.now() - start;
    credit -= enablingTheDebugger;
    const known = analysed(scripts.get(location.scriptId)!);
    let modules: [Script, string][] | undefined;
    for (const verdict of verdictsOf(known, fn, location, names)) {
      if (typeof verdict === 'boolean') continue;
      modules ??= modulesAmong(scripts);
      known.imports.set(verdict.imported, isFinalExport(verdict.imported, modules));
    }
    return known;
  });
}

function modulesAmong(scripts: Map<string, Script>): [Script, string][] {
  return [...scripts.values()].filter((it) => it.isModule).flatMap((it): [Script, string][] => {
    try {
      return [[it, textOf(it)]];
    } catch {
      // It has been collected, so nothing imports from it.
      return [];
    }
  });
}

/** Those of `names` that are final, or `undefined` if it is too early to find out. The last look took `spent` milliseconds. */
export function finalNames(fn: Callable, location: Location, names: string[], spent: number): Set<string> | undefined {
  credit += spent;
  const decide = (known: Analysed): Set<string> | undefined => {
    const answers = verdictsOf(known, fn, location, names).map((it) => (typeof it === 'boolean' ? it : known.imports.get(it.imported)));
    return answers.includes(undefined) ? undefined : new Set(names.filter((_, at) => answers[at]));
  };
  try {
    const known = analyses.get(location.scriptId);
    const answer = known && decide(known);
    if (answer || credit < Math.max(price, enablingTheDebugger)) return answer;
    price = 0;
    return decide(study(fn, location, names));
  } catch (error) {
    // Looks are right without any of this.
    return error instanceof TooCostly ? undefined : new Set();
  }
}
