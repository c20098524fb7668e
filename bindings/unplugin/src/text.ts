// A module's text as plain JavaScript. Types and comments become blanks, so that lines and columns stay.

import { isOnlyType, type Module, type Node, type Path } from './syntax.js';

export interface Edit {
  start: number;
  end: number;
  text: string;
}

const blank = (text: string): string => text.replace(/[^\r\n]/gu, ' ');

/** A bundle has no use for the spaces that end a line. */
const trimmed = (text: string): string => text.replace(/ +(?=\r?\n)/g, '');

const MODIFIERS = /\b(public|private|protected|readonly|override)\b/g;

class Eraser {
  readonly edits: Edit[] = [];

  constructor(private readonly code: string) {}

  erase(start: number, end: number, first = '', last = ''): void {
    const spaces = blank(this.code.slice(start, end));
    const text = first + spaces.slice(first.length, spaces.length - last.length) + last;
    this.edits.push({ start, end, text: /[\r\n]/.test(this.code[end] ?? '') ? trimmed(text).replace(/ +$/, '') : trimmed(text) });
  }

  visit(path: Path): void {
    const { node, key, parent }: Node = path;
    const { code } = this;
    if (isOnlyType(path)) {
      path.skip();
      if (key === 'returnType' && parent.type === 'ArrowFunctionExpression' && node.loc.start.line !== node.loc.end.line) {
        // No line may break before an arrow, so the bracket moves.
        this.erase(code.lastIndexOf(')', node.start), node.end, '', ')');
      } else {
        // A semicolon keeps the statements on either side apart.
        this.erase(node.start, node.end, path.isStatement() || parent.type === 'ClassBody' ? ';' : '');
      }
    } else if (node.type === 'Identifier' && (node.optional || node.typeAnnotation)) {
      if (node.name === 'this') this.erase(node.start, node.end + (/^\s*,/.exec(code.slice(node.end, node.end + 80))?.[0].length ?? 0));
      else this.erase(node.start + node.name.length, node.end);
    } else if (/^TS(As|Satisfies)Expression/.test(node.type)) {
      const start = code.lastIndexOf(node.type === 'TSAsExpression' ? 'as' : 'satisfies', node.typeAnnotation.start - 1);
      const statement = path.getStatementParent()!;
      this.erase(start, node.end, statement.node.end === node.end ? ';' : '');
    } else if (node.type === 'TSNonNullExpression') {
      this.erase(node.end - 1, node.end);
    } else if (node.type === 'TSTypeAssertion') {
      this.erase(node.start, code.indexOf('>', node.typeAnnotation.end) + 1);
    } else if (node.type === 'TSParameterProperty') {
      this.erase(node.start, node.parameter.start);
    } else if (parent.type === 'ClassBody' && node.key) {
      this.#member(node);
    } else if (/^Class(Declaration|Expression)/.test(node.type)) {
      if (node.abstract) this.erase(node.start, code.indexOf('class', node.start));
      if (node.implements?.length) this.erase(code.lastIndexOf('implements', node.implements[0].start), node.body.start);
    }
  }

  #member(node: Node): void {
    for (const { 0: word, index } of this.code.slice(node.start, node.key.start).matchAll(MODIFIERS)) this.erase(node.start + index, node.start + index + word.length);
    if (node.optional || node.definite) {
      const mark = this.code.indexOf(node.optional ? '?' : '!', node.key.end);
      this.erase(mark, mark + 1);
    }
    // `constructor(public x)` also assigns to `this.x`.
    const names = node.params?.flatMap(({ parameter }: Node) => (parameter ? [(parameter.left ?? parameter).name] : [])) ?? [];
    if (names.length === 0) return;
    const at = node.body.body.find((it: Node) => it.expression?.callee?.type === 'Super')?.end ?? node.body.start + 1;
    this.edits.push({ start: at, end: at, text: `;${names.map((it: string) => `this.${it} = ${it};`).join(' ')}` });
  }
}

const inOrder = (a: Edit, b: Edit): number => a.start - b.start || Number(a.end > a.start) - Number(b.end > b.start) || b.end - a.end;

export class PlainText {
  readonly #code: string;
  readonly #edits: Edit[];

  constructor({ code, program, comments }: Module) {
    const eraser = new Eraser(code);
    for (const { start, end } of comments) eraser.erase(start, end);
    program.traverse({ enter: (path: Path) => eraser.visit(path) });
    [this.#code, this.#edits] = [code, eraser.edits];
  }

  /** The text between two offsets. Of edits that overlap, the outer one counts. */
  between(start: number, end: number, further: Edit[] = []): string {
    let [text, at] = ['', start];
    for (const edit of [...further, ...this.#edits.filter((it) => it.start >= start && it.end <= end)].sort(inOrder)) {
      if (edit.start < at || edit.end > end) continue;
      text += this.#code.slice(at, edit.start) + edit.text;
      at = edit.end;
    }
    return text + this.#code.slice(at, end);
  }
}
