// Shows a kernel's picture on its canvas.

import { newCanvas } from './browser/canvases';
import { refusal } from './error';
import type { Kernel } from './kernel';
import type { Loose } from './loose';
import { isFetched, outlineOf, pixelsOf, type Result } from './result';

export const defaultCanvas: () => Loose = newCanvas;

export function show(kernel: Kernel, picture: Result): void {
  const [height, width] = outlineOf(picture).shape;
  const canvas: HTMLCanvasElement = kernel.context?.canvas ?? kernel.canvas;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  if (!isFetched(picture) && picture.present) {
    const context = picture.present(canvas);
    kernel.context ??= context;
    return;
  }
  // GPU.js's GPU modes draw opaque pictures, whatever the kernel's alpha.
  const painter = canvas.getContext('2d', { alpha: !kernel.standsForGpu });
  if (!painter) throw refusal('Output', "the kernel's canvas has a context that it can't draw on");
  kernel.context ??= painter;
  painter.putImageData(new ImageData(pixelsOf(picture) as ImageDataArray, width, height), 0, 0);
}
