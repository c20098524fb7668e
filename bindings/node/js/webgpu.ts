// A browser's WebGPU. In Node the addon's `wgpu` backend serves that mode, like any other.

import type { AsyncDevice } from './native';

export const asyncDevice: (backend: string) => AsyncDevice | undefined = () => undefined;
