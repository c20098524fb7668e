// Finds the variables of a script that are assigned once at most. In doubt, a variable is not among them.

import { type AnyNode, type Identifier, type Literal, parse, type Program } from 'acorn';
import { analyze } from 'eslint-scope';

import type { Loose } from '../loose';

/** Whether a variable is final. For an import, that depends on the export of this name. */
export type Verdict = boolean | { imported: string };

/** A `file` is CommonJS or a global script. The code around an `eval` shares its top-level variables. */
export type Kind = 'module' | 'file' | 'eval';

export interface Analysis {
  /** For `name` as the function between these offsets sees it. */
  verdict(name: string, start: number, end: number): Verdict;
  exports: Map<string, Verdict>;
}

/** What is kept of a scope, as the tree is many times the size of the text. */
interface Region {
  start: number;
  end: number;
  verdicts: Map<string, Verdict>;
  /** Whether `eval` or `with` may add names to it. */
  isOpen: boolean;
}

/** The types of `eslint-scope` describe ESLint's tree, and not acorn's. */
type Scope = Loose;
type ScopeVariable = Loose;

const nameOf = (node: Identifier | Literal): string => (node.type === 'Identifier' ? node.name : String(node.value));
const contains = (outer: { start: number; end: number }, inner: { start: number; end: number }): boolean => outer.start <= inner.start && inner.end <= outer.end;

function loopsIn(node: Loose, loops: AnyNode[] = []): AnyNode[] {
  if (/^(For|While|DoWhile)/.test(node.type)) loops.push(node);
  for (const child of Object.values(node).flat() as Loose[]) if (typeof child?.type === 'string') loopsIn(child, loops);
  return loops;
}

class Judge {
  readonly #loops: AnyNode[];
  /** The scopes that have an `eval` or a `with` somewhere inside. */
  readonly dynamic = new Set<Scope>();
  /** Outside strict mode, a function in a block also assigns to a variable of its name around the block. */
  readonly #blockFunctions = new Set<string>();

  constructor(program: Program, scopes: Scope[]) {
    this.#loops = loopsIn(program);
    for (const scope of scopes) {
      if (scope.type === 'with' || scope.references.some((it: Loose) => it.identifier.name === 'eval')) {
        for (let outer = scope; outer; outer = outer.upper) this.dynamic.add(outer);
      }
      if (scope.isStrict || scope.variableScope === scope) continue;
      for (const it of scope.variables) if (it.defs.some((def: Loose) => def.type === 'FunctionName')) this.#blockFunctions.add(it.name);
    }
  }

