// Shows a kernel's picture on its canvas.

import type { Kernel } from './kernel';
import type { Loose } from './loose';
import { outlineOf, pixelsOf, type Result } from './result';

/** The canvas of a kernel that was given none. */
export function defaultCanvas(): Loose {
  return { width: 0, height: 0 };
}

/** Sizes the canvas before the first picture. Here only a picture does. */
export const fitCanvas: (kernel: Kernel) => void = () => undefined;

/** Throws, or forgets, the fault of a picture that was shown without being read. Here each is read. */
export const reportFrames: (kernel: Kernel) => void = () => undefined;
export const forgetFrames: (kernel: Kernel) => void = () => undefined;

/** Sizes the canvas, and draws on it if it can be drawn on, as one from the `canvas` package can. */
export function show({ canvas, context }: Kernel, picture: Result): void {
  const [height, width] = outlineOf(picture).shape;
  if (canvas && (canvas.width !== width || canvas.height !== height)) Object.assign(canvas, { width, height });
  const painter = context ?? canvas?.getContext?.('2d');
  if (typeof painter?.putImageData !== 'function') return;
  const image = painter.createImageData(width, height);
  image.data.set(pixelsOf(picture));
  painter.putImageData(image, 0, 0);
}
