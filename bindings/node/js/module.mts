// What `import` gives.

import percell from './main.js';

export type * from './index.js';
export { alias, GPU, Input, input, Kernel, Texture, utils } from './index.js';
export { CPUKernel, GLKernel, HeadlessGLKernel, WebAssemblyKernel, WebGL2Kernel, WebGLKernel, WebGPUKernel } from './index.js';
export default percell;
