// What a function returned for each cell, as the result that the other modes give.

import type { Kernel } from '../kernel';
import type { Loose } from '../loose';
import { allocate, type Fetched, resultTypeName } from '../result';

/** A copy of what a cell returned, which later cells can't change. */
export function kept(value: Loose): unknown {
  if (typeof value !== 'object' || value === null) return value;
  return Array.isArray(value) || ArrayBuffer.isView(value) ? Array.from(value as number[]) : Object.fromEntries(Object.entries(value).map(([key, it]) => [key, kept(it)]));
}

/** The cells in the type that the other modes give: the chosen one, or else floats unless a whole number needs more. */
export function collect(cells: Loose[], shape: number[], kernel: Kernel, isProperty = false): Fetched {
  const sample = cells.find((it) => typeof it === 'object' && it !== null);
  const indices = (values: number[]): Fetched => ({ values: Float32Array.from(values), shape, components: 1 });
  if (sample && !Array.isArray(sample)) {
    return { ...indices([]), columns: Object.keys(sample).map((key) => [key, collect(cells.map((it) => it?.[key]), shape, kernel, true)]) };
  }
  if (isProperty && cells.some((it) => typeof it === 'string')) {
    const strings = [...new Set<string>(cells.map((it) => it ?? ''))];
    return { ...indices(cells.map((it) => strings.indexOf(it ?? ''))), strings };
  }
  if (isProperty && cells.every((it) => typeof it === 'boolean')) return { ...indices(cells.map(Number)), holdsBooleans: true, view: 'booleans' };
  const components = sample?.length ?? 1;
  const layout = { shape: components > 1 ? [...shape, components] : shape, components, isPicture: false, resultType: 'f64' };
  const exact = allocate(layout).values;
  cells.forEach((cell, at) => exact.set(Array.isArray(cell) ? cell : [Number(cell ?? 0)], at * components));
  const needsDoubles = kernel.precision === 'double' || exact.some((it) => Number.isSafeInteger(it) && Math.fround(it) !== it);
  const result = allocate({ ...layout, resultType: resultTypeName(kernel.resultType) ?? (needsDoubles ? 'f64' : 'f32') });
  result.values.set(exact);
  return result;
}
