// The WebAssembly module outside a browser, where the addon is missing. It has only the CPU backends.

import { addon } from '../addon.browser';
import { refusal } from '../error';
import type { Addon } from '../native';
import { withoutGpu } from './webgl';

/** `why` is what a report or an error says of the GPU backends. */
export function standIn(why: string): Addon {
  const Device = new Proxy(addon.Device, {
    construct(Class, [backend]: [string]) {
      const refused = refusal('Unavailable', why);
      if (/^(gles|wgpu)/.test(backend)) throw refused;
      return backend === 'auto' ? withoutGpu(refused).addon : new Class(backend);
    },
  });
  return { ...addon, Device };
}
