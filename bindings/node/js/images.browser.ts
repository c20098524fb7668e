// A page's images, videos and canvases as arguments.

import { newCanvas } from './browser/canvases';
import { Malformed, refusal } from './error';
import type { Loose } from './loose';
import type { Flat } from './native';

/** For each class, the properties that hold the size of its pixels, whatever size it is shown at. */
const SIZES: Record<string, [string, string]> = {
  HTMLImageElement: ['naturalWidth', 'naturalHeight'],
  HTMLVideoElement: ['videoWidth', 'videoHeight'],
  HTMLCanvasElement: ['width', 'height'],
  OffscreenCanvas: ['width', 'height'],
  ImageBitmap: ['width', 'height'],
  VideoFrame: ['displayWidth', 'displayHeight'],
};

/** A video's `readyState` once it has a frame. */
const HAVE_CURRENT_DATA = 2;

/** Where images are drawn to be read. */
let scratch: CanvasRenderingContext2D | null = null;

/** Unlike `instanceof`, this knows an image from another frame. */
function classOf(value: unknown): string {
  return (value as Loose)?.[Symbol.toStringTag];
}

export function isImage(value: unknown): boolean {
  return Object.hasOwn(SIZES, classOf(value));
}

/** Its width and height, unless it has no pixels yet. */
function sizeOf(image: Loose): [number, number] {
  const name = classOf(image);
  const [width, height] = SIZES[name].map((it) => image[it]);
  if (name === 'HTMLImageElement' && !(image.complete && width > 0)) {
    throw new Malformed(image.complete && image.src ? 'is an image that failed to load' : "is an image that isn't loaded: wait for its `load` event, or `await image.decode()`");
  }
  if (name === 'HTMLVideoElement' && !(image.readyState >= HAVE_CURRENT_DATA && width > 0)) {
    throw new Malformed("is a video that isn't loaded: wait for its `loadeddata` event");
  }
  if (width > 0 && height > 0) return [width, height];
  throw new Malformed(`is an empty \`${name}\`${name.endsWith('Canvas') || name.endsWith('Element') ? '' : ', which may have been closed'}`);
}

/** The error for a picture that a browser wouldn't hand over, or else the exception itself. */
export function unreadable(exception: unknown): unknown {
  if ((exception as Error)?.name !== 'SecurityError') return exception;
  const cure = "set its `crossOrigin` to 'anonymous' before its `src`, and have its server allow that with CORS";
  return refusal('Argument', `a picture is from another origin, or is a canvas that one was drawn on, so this page may not read it: ${cure}`);
}

function pixelsOf(image: CanvasImageSource, width: number, height: number): Uint8ClampedArray {
  const context = (scratch ??= newCanvas().getContext('2d', { willReadFrequently: true })) as CanvasRenderingContext2D;
  if (context.canvas.width !== width || context.canvas.height !== height) Object.assign(context.canvas, { width, height });
  try {
    context.globalCompositeOperation = 'copy';
    context.drawImage(image, 0, 0, width, height);
    return context.getImageData(0, 0, width, height).data;
  } catch (exception) {
    // A canvas stays unreadable once another origin's picture was drawn on it.
    scratch = null;
    throw unreadable(exception);
  }
}

/** Its `values` are read only if they are asked for, since a GPU can take the image itself. */
export function imageArgument(image: unknown): Flat {
  const [width, height] = sizeOf(image);
  let pixels: Uint8ClampedArray | undefined;
  return {
    shape: [height, width, 4],
    isPicture: true,
    image,
    get values() {
      return (pixels ??= pixelsOf(image as CanvasImageSource, width, height));
    },
  };
}
