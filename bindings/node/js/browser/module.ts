// What `import` gives in a browser.

import * as percell from '../index';

export { alias, GPU, Input, input, Kernel, Texture, utils } from '../index';
export { CPUKernel, GLKernel, HeadlessGLKernel, WebAssemblyKernel, WebGL2Kernel, WebGLKernel, WebGPUKernel } from '../index';
export default Object.assign(percell.GPU, percell);
