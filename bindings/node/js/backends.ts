// The classes that GPU.js has for its backends, which programs probe.

import type { Device } from './device';
import { Kernel } from './kernel';
import { GL_BACKEND, IS_WEB } from './link';

export class CPUKernel extends Kernel {}

export class WebAssemblyKernel extends Kernel {
  static override readonly mode: string = 'webasm';
}

export class GLKernel extends Kernel {
  static override readonly mode: string = 'gpu';
  /** @internal */
  static override readonly backend: string = GL_BACKEND;
}

export class WebGLKernel extends GLKernel {
  /** @internal */
  static override readonly backend: string = IS_WEB ? 'gles2' : GL_BACKEND;
}

export class WebGL2Kernel extends WebGLKernel {
  /** @internal */
  static override readonly backend: string = IS_WEB ? 'gles3' : GL_BACKEND;
}

export class HeadlessGLKernel extends WebGLKernel {
  /** @internal */
  static override readonly backend: string = GL_BACKEND;

  /** Programs take it for a sign of Node. Its mode works in a browser all the same. */
  static override get isSupported(): boolean {
    return !IS_WEB && super.isSupported;
  }
}

export class WebGPUKernel extends Kernel {
  static override readonly mode: string = 'webgpu';
  /** @internal */
  static override readonly backend: string = 'wgpu';
}

const CLASSES: Record<string, typeof CPUKernel> = {
  cpu: CPUKernel,
  webasm: WebAssemblyKernel,
  headlessgl: HeadlessGLKernel,
  webgl: WebGLKernel,
  webgl2: WebGL2Kernel,
  webgpu: WebGPUKernel,
};
const AUTOMATIC = ['auto', 'gpu', 'async'];
const OURS = ['simd', 'simd-portable', 'gles', 'gles2', 'gles3', 'gles31', 'wgpu'];

/** @internal */
export const MODES = [...AUTOMATIC, ...Object.keys(CLASSES), ...OURS, 'dev'];

/** @internal The backend that a mode stands for. */
export function backendOf(mode: string): string | undefined {
  if (Object.hasOwn(CLASSES, mode)) return CLASSES[mode].backend;
  return AUTOMATIC.includes(mode) ? 'auto' : OURS.find((it) => it === mode);
}

/** @internal */
export function classOf(mode: string, device: Device | null): typeof CPUKernel {
  const glClass = device?.report.backend.startsWith('gles') && (device.report.backend === 'gles2' ? WebGLKernel : WebGL2Kernel);
  if (IS_WEB && glClass) return glClass;
  if (Object.hasOwn(CLASSES, mode)) return CLASSES[mode];
  return !device || device.isHost ? CPUKernel : device.report.backend === 'wgpu' ? WebGPUKernel : HeadlessGLKernel;
}
