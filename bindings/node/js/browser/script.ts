// What a script tag gives: the global `GPU`, with the exports on it.

import GPU from './module';

declare const define: (((dependencies: string[], make: () => unknown) => void) & { amd?: unknown }) | undefined;

// A browser with WebGPU already has a `GPU`, which pages have no use for.
Object.defineProperty(globalThis, 'GPU', { value: GPU, writable: true, configurable: true });

// RequireJS and Observable load GPU.js's file as an AMD module.
if (typeof define === 'function' && define.amd) define([], () => GPU);
