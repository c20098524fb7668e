// Writes the function that tells percell a subject's text, place and variables. `bindings/node/js/scope/registry.ts` reads it.

import type { Subject, Use } from './select.js';
import { keyOf, type Module, type Node } from './syntax.js';
import { type Edit, PlainText } from './text.js';

/** percell reads these globals itself. */
const STANDARD = /^(Math|Number|Object|Array|(Float(32|64)|U?[iI]nt(8|16|32))Array|Error|NaN|Infinity|undefined|console)$/;

function getter(name: string, { binding, properties }: Use): string {
  if (!properties || !binding?.path.isImportNamespaceSpecifier()) return `${name}: () => ${name}`;
  // A namespace that is used as a whole would keep every export in the bundle.
  const copies = [...properties].map((it) => `${name}$.${it} = ${name}.${it}`);
  return `${name}: ((${name}$) => () => (${copies.join(', ')}, ${name}$))({})`;
}

export class Describer {
  readonly #code: string;
  readonly #plain: PlainText;

  constructor(
    module: Module,
    private readonly file: string,
  ) {
    this.#code = module.code;
    this.#plain = new PlainText(module);
  }

  describe(subject: Subject): string {
    const { path: { node }, uses } = subject;
    const start = node.abstract ? this.#code.indexOf('class', node.start) : node.start;
    const [text, members] = node.type === 'ObjectExpression' ? this.#object(subject) : this.#whole(subject, start);

    // Inside a class, its name is a variable of its own.
    const own = /^Class/.test(node.type) ? (node.id?.name ?? '') : '';
    const getters = (isDeclared: boolean): string => {
      const chosen = [...uses].filter(([name, { binding }]) => (binding ? isDeclared : !isDeclared && !STANDARD.test(name)));
      return `{${chosen.map(([name, use]) => getter(name, use)).join(', ')}}`;
    };
    const parts = [JSON.stringify(text), JSON.stringify(this.file), ...this.#place(node, start), getters(true), getters(false)];
    if (members.length > 0) parts.push(JSON.stringify(members));
    return `(${own}) => [${parts.join(', ')}]`;
  }

  /** The line and the column of `offset`, which is in `node`. */
  #place(node: Node, offset: number): [number, number] {
    const lines = this.#code.slice(node.start - node.loc.start.column, offset).split('\n');
    return [node.loc.start.line + lines.length - 1, [...lines.at(-1)!].length + 1];
  }

  /** As for `toString`, a method's text has `get` or `set`, but not `static`. */
  #startOf(method: Node): number {
    return method.kind === 'method' ? method.key.start : this.#code.lastIndexOf(method.kind, method.key.start - 1);
  }

  #member(method: Node, at: number): unknown[] {
    const start = this.#startOf(method);
    const end = at + this.#plain.between(start, method.end).length;
    return [keyOf(method), method.static ?? true, method.kind === 'method' ? 'value' : method.kind, at, end, ...this.#place(method, start)];
  }

  #whole({ path: { node }, methods, omitted }: Subject, start: number): [string, unknown[][]] {
    const stubs = omitted.map(({ node: { body } }): Edit => {
      return { start: body.start, end: body.end, text: `{ throw 'not for kernels';${'\n'.repeat(body.loc.end.line - body.loc.start.line)}}` };
    });
    const upTo = (end: number): string => this.#plain.between(start, end, stubs);
    return [upTo(node.end), methods.map((it) => this.#member(it.node, upTo(this.#startOf(it.node)).length))];
  }

  #object({ methods }: Subject): [string, unknown[][]] {
    let text = '';
    const members = methods.map(({ node }) => {
      const member = this.#member(node, text.length);
      text += this.#plain.between(this.#startOf(node), node.end);
      return member;
    });
    return [text, members];
  }
}
