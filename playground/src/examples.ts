// The project's examples, and the user's edits to them.

import ink from 'example:ink';
import life from 'example:life';
import mandelbrot from 'example:mandelbrot';
import oil from 'example:oil';
import raymarch from 'example:raymarch';
import ripple from 'example:ripple';
import waves from 'example:waves';

export interface Example {
  name: string;
  title: string;
  source: string;
  /** The output's size, if the kernel takes no photograph. */
  size: [number, number];
}

const example = (name: string, title: string, source: string, width = 600): Example => ({ name, title, source, size: [width, (width * 2) / 3] });

export const EXAMPLES = [
  example('waves', 'Waves', waves),
  example('mandelbrot', 'Mandelbrot', mandelbrot, 480),
  example('raymarch', 'Ray marcher', raymarch, 420),
  example('life', 'Life', life, 180),
  example('ripple', 'Ripples', ripple),
  example('oil', 'Oil paint', oil),
  example('ink', 'Ink', ink),
];

const key = ({ name }: Example): string => `percell playground: ${name}`;

/** A browser may refuse storage. Edits then last as long as the page. */
const edits = new Map<string, string | null>();

export function editedSource(example: Example): string {
  try {
    if (!edits.has(example.name)) edits.set(example.name, localStorage.getItem(key(example)));
  } catch {
    edits.set(example.name, null);
  }
  return edits.get(example.name) ?? example.source;
}

export function keepEdit(example: Example, source: string): void {
  edits.set(example.name, source);
  try {
    if (source === example.source) localStorage.removeItem(key(example));
    else localStorage.setItem(key(example), source);
  } catch {
    // `edits` has it.
  }
}
