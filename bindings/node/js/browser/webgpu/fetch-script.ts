// Fetches the WebGPU module from beside the script-tag file. Unlike `import()`, a script needs no CORS.

import { refusal } from '../../error';
import type { Loose } from '../../loose';
import type { Module } from './fetch-module';
import { HANDOVER } from './handover';

const FILE = 'percell-webgpu.min.js';

/** Both are known only while the script first runs. A worker has no element, but its stack names the file. */
const element = globalThis.document?.currentScript as HTMLScriptElement | null | undefined;
const ownAddress = element?.src || /\bhttps?:\/\/\S+?(?=:\d+:\d+\)?$)/m.exec(new Error().stack ?? '')?.[0];

function address(): string {
  const own = new URL(ownAddress ?? location.href);
  // A CDN also serves the file at the package's bare name.
  return new URL(/\/percell(@[^/]*)?$/.test(own.pathname) ? `${own.pathname}/dist/${FILE}` : FILE, own).href;
}

async function run(src: string): Promise<unknown> {
  if (typeof document === 'undefined') return (globalThis as Loose).importScripts(src);
  const script = Object.assign(document.createElement('script'), { src, nonce: element?.nonce ?? '', crossOrigin: element?.crossOrigin ?? null });
  const ran = new Promise((onload, onerror) => document.documentElement.append(Object.assign(script, { onload, onerror })));
  return ran.finally(() => script.remove());
}

export async function fetchModule(): Promise<Module> {
  let [src, cause]: [string, unknown] = [FILE, undefined];
  try {
    await run((src = address()));
  } catch (error) {
    cause = error;
  }
  const module: Module | undefined = (globalThis as Loose)[HANDOVER];
  delete (globalThis as Loose)[HANDOVER];
  if (module) return module;
  throw Object.assign(refusal('Unavailable', `mode \`webgpu\` needs ${src}, which didn't load: put that file of percell's dist/ beside percell-browser.min.js`), { cause });
}
