// Rewrites a module so that it records its functions, without moving any line.
//
//   const f = (x) => k * x;         const f = /*#__PURE__*/ record((x) => k * x, describe, 'f');
//   class A {}                      let A = /*#__PURE__*/ record(class A {}, describe);
//   function g() { ... }            var g$ = /*#__PURE__*/ record(g, describe);
//                                   function g() { if (typeof g$ == 'symbol') return g$; ... }
//
// A declared function must stay hoisted. Its mention of `g$` has no effect, but makes a bundler keep or drop the two together.

import MagicString, { type SourceMap } from 'magic-string';

import { Describer } from './describe.js';
import { runtime } from './runtime.js';
import type { Subject } from './select.js';
import { keyOf, type Module, type Node, type Path, withCasts } from './syntax.js';

/** The name that JavaScript gives an anonymous function or class from its place, which it no longer does in a call. */
function inferredName(path: Path): string | undefined {
  const { node } = path;
  const { key, parent }: Node = withCasts(path);
  if (node.type === 'ObjectExpression' || node.body.body?.some?.((it: Node) => it.static && keyOf(it) === 'name')) return undefined;
  // A bundler renames a class that has the name of a variable around it.
  if (node.id) return node.type === 'ClassDeclaration' ? node.id.name : undefined;
  if (parent.type === 'ExportDefaultDeclaration') return 'default';
  if (key === 'value') return parent.key.id ? `#${parent.key.id.name}` : keyOf(parent);
  return key === 'init' ? parent.id.name : key === 'right' && /^Assignment/.test(parent.type) ? parent.left.name : undefined;
}

/** Whether its name is known only as the program runs, so that a call around it would lose it. */
const hasComputedName = (path: Path): boolean => !path.node.id && path.node.type !== 'ObjectExpression' && withCasts(path).key === 'value' && (withCasts(path).parent as Node).computed;

class Rewriter {
  readonly output: MagicString;
  readonly #program: Path;
  readonly #describer: Describer;
  readonly #record: string;
  /** The ends of the statements that need a semicolon now. */
  readonly #ends = new Set<number>();
  #count = 0;

  constructor(module: Module, file: string) {
    this.output = new MagicString(module.code);
    this.#program = module.program;
    this.#describer = new Describer(module, file);
    for (this.#record = '$percell'; module.code.includes(this.#record); ) this.#record += '$';
    this.#atStart(module.program.node, runtime(this.#record));
  }

  rewrite(subject: Subject): void {
    const { path } = subject;
    if (path.node.type === 'FunctionDeclaration') this.#declaredFunction(subject);
    else if (path.node.type === 'ClassDeclaration') this.#declaredClass(subject);
    else if (!hasComputedName(path)) this.#wrap(subject);
  }

  /** The text before and after the subject, in the call that records it. */
  #call(subject: Subject): [string, string] {
    const { path, methods } = subject;
    // A function may be sent elsewhere as text, such as to a worker, so what is inside it must work without the module.
    const isNested = path.findParent((it) => it.isFunction() || it.isClass());
    const callee = isNested ? `(typeof ${this.#record} == 'function' ? ${this.#record} : (it) => it)` : this.#record;
    const name = inferredName(path);
    const rest = methods.length > 0 ? `, ${JSON.stringify(name ?? '')}, true` : name ? `, ${JSON.stringify(name)}` : '';
    return [` /*#__PURE__*/ ${callee}(`, `, ${this.#describer.describe(subject)}${rest})`];
  }

  #wrap(subject: Subject): void {
    const { path } = subject;
    const [before, after] = this.#call(subject);
    const isConstructed = path.findParent((it) => it.isNewExpression() && it.node.callee.start === path.node.start);
    this.output.prependRight(path.node.start, isConstructed ? `(${before}` : before).appendLeft(path.node.end, isConstructed ? `${after})` : after);
    // A line that starts with a bracket can't continue an arrow function, but would continue the call.
    const statement = path.findParent((it) => it.isStatement() || it.parent.type === 'ClassBody');
    if (statement?.node.end === path.node.end && statement?.key !== 'init') this.#ends.add(path.node.end);
  }

  finish(): void {
    for (const end of this.#ends) this.output.appendLeft(end, ';');
  }

  #declaredFunction(subject: Subject): void {
    const { path } = subject;
    const { node } = path;
    const block: Node = (/^Export/.test(path.parent.type) ? path.parentPath! : path).parent;
    const isRedeclared = node.id && block.body?.some?.((it: Node) => (it.declaration ?? it).type === node.type && it.start > node.start && (it.declaration ?? it).id?.name === node.id.name);
    if (!Array.isArray(block.body) || isRedeclared) return;
    const variable = `${this.#record}${this.#count++}`;
    const name = node.id?.name ?? `${variable}default`;
    if (!node.id) this.output.appendLeft(node.start + 'function'.length, ` ${name}`);
    const [before, after] = this.#call(subject);
    if (block === this.#program.node) {
      this.#atStart(block, `var ${variable} =${before}${name}${after};`);
      this.#atStart(node.body, `if (typeof ${variable} == 'symbol') return ${variable};`);
    } else {
      this.#atStart(block, `${before.replace('/*#__PURE__*/', '')}${name}${after};`);
    }
  }

  #declaredClass(subject: Subject): void {
    const { node, parent }: Node = subject.path;
    const [before, after] = this.#call(subject);
    const name = node.id?.name;
    const isMerged = this.#program.node.body.some((it: Node) => (it.declaration ?? it).type === 'TSModuleDeclaration' && (it.declaration ?? it).id.name === name);
    if (node.abstract || isMerged) {
      // TypeScript needs these to stay declarations.
      if (name) this.output.appendLeft(node.end, `${before.replace('/*#__PURE__*/', '')}${name}${after};`);
    } else if (name && parent.type === 'ExportDefaultDeclaration') {
      this.output.update(parent.start, node.start, `let ${name} =${before}`).appendLeft(node.end, `${after}; export { ${name} as default };`);
    } else {
      this.output.prependRight(node.start, name ? `let ${name} =${before}` : before).appendLeft(node.end, `${after};`);
    }
  }

  /** Adds a statement to a block, after its directives and any earlier additions. */
  #atStart(block: Node, statement: string): void {
    const directive = block.directives?.at(-1);
    const start = block.type === 'Program' ? block.body[0].start : this.output.original.indexOf('{', block.start) + 1;
    this.output.appendLeft(directive?.end ?? start, directive ? `;${statement}` : statement);
  }
}

/** Gives `undefined` if the module has nothing for a kernel. `file` is its name in errors. */
export function transform(module: Module, subjects: Subject[], id: string, file: string): { code: string; map: SourceMap } | undefined {
  if (subjects.length === 0 || module.program.scope.hasOwnBinding('globalThis')) return undefined;
  const rewriter = new Rewriter(module, file);
  for (const subject of subjects) rewriter.rewrite(subject);
  rewriter.finish();
  return { code: rewriter.output.toString(), map: rewriter.output.generateMap({ hires: 'boundary', source: id, includeContent: true }) };
}
