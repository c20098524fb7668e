// Moves a compiler's error from the text that was compiled to the user's file.

import type { Callable, Origin, Place } from './variable';

type Located = Error & Partial<Place> & { sourceText?: string };

/** Adds `shift` to the numbers in a message's gutter, which may become wider. */
function renumbered(message: string, shift: number, { file, line, column }: Place): string {
  const numbers = [...message.matchAll(/^ *(\d+) \|/gm)].map((it) => String(Number(it[1]) + shift).length);
  const width = Math.max(1, ...numbers);
  return message
    .replace(/^ *(\d*) (?=\||= )/gm, (_, number) => `${String(number && Number(number) + shift).padStart(width)} `)
    .replace(/^ *--> .*/m, () => `${' '.repeat(width)}--> ${file}:${line}:${column}`);
}

export function relocate(thrown: unknown, functions: Iterable<Callable>, sourceOf: (fn: Callable) => string, originOf: (fn: Callable) => Origin | undefined): void {
  const error = thrown as Located;
  const { sourceText, line, column, message } = error;
  if (!sourceText || !line || !column || error.file) return;
  // The compiler's columns count code points.
  const lines = sourceText.split('\n', line);
  lines.push([...lines.pop()!].slice(0, column - 1).join(''));
  const offset = lines.join('\n').length;

  // The longest, since a short function's text may also occur inside another's.
  for (const fn of [...functions].sort((a, b) => sourceOf(b).length - sourceOf(a).length)) {
    const text = sourceOf(fn);
    const start = sourceText.lastIndexOf(text, offset);
    const origin = start >= 0 && offset <= start + text.length && originOf(fn);
    if (!origin) continue;
    const above = text.slice(0, offset - start).split('\n');
    const original = origin.original?.(offset - start, message);
    const place = original ?? { file: origin.file, line: origin.line + above.length - 1, column: above.length > 1 ? column : origin.column + [...above[0]].length };
    const moved = renumbered(original?.message ?? message, original ? 0 : place.line - line, place);
    Object.assign(error, { stack: error.stack?.replace(message, () => moved), message: moved, file: place.file, line: place.line, column: place.column });
    return;
  }
}
