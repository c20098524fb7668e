export { CPUKernel, GLKernel, HeadlessGLKernel, WebAssemblyKernel, WebGL2Kernel, WebGLKernel, WebGPUKernel } from './backends';
export { alias } from './functions';
export { GPU, GPU as default } from './gpu';
export { Input, input } from './input';
export type { IKernelJSON } from './json';
export { Kernel } from './kernel';
export { Texture } from './texture';
export type * from './types';
export { utils } from './utils';
