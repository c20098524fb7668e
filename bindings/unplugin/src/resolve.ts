// Finds the files that an import may mean, roughly as bundlers do.

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

import { type Node, SCRIPT } from './syntax.js';

const EXTENSIONS = ['.ts', '.tsx', '.mts', '.js', '.jsx', '.mjs', '.cjs'];

export const withSlashes = (path: string): string => path.replaceAll('\\', '/');

/** The package that has this file, unless it is the project's own. */
export const packageOf = (file: string): string | undefined => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(withSlashes(file))?.[1];

export function fileFor(specifier: string, folder: string): string | undefined {
  const path = resolve(folder, specifier);
  const stems = [path, path.replace(/\.[cm]?jsx?$/, ''), join(path, 'index')];
  return [path, ...stems.flatMap((stem) => EXTENSIONS.map((it) => stem + it))].find((it) => SCRIPT.test(it) && existsSync(it) && statSync(it).isFile());
}

export interface Package {
  folder: string;
  manifest: Node;
}

export function findPackage(name: string, from: string): Package | undefined {
  const file = join(from, 'node_modules', name, 'package.json');
  if (existsSync(file)) return { folder: dirname(realpathSync(file)), manifest: JSON.parse(readFileSync(file, 'utf8')) };
  return dirname(from) === from ? undefined : findPackage(name, dirname(from));
}

/** The targets of an entry of `exports`, under every condition that `import` may meet. */
function targetsOf(entry: unknown): string[] {
  if (typeof entry === 'string') return [entry];
  return Object.entries(entry ?? {}).flatMap(([condition, it]) => (/^(require|types|\..*)$/.test(condition) ? [] : targetsOf(it)));
}

/** The files that a bundler may choose for `subpath`, which is `.` or starts with `./`. */
export function entriesOf({ folder, manifest }: Package, subpath: string): string[] {
  const { exports, module, browser, main = 'index.js' } = manifest;
  const targets = targetsOf(exports?.[subpath] ?? (subpath === '.' ? exports : undefined));
  for (const [pattern, entry] of Object.entries(exports ?? {})) {
    const [before, after] = pattern.split('*');
    if (after === undefined || !subpath.startsWith(before) || !subpath.endsWith(after)) continue;
    targets.push(...targetsOf(entry).map((it) => it.replaceAll('*', subpath.slice(before.length, subpath.length - after.length))));
  }
  if (!exports) targets.push(...(subpath === '.' ? [module ?? main, browser].filter((it) => typeof it === 'string') : [subpath]));
  return [...new Set(targets.flatMap((it) => fileFor(it, folder) ?? []))];
}
