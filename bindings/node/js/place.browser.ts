// Where a `GPU` and its kernels run: in the context that the page gives, in one of their own, or in a hidden one.

import { newCanvas } from './browser/canvases';
import { contextOf, hasOurAttributes, hasRoom, hasWebGl, isGl, VERSIONS } from './browser/contexts';
import { openSurface, Surface } from './browser/surface';
import { withoutGpu } from './browser/webgl';
import { Device } from './device';
import { refusal } from './error';
import type { Kernel } from './kernel';
import type { Loose } from './loose';
import type { KernelError } from './types';

export interface Target {
  canvas: Loose;
  context: Loose;
}

export interface Place extends Target {
  device: Device;
  leave?(): boolean;
}

/** A surface's devices: `auto`, and the one that never falls back. */
const devices = new WeakMap<Surface, { auto?: Device; gles?: Device }>();
/** What each kernel's settings were when they last agreed. */
const targets = new WeakMap<Kernel, Target>();

function unsupported(backend: string, { kind, message }: KernelError): KernelError {
  return refusal(kind, `the \`${backend}\` backend is not supported here: ${message}`);
}

/** A context is used whatever version the backend asks for. */
function deviceOn(surface: Surface, backend: string): Device {
  const [opened, name] = [devices.get(surface) ?? {}, backend === 'auto' ? 'auto' : 'gles'] as const;
  devices.set(surface, opened);
  try {
    return (opened[name] ??= new Device(name, surface.link(name === 'auto')));
  } catch (error) {
    if (name !== 'auto') throw unsupported(backend, error as KernelError);
    return (opened.auto = new Device(name, withoutGpu(error as KernelError)));
  }
}

/** The context that the page's canvas has, or is given. It gets none if it is to be drawn on in 2D. */
function claim(canvas: HTMLCanvasElement, backend: string): Surface | undefined {
  // Once a canvas has a context, it can have no other kind, so `auto` must be sure of its GPU first.
  if (backend === 'auto' && Device.open(backend).isHost) return undefined;
  if (typeof canvas.getContext !== 'function' || (!hasRoom() && canvas.getContext('2d', { alpha: false }))) return undefined;
  const wanted = VERSIONS[backend === 'auto' ? Device.open(backend).report.backend : backend] ?? [];
  let gl = wanted.reduce<WebGLRenderingContext | null>((found, it) => found ?? contextOf(canvas, it), null);
  if (!gl && wanted.some(hasWebGl)) gl = contextOf(canvas, wanted[0] === 'webgl' ? 'webgl2' : 'webgl');
  return gl ? Surface.of(gl, hasOurAttributes(gl) ? 'claimed' : 'page') : undefined;
}

function surfaceFor(backend: string, { canvas, context }: Target): Surface | undefined {
  if (context) return isGl(context) ? Surface.of(context) : undefined;
  if (canvas) return claim(canvas, backend);
  try {
    return hasRoom() ? openSurface(backend, 'own') : undefined;
  } catch (error) {
    if (backend === 'auto') return undefined;
    throw unsupported(backend, error as KernelError);
  }
}

export function place(backend: string, target: Target): Place {
  const surface = VERSIONS[backend] && surfaceFor(backend, target);
  if (!surface) return { ...target, device: Device.open(backend) };
  const device = deviceOn(surface, backend);
  const leave = (): boolean => {
    surface.users.delete(leave);
    // The page may want its own canvas again, which could never have another context.
    const closes = surface.users.size === 0 && surface.origin === 'own';
    if (closes) surface.close();
    return closes;
  };
  surface.users.add(leave);
  return { device, canvas: surface.gl.canvas, context: surface.gl, leave };
}

/** Makes a kernel's canvas and context agree: whichever was set last decides. */
function reconcile(kernel: Kernel): void {
  const before: Target = targets.get(kernel) ?? kernel.gpu ?? { canvas: null, context: null };
  if (kernel.context && Surface.isClosed(kernel.context)) [kernel.canvas, kernel.context] = [newCanvas(), null];
  else if (kernel.context && kernel.context !== before.context) kernel.canvas = kernel.context.canvas ?? kernel.canvas;
  else if (kernel.canvas !== before.canvas && kernel.canvas !== kernel.context?.canvas) kernel.context = null;
  else if (targets.has(kernel)) return;
  targets.set(kernel, { canvas: kernel.canvas, context: kernel.context });
}

/** The context that a kernel draws with. A canvas that has none yet gets a 2D one, which is opaque if `isOpaque`. */
export function painterOf(kernel: Kernel, isOpaque: boolean): Loose {
  reconcile(kernel);
  const { canvas } = kernel;
  return (kernel.context ??= canvas?.getContext?.('2d', { alpha: !isOpaque }) ?? canvas?.getContext?.('webgl2') ?? canvas?.getContext?.('webgl') ?? null);
}

export function deviceOf(kernel: Kernel, home: Device): Device {
  if (!VERSIONS[home.backend]) return home;
  reconcile(kernel);
  const context = kernel.graphical ? painterOf(kernel, true) : kernel.context;
  return context !== kernel.gpu?.context && isGl(context) ? deviceOn(Surface.of(context), home.backend) : home;
}
