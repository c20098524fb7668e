// Finds a function's file and line in Node, through a source map if its script has one.

import { readFileSync } from 'node:fs';
import { findSourceMap, SourceMap, type SourceMapping } from 'node:module';
import { isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

import { look } from './look';
import { type Script, Source, withScripts } from './scripts';
import type { Callable, Origin, Place } from './variable';

const pathOf = (url: string): string => (url.startsWith('file:') ? fileURLToPath(url) : url);

/** The map, and the URL that its sources are relative to. Node keeps maps only if it was asked to. */
function sourceMapOf({ url, sourceMapURL }: Script): [SourceMap, string] | undefined {
  const base = isAbsolute(url) ? pathToFileURL(url).href : url;
  if (sourceMapURL?.startsWith('data:')) return [new SourceMap(JSON.parse(Buffer.from(sourceMapURL.split('base64,')[1], 'base64').toString())), base];
  const kept = findSourceMap(url);
  if (kept) return [kept, base];
  if (!sourceMapURL) return undefined;
  const address = new URL(sourceMapURL, base);
  return [new SourceMap(JSON.parse(readFileSync(address, 'utf8'))), address.href];
}

/** Shows another line in a message, in place of the generated code. */
function showing(message: string, { line, column }: Place, lineText: string): string {
  const spaced = (text: string): string => text.replaceAll('\t', '    ');
  const before = [...lineText].slice(0, column - 1).join('');
  const [, carets = '^', label = ''] = /^ +\|[ |_-]*(\^+)(.*)/m.exec(message) ?? [];
  const marks = ' '.repeat(spaced(before).length) + carets.slice(0, Math.max(1, lineText.length - before.length));
  return message.replace(/(\n *\d* \|.*|\n\.\.\..*)+/, (old) => `\n  |\n${line} | ${spaced(lineText)}\n  | ${marks}${label}${old.endsWith('|') ? '\n  |' : ''}`);
}

function originalOf(source: Source, offset: number, message: string): ReturnType<NonNullable<Origin['original']>> {
  try {
    const [map, base] = sourceMapOf(source.script) ?? [];
    const [line, column] = source.positionOf(offset);
    const entry = map?.findEntry(line, column) as SourceMapping | undefined;
    if (!map || entry?.originalSource === undefined || entry.generatedLine !== line) return undefined;
    const { sources, sourcesContent, sourceRoot } = map.payload;
    const name = entry.originalSource;
    const file = isAbsolute(name) ? name : pathOf(new URL(sourceRoot ? `${sourceRoot.replace(/\/$/, '')}/${name}` : name, base).href);
    const text = sourcesContent?.[sources.indexOf(name)] ?? readFileSync(file, 'utf8');
    const lineText = text.split(/\r?\n/)[entry.originalLine];
    const place = { file, line: entry.originalLine + 1, column: [...lineText.slice(0, entry.originalColumn)].length + 1 };
    return { ...place, message: showing(message, place, lineText) };
  } catch {
    // A map or a source that is missing or broken leaves the place in the generated file.
    return undefined;
  }
}

export function locate(fn: Callable): Origin | undefined {
  const { location } = look(fn);
  if (!location) return undefined;
  const source = withScripts((scripts) => new Source(scripts.get(location.scriptId)!));
  const { url, startLine } = source.script;
  const [start] = source.rangeOf(fn, location) ?? [];
  if (!url || start === undefined || fn.toString() !== Function.prototype.toString.call(fn)) return undefined;
  const [line, column] = source.positionOf(start);
  const before = [...source.text.slice(start - column, start)].length;
  return { file: pathOf(url), line: startLine + line + 1, column: before + 1, original: (offset, message) => originalOf(source, start + offset, message) };
}
