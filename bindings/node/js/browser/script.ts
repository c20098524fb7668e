// What a script tag gives: the global `GPU`, with the exports on it.

import GPU from './module';

// A browser with WebGPU already has a `GPU`, which pages have no use for.
Object.defineProperty(globalThis, 'GPU', { value: GPU, writable: true, configurable: true });
