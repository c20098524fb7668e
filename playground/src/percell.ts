// The globals that the pages' script tags define.

import type * as percell from '../../bindings/node/dist/index';

export type { Kernel, KernelError, KernelVariable, Texture } from '../../bindings/node/dist/index';
export type GPU = percell.GPU;

export const { GPU } = globalThis as unknown as { GPU: typeof percell.GPU };

export function open(mode: string): GPU {
  return new GPU({ mode: mode as percell.GPUMode });
}
