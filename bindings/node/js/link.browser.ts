// Opens a backend for all who have no WebGL context of their own. WebGL then runs in a hidden one.

import { addon } from './addon';
import { hasWebGl, VERSIONS } from './browser/contexts';
import { openSurface } from './browser/surface';
import { withoutGpu } from './browser/webgl';
import { connectWebGpu } from './browser/webgpu/link';
import type { Link } from './device';
import type { KernelError } from './types';

export const IS_WEB: boolean = true;

export const GL_BACKEND: string = 'gles';

export function connect(backend: string): Link {
  if (backend === 'wgpu') return connectWebGpu();
  if (!VERSIONS[backend]) return { addon: new addon.Device(backend), epoch: 0 };
  try {
    return openSurface(backend, 'hidden').link(backend === 'auto');
  } catch (error) {
    if (backend !== 'auto') throw error;
    return withoutGpu(error as KernelError);
  }
}

export function probe(backend: string): boolean | undefined {
  return VERSIONS[backend]?.some(hasWebGl);
}
