// The page's scripts, as text.

import type { Loose } from '../loose';

const elements = (): HTMLScriptElement[] => [...(globalThis.document?.scripts ?? [])];
const isModule = (script?: HTMLScriptElement): boolean => script?.type === 'module';

const fetched = new Map<string, string>();

/** A kernel's call can't wait. The browser has just loaded the script, so it is mostly in the cache. */
function textAt(url: string): string {
  if (!fetched.has(url)) {
    fetched.set(url, '');
    try {
      const request = new XMLHttpRequest();
      request.open('GET', url, false);
      request.send();
      fetched.set(url, request.responseText);
    } catch {
      // A policy forbids it, or the network is down.
    }
  }
  return fetched.get(url)!;
}

/** The inline scripts that contain `text`, or else the first such script of this origin. */
export function scriptsWith(text: string): [text: string, isModule: boolean][] {
  const scripts = elements();
  const inline = scripts.filter((it) => it.text.includes(text));
  if (inline.length > 0) return inline.map((it) => [it.text, isModule(it)]);

  // Only the stack tells of modules that others import, and of a worker's scripts.
  const { stackTraceLimit } = Error as Loose;
  Reflect.set(Error, 'stackTraceLimit', 100);
  const callers = new Error().stack?.match(/http\S+(?=:\d+:\d+)/g) ?? [];
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  const urls = [...callers, ...scripts.map((it) => it.src).reverse()];
  const page = globalThis.document?.URL.split('#')[0];
  const url = urls.find((it) => it.startsWith(`${location.origin}/`) && /^http(?!.*percell-browser)/.test(it) && it !== page && textAt(it).includes(text));
  return url ? [[textAt(url), isModule(scripts.find((it) => it.src === url))]] : [];
}

/** Whether an inline script may have a variable of its own under this standard name. */
export function declaresInline(name: string): boolean {
  return elements().some((it) => RegExp(`(const|let|class)\\s+${name}\\b`).test(it.text));
}

/** Whether this package came by a script tag or `importScripts`, to a page without modules. */
export function isClassicPage(): boolean {
  return !!(globalThis as Loose).GPU?.GPU && !elements().some(isModule);
}
