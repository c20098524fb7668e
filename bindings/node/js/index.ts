export { CPUKernel, GLKernel, HeadlessGLKernel, WebAssemblyKernel, WebGL2Kernel, WebGLKernel, WebGPUKernel } from './backends';
export { alias } from './functions';
export { GPU, GPU as default } from './gpu';
// Most are here only because a program that exports a kernel or a result must be able to name each part of its type.
export type { Argument, Arguments, NumbersArgument, ObjectsArgument, PictureArgument, PlainNumbers, ReducedMark, RowsArgument, TextureArgument } from './inferred/arguments';
export type { KernelOf, TypedKernel } from './inferred/kernel';
export type { Reduced, TypedPipeline } from './inferred/operations';
export type { CastTargets, MappedCell, ObjectTexture, PictureTexture, TypedTexture } from './inferred/results';
export type { FormOf } from './inferred/settings';
export { Input, input } from './input';
export type { IKernelJSON } from './json';
export { Kernel } from './kernel';
export { Texture } from './texture';
export type * from './types';
export { utils } from './utils';