  verdict({ name, defs, references, scope }: ScopeVariable): Verdict {
    if (defs.length !== 1 || this.#blockFunctions.has(name)) return false;
    const [{ type, node, parent }] = defs;
    if (type === 'ImportBinding') return node.type === 'ImportNamespaceSpecifier' || { imported: node.imported ? nameOf(node.imported) : 'default' };
    if (type === 'Variable' && parent.kind === 'const') return true;
    if (this.dynamic.has(scope) || (type === 'Parameter' && usesLinkedArguments(scope))) return false;

    const writes = references.filter((it: Loose) => it.isWrite());
    // A default in a pattern is listed as a write of its own.
    const targets = new Set<Identifier>(writes.map((it: Loose) => it.identifier));
    if (type !== 'Variable') return [...targets].every((it) => it === defs[0].name);
    return targets.size <= 1 && writes.every((it: Loose) => this.#runsOnce(it, scope));
  }

  /** Whether a write can't run twice for one instance of the scope. */
  #runsOnce({ from, identifier, init }: Loose, scope: Scope): boolean {
    if (from.variableScope !== scope.variableScope) return false;
    // The variable in a loop's head is made anew for each turn.
    if (scope.type === 'for') return init === true;
    return !this.#loops.some((loop) => contains(loop, identifier) && contains(scope.block, loop));
  }
}

/** Outside strict mode, `arguments[0] = 1` assigns to the first parameter. */
const usesLinkedArguments = (scope: Scope): boolean => !scope.isStrict && scope.set.get('arguments')?.references.length > 0;

function regionsOf(scope: Scope, judge: Judge): Region[] {
  const { block } = scope;
  const region = (start: number, end: number, variables: ScopeVariable[]): Region => {
    return { start, end, verdicts: new Map(variables.map((it) => [it.name, judge.verdict(it)])), isOpen: judge.dynamic.has(scope) };
  };
  if (block.type === 'Program') return [region(0, Infinity, scope.variables)];
  if (scope.type !== 'function') return [region(block.discriminant?.end ?? block.start, block.end, scope.variables)];
  // A parameter's default doesn't see the body's variables.
  const parameters = scope.variables.filter((it: Loose) => it.defs.some((def: Loose) => def.type === 'Parameter'));
  return [region(block.start, block.end, parameters), region(block.body.start, block.end, scope.variables)];
}

function exportsOf(program: Program, manager: Loose, top: Region): Map<string, Verdict> {
  const exports = new Map<string, Verdict>();
  const local = (name: string): Verdict => top.verdicts.get(name) ?? false;
  for (const node of program.body) {
    if (node.type === 'ExportDefaultDeclaration') {
      const { type, id } = node.declaration as Loose;
      exports.set('default', type.endsWith('Declaration') && id ? local(id.name) : true);
    } else if (node.type === 'ExportNamedDeclaration') {
      for (const it of node.specifiers) exports.set(nameOf(it.exported), node.source ? { imported: nameOf(it.local) } : local(nameOf(it.local)));
      if (!node.declaration) continue;
      for (const { name, scope } of manager.getDeclaredVariables(node.declaration)) if (scope.type === 'module') exports.set(name, local(name));
    }
  }
  return exports;
}

/** Gives `undefined` for syntax that the parser doesn't know. */
export function analyse(text: string, kind: Kind): Analysis | undefined {
  const sourceType = kind === 'module' ? 'module' : 'script';
  let program: Program, manager: Loose;
  try {
    program = parse(text, { ecmaVersion: 'latest', sourceType, ranges: true, allowReturnOutsideFunction: true });
    manager = analyze(program as Loose, { ecmaVersion: 2024, sourceType, nodejsScope: kind !== 'module', ignoreEval: true, fallback: 'iteration' } as Loose);
  } catch {
    return undefined;
  }
  const [global, top] = manager.scopes;
  const judge = new Judge(program, manager.scopes);
  const regions: Region[] = manager.scopes.slice(1).flatMap((it: Scope) => regionsOf(it, judge));
  if (kind === 'eval') {
    for (const { name, defs } of top.variables) if (defs[0]?.parent?.kind !== 'const') regions[0].verdicts.set(name, false);
  } else if (kind === 'file' && !judge.dynamic.has(top) && !usesLinkedArguments(top)) {
    // CommonJS's parameters, such as `exports`, aren't declared in the text.
    for (const it of global.through) regions[0].verdicts.set(it.identifier.name, regions[0].verdicts.get(it.identifier.name) !== false && !it.isWrite());
  }
  if (kind === 'file') {
    // A `var` of such a name starts with the argument's value.
    for (const name of ['exports', 'require', 'module', '__filename', '__dirname']) if (top.set.has(name)) regions[0].verdicts.set(name, false);
  }
  return { verdict: lookUpIn(regions.reverse()), exports: exportsOf(program, manager, regions[regions.length - 1]) };
}

/** `regions` has each one before those around it. */
function lookUpIn(regions: Region[]): Analysis['verdict'] {
  return (name, start, end) => {
    for (const region of regions) {
      if (!contains(region, { start, end })) continue;
      const verdict = region.verdicts.get(name);
      if (verdict !== undefined || region.isOpen) return verdict ?? false;
    }
    return false;
  };
}
