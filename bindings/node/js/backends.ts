// The classes that GPU.js has for its backends, which programs probe.

import { Device } from './device';
import { Kernel } from './kernel';

export interface IKernelFeatures {
  kernelMap: boolean;
  isFloatRead: boolean;
  isTextureFloat: boolean;
  isDrawBuffers: boolean;
  isIntegerDivisionAccurate: boolean;
  isSpeedTacticSupported: boolean;
  channelCount: number;
  maxTextureSize: number;
}

/** percell makes up for what a device lacks, so all of them have everything. */
const FEATURES: IKernelFeatures = Object.freeze({
  kernelMap: true,
  isFloatRead: true,
  isTextureFloat: true,
  isDrawBuffers: true,
  isIntegerDivisionAccurate: true,
  isSpeedTacticSupported: true,
  channelCount: 4,
  // The side of the largest square that an output can be; a long array takes several textures.
  maxTextureSize: 2 ** 15,
});

export class BackendKernel extends Kernel {
  static readonly mode: string = 'cpu';
  static readonly backend: string = 'simd';
  static readonly features: IKernelFeatures = FEATURES;

  static get isSupported(): boolean {
    return Device.find(this.backend) instanceof Device;
  }

  static getFeatures(): IKernelFeatures {
    return this.features;
  }
}

export class CPUKernel extends BackendKernel {}

export class WebAssemblyKernel extends BackendKernel {
  static override readonly mode: string = 'webasm';
}

export class GLKernel extends BackendKernel {
  static override readonly mode: string = 'gpu';
  static override readonly backend: string = 'gles';
}

export class WebGLKernel extends GLKernel {}
export class WebGL2Kernel extends WebGLKernel {}
export class HeadlessGLKernel extends WebGLKernel {}

export class WebGPUKernel extends BackendKernel {
  static override readonly mode: string = 'webgpu';
  static override readonly backend: string = 'wgpu';
}

const CLASSES: Record<string, typeof BackendKernel> = {
  cpu: CPUKernel,
  webasm: WebAssemblyKernel,
  headlessgl: HeadlessGLKernel,
  webgl: WebGLKernel,
  webgl2: WebGL2Kernel,
  webgpu: WebGPUKernel,
};
const AUTOMATIC = ['gpu', 'async'];
const OURS = ['simd', 'simd-portable', 'gles2', 'gles3', 'gles31', 'wgpu'];

/** The backend that a mode stands for. */
export function backendOf(mode: string): string | undefined {
  if (Object.hasOwn(CLASSES, mode)) return CLASSES[mode].backend;
  return AUTOMATIC.includes(mode) ? 'auto' : OURS.find((it) => it === mode);
}

export function classOf(mode: string, device: Device | null): typeof BackendKernel {
  if (Object.hasOwn(CLASSES, mode)) return CLASSES[mode];
  return !device || device.isHost ? CPUKernel : device.report.backend === 'wgpu' ? WebGPUKernel : HeadlessGLKernel;
}
