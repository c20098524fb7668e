/** The global under which the script of the WebGPU module leaves its exports, for the script that fetched it. */
export const HANDOVER = Symbol.for('percell.webgpu');
