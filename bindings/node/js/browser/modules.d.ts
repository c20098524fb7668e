// The modules that `scripts/bundle.mjs` supplies.

/** What wasm-bindgen writes for `bindings/wasm`. */
declare module 'percell:glue' {
  type Addon = import('../native').Addon;
  type Class<Instance> = { prototype: Instance };

  export interface Exports {
    memory: WebAssembly.Memory;
    __stack_pointer: WebAssembly.Global;
  }

  export function initSync(given: { module: WebAssembly.Module }): Exports;

  export default function init(given: { module_or_path: BufferSource }): Promise<Exports>;

  export const Device: Addon['Device'];
  export const Kernel: Addon['Kernel'];
  export const Recorder: Addon['Recorder'];
  export const Pipeline: Class<import('../native').Pipeline>;
  export const Resident: Class<import('../native').Resident>;
  export const Job: Class<import('../native').Job & { poll(wake: () => void, turn: number): boolean }>;

  /** What becomes of a picture's alpha on a canvas. */
  export type Alpha = 'straight' | 'premultiplied' | 'opaque';

  /** A WebGL context, until it is lost. If it `isShared`, every call puts its state back. */
  export class GlContext {
    constructor(gl: WebGLRenderingContext, isShared: boolean);
    open(isAuto: boolean): GlDevice;
    isSoftware(): boolean;
    noteLoss(): void;
    /** Draws at the bottom left of the canvas. It gives a frame unless the picture went through the host. */
    show(picture: import('../native').Resident, alpha: Alpha): Frame | undefined;
    /** Calls `work`, which may fill a texture. It consumes `picture`, which is the framebuffer if it `isAttached`. */
    lend(picture: import('../native').Resident | undefined, work: (isAttached: boolean) => void): void;
  }

  export class GlDevice {
    device(): import('../native').Device;
    /** Pictures that `fill` puts in the bound texture, unless they have to come through the host. */
    uploadWith(shape: number[], fill: () => void): import('../native').Resident | undefined;
  }

  /** A picture that was shown before it was known to be sound. Both methods throw its fault. */
  export class Frame {
    /** Whether it is known to be sound by now, without a readback. */
    peek(): boolean;
    wait(): void;
    free(): void;
  }

  export function autoWithoutGpu(reason: string): import('../native').Device;
  export const maxScalarElements: Addon['maxScalarElements'];
  export const mentions: Addon['mentions'];
  export const header: Addon['header'];
  export const parameterNames: Addon['parameterNames'];
  export const returnedName: Addon['returnedName'];
  export const mentionedHelpers: Addon['mentionedHelpers'];

  /** Only the main module has this. */
  export function standIn(): import('../native').Device;

  /** Only the WebGPU module has these. */
  export function requestGpu(): Promise<WebGpu>;
  export class WebGpu {
    device(): import('../native').Device;
    /** The `GPUDevice`. */
    handle(): import('../loose').Loose;
    blankPictures(shape: number[]): import('../native').Resident;
    /** The `GPUBuffer` of a result that is on the GPU. */
    handleOf(resident: import('../native').Resident): object | null;
  }
}

/** The bundle of the WebGPU module, as a file beside the main one. */
declare module 'percell:webgpu' {
  export const open: typeof import('./webgpu/module').open;
}

/** How that is fetched: `webgpu/fetch-script.ts` or `webgpu/fetch-module.ts`. */
declare module 'percell:fetch' {
  export const fetchModule: typeof import('./webgpu/fetch-module').fetchModule;
}

/** The module's bytes, in the code of `embedded.ts`. */
declare module 'percell:module' {
  const embedded: import('./embedded').Embedded;
  export default embedded;
}
