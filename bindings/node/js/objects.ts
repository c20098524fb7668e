// A result of objects, from its columns.

import type { Fetched } from './result';
import { checkHeap, nest } from './rows';

/** A column's value in each of `count` cells. */
function cells({ values, shape, columns, strings, holdsBooleans }: Fetched, axes: number, count: number): ArrayLike<unknown> {
  if (columns) {
    const objects = Array.from({ length: count }, (): Record<string, unknown> => ({}));
    for (const [name, column] of columns) {
      const own = cells(column, axes, count);
      objects.forEach((it, at) => (it[name] = own[at]));
    }
    return objects;
  }
  const elements = strings ? Array.from(values, (at) => strings[at]) : holdsBooleans ? Array.from(values, Boolean) : undefined;
  const inner = [count, ...shape.slice(axes)];
  return elements ? grouped(elements, inner) : nest({ values, shape: inner });
}

/** Nested arrays of this shape. */
function grouped(elements: unknown[], shape: number[]): unknown[] {
  if (shape.length === 1) return elements;
  const size = elements.length / shape[0];
  return Array.from({ length: shape[0] }, (_, at) => grouped(elements.slice(at * size, (at + 1) * size), shape.slice(1)));
}

/** Nested arrays of objects, strings or booleans. If it `isFlat`, objects are one object of columns. */
export function objectsOf(result: Fetched, isFlat: boolean): unknown {
  const { shape, columns, values, strings, holdsBooleans } = result;
  const count = shape.reduce((product, length) => product * length, 1);
  if (isFlat && columns) return Object.fromEntries(columns.map(([name, it]) => [name, objectsOf(it, true)]));
  if (isFlat && !strings && !holdsBooleans) return values;
  checkHeap(count * (columns?.length ?? 0), shape);
  const all = cells(result, shape.length, count) as unknown[];
  return isFlat ? all : grouped(all, shape);
}
