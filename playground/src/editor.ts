// The code editor.

import { javascript } from '@codemirror/lang-javascript';
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint';
import { EditorState } from '@codemirror/state';
import { oneDark } from '@codemirror/theme-one-dark';
import { basicSetup, EditorView } from 'codemirror';

import type { KernelError } from './percell';

export class Editor {
  readonly #view: EditorView;

  constructor(parent: HTMLElement, private readonly onEdit: (source: string) => void) {
    this.#view = new EditorView({ parent });
  }

  get source(): string {
    return this.#view.state.doc.toString();
  }

  /** Starts on another text, with no history. */
  open(doc: string): void {
    const listener = EditorView.updateListener.of(({ docChanged }) => docChanged && this.onEdit(this.source));
    const label = EditorView.contentAttributes.of({ 'aria-label': 'Kernel' });
    this.#view.setState(EditorState.create({ doc, extensions: [basicSetup, javascript(), oneDark, lintGutter(), listener, label] }));
  }

  /** Replaces the text, as an edit that can be undone. */
  replace(insert: string): void {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert } });
  }

  /** Marks an error at its place, if it has one, and clears any other. */
  mark(error?: KernelError): void {
    const { state } = this.#view;
    const marks: Diagnostic[] = [];
    if (error?.line && error.line <= state.doc.lines) {
      const line = state.doc.line(error.line);
      // A column counts characters, and the editor counts UTF-16 units.
      const from = line.from + [...line.text].slice(0, (error.column ?? 1) - 1).join('').length;
      marks.push({ from, to: state.wordAt(from)?.to ?? Math.min(from + 1, line.to), severity: 'error', message: error.message.split('\n')[0] });
    }
    this.#view.dispatch(setDiagnostics(state, marks));
  }
}
