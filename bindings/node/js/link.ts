// Opens a backend.

import { addon } from './addon';
import type { Link } from './device';

/** Whether the OpenGL ES backends are WebGL. */
export const IS_WEB: boolean = false;

/** The backend of GPU.js's modes for OpenGL. Windows and macOS have no OpenGL ES of their own. */
export const GL_BACKEND: string = ['win32', 'darwin'].includes(process.platform) ? 'wgpu' : 'gles';

export function connect(backend: string): Link {
  return { addon: new addon.Device(backend), epoch: 0 };
}

/** Whether a backend is there, if that can be told without opening it. */
export const probe: (backend: string) => boolean | undefined = () => undefined;
