// Shows a kernel's picture on its canvas.

import type { Kernel } from './kernel';

/** Sizes the canvas, and draws on it if it can be drawn on, as one from the `canvas` package can. */
export function show({ canvas, context }: Kernel, width: number, height: number, pixels: () => Uint8ClampedArray): void {
  if (canvas && (canvas.width !== width || canvas.height !== height)) Object.assign(canvas, { width, height });
  const painter = context ?? canvas?.getContext?.('2d');
  if (typeof painter?.putImageData !== 'function') return;
  const image = painter.createImageData(width, height);
  image.data.set(pixels());
  painter.putImageData(image, 0, 0);
}
