// What `import` gives.

import percell from './main.js';

export const { alias, GPU, Input, input, Kernel, Texture, utils } = percell;
export const { CPUKernel, GLKernel, HeadlessGLKernel, WebAssemblyKernel, WebGL2Kernel, WebGLKernel, WebGPUKernel } = percell;
export default percell;
