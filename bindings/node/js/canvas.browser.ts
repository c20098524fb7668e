// Shows a kernel's picture on its canvas.

import * as glue from 'percell:glue';

import { newCanvas } from './browser/canvases';
import { isGl } from './browser/contexts';
import { Frames } from './browser/frames';
import { GlLink, Surface } from './browser/surface';
import { Device } from './device';
import { refusal } from './error';
import type { Kernel } from './kernel';
import type { Loose } from './loose';
import type * as native from './native';
import { painterOf } from './place';
import { isFetched, outlineOf, pixelsOf, read, type Result } from './result';

const frames = new WeakMap<Kernel, Frames>();
/** For each visible surface, how to draw its last picture again. */
const redraws = new WeakMap<Surface, () => void>();

export const defaultCanvas: () => Loose = newCanvas;

function resize(canvas: { width: number; height: number }, width: number, height: number): void {
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
}

/** As in GPU.js, a picture that stays on a GPU for other kernels leaves the canvas alone. */
function draws(kernel: Kernel): boolean {
  return !(kernel.pipeline && kernel.standsForGpu);
}

export function fitCanvas(kernel: Kernel): void {
  if (kernel.graphical && kernel.output?.length === 2 && kernel.canvas && draws(kernel)) resize(kernel.canvas, kernel.output[0], kernel.output[1]);
}

export function reportFrames(kernel: Kernel): void {
  frames.get(kernel)?.report();
}

export function forgetFrames(kernel: Kernel): void {
  frames.get(kernel)?.clear();
}

export function show(kernel: Kernel, picture: Result): void {
  if (!draws(kernel)) return;
  if (!isFetched(picture) && picture.present) return present(kernel, picture);
  const painter = painterOf(kernel, kernel.standsForGpu);
  if (isGl(painter)) showOnGl(kernel, picture, Surface.of(painter));
  else if (typeof painter?.putImageData === 'function') showIn2d(kernel, picture, painter);
  else throw refusal('Output', "the kernel's canvas has a context that it can't draw on");
}

/** WebGPU's pictures draw themselves. */
function present(kernel: Kernel, picture: native.Resident): void {
  const [[height, width], canvas] = [picture.layout().shape, kernel.context?.canvas ?? kernel.canvas];
  resize(canvas, width, height);
  const context = picture.present?.(canvas);
  kernel.context ??= context;
}

/** Draws at the bottom left of a surface's canvas, and keeps the frame until it is known to be sound. */
function draw(kernel: Kernel, picture: Result, surface: Surface, alpha: glue.Alpha): void {
  const isOurs = (picture as unknown) instanceof (glue.Resident as Loose);
  const resident = isOurs ? (picture as native.Resident) : (Device.open('simd').addon as native.Device).apply(['upload'], 0, [isFetched(picture) ? picture : read(picture)]);
  try {
    const frame = surface.context.show(resident, alpha);
    if (frame && !frames.has(kernel)) frames.set(kernel, new Frames());
    if (frame) frames.get(kernel)?.add(frame, 'beginQuery' in surface.gl);
  } finally {
    if (!isOurs) resident.release();
  }
}

function showOnGl(kernel: Kernel, picture: Result, surface: Surface): void {
  // Only a CPU can have computed it, and there is nothing to show it on.
  if (surface.gl.isContextLost()) return;
  const [height, width] = outlineOf(picture).shape;
  resize(surface.gl.canvas, width, height);
  draw(kernel, picture, surface, 'straight');
  redraws.set(surface, () => showOnGl(kernel, picture, surface));
}

function showIn2d(kernel: Kernel, picture: Result, painter: CanvasRenderingContext2D): void {
  const [height, width] = outlineOf(picture).shape;
  resize(painter.canvas, width, height);
  // GPU.js's GPU modes draw opaque pictures, unless the page made the context.
  const isOpaque = !(painter.getContextAttributes?.().alpha ?? !kernel.standsForGpu);
  const link = kernel.engine.device?.link;
  if (link instanceof GlLink && link.surface.origin !== 'page' && !link.surface.gl.isContextLost()) {
    return relay(kernel, picture, link.surface, painter, isOpaque);
  }
  let pixels = pixelsOf(picture);
  if (isOpaque) {
    if (isFetched(picture)) pixels = pixels.slice();
    for (let at = 3; at < pixels.length; at += 4) pixels[at] = 255;
  }
  painter.putImageData(new ImageData(pixels as ImageDataArray, width, height), 0, 0);
}

/** Takes a picture to a 2D canvas by way of a surface's own, which a browser copies on the GPU. */
function relay(kernel: Kernel, picture: Result, surface: Surface, painter: CanvasRenderingContext2D, isOpaque: boolean): void {
  const [[height, width], { canvas }] = [outlineOf(picture).shape, surface.gl];
  resize(canvas, Math.max(canvas.width, width), Math.max(canvas.height, height));
  draw(kernel, picture, surface, isOpaque || surface.origin !== 'hidden' ? 'opaque' : 'premultiplied');
  painter.save();
  painter.resetTransform();
  Object.assign(painter, { globalAlpha: 1, globalCompositeOperation: 'copy', filter: 'none', shadowColor: 'transparent' });
  painter.drawImage(canvas, 0, canvas.height - height, width, height, 0, 0, width, height);
  painter.restore();
  try {
    redraws.get(surface)?.();
  } catch {
    // The kernel that drew it has been destroyed.
    redraws.delete(surface);
  }
}
