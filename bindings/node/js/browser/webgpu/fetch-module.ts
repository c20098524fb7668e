// Fetches the WebGPU module for an app that imports percell. A bundler makes a chunk of it.

import { refusal } from '../../error';

export type Module = typeof import('./module');

export function fetchModule(): Promise<Module> {
  return import('percell:webgpu').catch((cause: unknown) => {
    throw Object.assign(refusal('Unavailable', "mode `webgpu` needs percell's file percell-webgpu.mjs, or the chunk that a bundler made of it, which didn't load"), { cause });
  });
}
