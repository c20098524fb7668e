// The WebAssembly module's classes for WebGL.

import * as glue from 'percell:glue';

import type { Link } from '../device';
import { guard, guardMethods, started } from './instance';

[glue.Frame, glue.GlContext, glue.GlDevice].forEach(guardMethods);

export const wrapContext = guard(started((gl: WebGLRenderingContext, isShared: boolean) => new glue.GlContext(gl, isShared)));

/** `auto` on the CPU, with a report that says why. */
export const withoutGpu = guard(started((reason: Error): Link => ({ addon: glue.autoWithoutGpu(reason.message.split('\n')[0]), epoch: 0 })));
