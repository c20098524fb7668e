// Makes WebGL contexts, and keeps count of them. A browser allows 8 to 16, and then takes the oldest away.

import type { Loose } from '../loose';
import { newCanvas } from './canvases';

export type Gl = WebGLRenderingContext;
export type Version = 'webgl' | 'webgl2';

/** What each backend that runs on WebGL tries, in order. */
export const VERSIONS: Partial<Record<string, Version[]>> = { gles2: ['webgl'], gles3: ['webgl2'], gles: ['webgl2', 'webgl'], auto: ['webgl2', 'webgl'] };

/** How many canvases get a context from percell. Any further one is drawn on through a hidden context. */
const MAX_VISIBLE = 3;

/** A canvas is opaque, as GPU.js's is, and keeps its picture for `toDataURL`. */
const VISIBLE: WebGLContextAttributes = { alpha: false, depth: false, antialias: false, preserveDrawingBuffer: true };
const HIDDEN: WebGLContextAttributes = { depth: false, antialias: false };

let visible: WeakRef<Gl>[] = [];
const supported = new Map<Version, boolean>();

export function isGl(context: Loose): context is Gl {
  return typeof context?.isContextLost === 'function' && 'drawArrays' in context;
}

export function hasRoom(): boolean {
  visible = visible.filter((it) => it.deref());
  return visible.length < MAX_VISIBLE;
}

/** The canvas's context of this version, which is made if it has none. With `needsGpu`, a slow one is refused. */
export function contextOf(canvas: HTMLCanvasElement, version: Version, { isHidden = false, needsGpu = false } = {}): Gl | null {
  const gl = canvas.getContext(version, { ...(isHidden ? HIDDEN : VISIBLE), failIfMajorPerformanceCaveat: needsGpu }) as Gl | null;
  if (gl && !isHidden && !visible.some((it) => it.deref() === gl) && hasOurAttributes(gl)) visible.push(new WeakRef(gl));
  return gl;
}

/** Nothing else tells whether `getContext` made a context or found one. */
export function hasOurAttributes(gl: Gl): boolean {
  const attributes: Loose = gl.getContextAttributes();
  return Object.entries(VISIBLE).every(([name, value]) => attributes?.[name] === value);
}

/** Gives a context back to the browser at once. */
export function discard(gl: Gl): void {
  visible = visible.filter((it) => it.deref() !== gl);
  gl.getExtension('WEBGL_lose_context')?.loseContext();
}

export function hasWebGl(version: Version): boolean {
  if (!supported.has(version)) {
    const gl = contextOf(newCanvas(), version, { isHidden: true });
    if (gl) discard(gl);
    supported.set(version, gl !== null);
  }
  return supported.get(version) as boolean;
}
