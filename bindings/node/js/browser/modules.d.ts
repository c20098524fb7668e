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

  export const Device: Addon['Device'];
  export const Kernel: Addon['Kernel'];
  export const Recorder: Addon['Recorder'];
  export const Pipeline: Class<import('../native').Pipeline>;
  export const Resident: Class<import('../native').Resident>;
  export const Job: Class<import('../native').Job & { poll(wake: () => void): boolean }>;
  export const maxScalarElements: Addon['maxScalarElements'];
  export const header: Addon['header'];
  export const parameterNames: Addon['parameterNames'];
  export const returnedName: Addon['returnedName'];
  export const mentionedHelpers: Addon['mentionedHelpers'];
}

/** The module's bytes, in the code of `embedded.ts`. */
declare module 'percell:module' {
  const embedded: import('./embedded').Embedded;
  export default embedded;
}
