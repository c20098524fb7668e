// A page's images, videos and canvases as arguments.

import { newCanvas } from './browser/canvases';
import { GlLink } from './browser/surface';
import type { Device } from './device';
import { Malformed, refusal } from './error';
import type { Loose } from './loose';
import type { Argument, Flat, Resident } from './native';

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

/** Where images are drawn: to be read, or to be copied to a texture. */
let scratch: { host?: CanvasRenderingContext2D; gpu?: CanvasRenderingContext2D } = {};

/** Unlike `instanceof`, this knows an image from another frame. */
function classOf(value: unknown): string {
  return (value as Loose)?.[Symbol.toStringTag];
}

export function isImage(value: unknown): boolean {
  return Object.hasOwn(SIZES, classOf(value));
}

/** Whether it is an array that starts with an image or an `ImageData`, and holds nothing else. */
export function isImageList(value: unknown): boolean {
  const isMember = (it: unknown): boolean => isImage(it) || classOf(it) === 'ImageData';
  return Array.isArray(value) && isMember(value[0]) && Array.from(value).every(isMember);
}

/** Its width and height, unless it has no pixels yet. */
function sizeOf(image: Loose): [number, number] {
  const name = classOf(image);
  const [width, height] = (SIZES[name] ?? ['width', 'height']).map((it) => image[it]);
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

function drawn(image: CanvasImageSource, width: number, height: number, use: keyof typeof scratch): CanvasRenderingContext2D {
  const context = (scratch[use] ??= newCanvas().getContext('2d', { willReadFrequently: use === 'host' }) as CanvasRenderingContext2D);
  if (context.canvas.width !== width || context.canvas.height !== height) Object.assign(context.canvas, { width, height });
  context.clearRect(0, 0, width, height);
  context.globalCompositeOperation = 'copy';
  context.drawImage(image, 0, 0, width, height);
  return context;
}

/** Calls `read`, which fails if the page may not read some image. */
function reading<Answer>(read: () => Answer): Answer {
  try {
    return read();
  } catch (exception) {
    // A canvas stays unreadable once another origin's picture was drawn on it.
    scratch = {};
    throw unreadable(exception);
  }
}

/**
 * Whether WebGL takes it at its natural size, with straight alpha. It takes a bitmap premultiplied or not, as that was
 * made; an image with a `srcset` at the size of the chosen file; a vector image at the size that it is shown at; a video
 * at its coded size, though its pixels may not be square; and nothing at all from an `OffscreenCanvas` with no context.
 */
function uploadsAsItIs(image: Loose): boolean {
  switch (classOf(image)) {
    case 'HTMLCanvasElement':
    case 'ImageData':
      return true;
    case 'VideoFrame':
      return image.visibleRect.width === image.displayWidth && image.visibleRect.height === image.displayHeight && !image.rotation;
    case 'HTMLImageElement':
      return !image.srcset && image.parentNode?.nodeName !== 'PICTURE' && image.width === image.naturalWidth && image.height === image.naturalHeight;
    default:
      return false;
  }
}

/** For each image that WebGL has taken, the address that it had then. */
const accepted = new WeakMap<object, string>();

/**
 * Whether WebGL refuses an image, as it does a vector image with no size of its own. A refusal can ruin the texture, so a
 * spare one is tried. That is slow, so it is done once.
 */
function isRefused(image: Loose, gl: WebGLRenderingContext): boolean {
  if (classOf(image) !== 'HTMLImageElement' || accepted.get(image) === image.currentSrc) return false;
  const [bound, spare] = [gl.getParameter(gl.TEXTURE_BINDING_2D), gl.createTexture()];
  try {
    gl.bindTexture(gl.TEXTURE_2D, spare);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
  } finally {
    gl.bindTexture(gl.TEXTURE_2D, bound);
    gl.deleteTexture(spare);
  }
  if (gl.getError() !== gl.NO_ERROR) return true;
  accepted.set(image, image.currentSrc);
  return false;
}

/** One image, or an array of them. Their bytes are read only if they are asked for, since a GPU can take the images themselves. */
export class Images implements Flat {
  readonly shape: number[];
  readonly isPicture: boolean;
  readonly view?: 'pictures';
  readonly sources: Loose[];
  /** The device that it was last offered to. */
  device?: Device;
  readonly #size: [number, number];
  #values?: Uint8ClampedArray;

  constructor(given: unknown) {
    this.isPicture = !Array.isArray(given);
    this.sources = Array.isArray(given) ? [...given] : [given];
    const sizes = this.sources.map(sizeOf);
    const [width, height] = (this.#size = sizes[0]);
    const odd = sizes.findIndex((it) => it[0] !== width || it[1] !== height);
    if (odd >= 0) throw new Malformed(`has images of different sizes: the first is ${width} x ${height}, and image ${odd} is ${sizes[odd].join(' x ')}`);
    this.shape = this.isPicture ? [height, width, 4] : [sizes.length, height, width, 4];
    if (!this.isPicture) this.view = 'pictures';
  }

  get values(): Uint8ClampedArray {
    return (this.#values ??= reading(() => {
      const [width, height] = this.#size;
      const bytesOf = (image: Loose): Uint8ClampedArray => (isImage(image) ? drawn(image, width, height, 'host').getImageData(0, 0, width, height) : image).data;
      if (this.isPicture) return bytesOf(this.sources[0]);
      const all = new Uint8ClampedArray(this.sources.length * height * width * 4);
      this.sources.forEach((it, at) => all.set(bytesOf(it), at * height * width * 4));
      return all;
    }));
  }

  /** A new texture of them, if its device is WebGL and one texture can hold them. The module asks for this first. */
  get uploaded(): Resident | undefined {
    const link = this.device?.link;
    if (!(link instanceof GlLink)) return undefined;
    const [[, height], { gl }] = [this.#size, link.surface];
    const fill = (image: Loose, at: number): void => {
      const source = isRefused(image, gl) ? drawn(image, ...this.#size, 'gpu').canvas : image;
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, at * height, gl.RGBA, gl.UNSIGNED_BYTE, source);
    };
    return link.device.uploadWith(this.shape, () => this.forEachImage(fill));
  }

  forEachImage(copy: (image: unknown, at: number) => void): void {
    reading(() => this.sources.forEach((it, at) => copy(uploadsAsItIs(it) ? it : drawn(it, ...this.#size, 'gpu').canvas, at)));
  }
}

export function imageArgument(images: unknown): Flat {
  return new Images(images);
}

export function offered(value: Argument, device: Device): Argument {
  if (value instanceof Images) value.device = device;
  return value;
}
