// `texture.texture`: a copy of a result in the kernel's WebGL context, laid out as GPU.js lays it out.
//
// GPU.js's kernel draws to the same texture in every call unless it is `immutable`, so a page hands that to
// three.js once. Here such a copy is likewise brought up to date by every call, once a page has asked for it.

import * as glue from 'percell:glue';

import { isGl } from './browser/contexts';
import { Surface } from './browser/surface';
import type { Kernel } from './kernel';
import type { Loose } from './loose';
import type { Resident } from './native';
import { texels } from './reported';
import { storeOf, type Texture } from './texture';

interface Copy {
  handle: WebGLTexture;
  surface: Surface;
  epoch: number;
}

const RGBA32F = 0x8814;

const copies = new WeakMap<Texture, Copy>();
/** The copy of each output of a kernel that is not `immutable`. */
const lasting = new WeakMap<Kernel, Copy[]>();
/** Which output of a kernel map a texture is, unless it is the first. */
const outputs = new WeakMap<Texture, number>();

export const GL_PROPERTIES: PropertyDescriptorMap = {
  texture: { get: handleOf },
  size: { get: sizeOf },
  context: { get: contextOf },
};

export function noteResult(texture: Texture, at: number): void {
  if (at > 0) outputs.set(texture, at);
  if (lasting.get(texture.kernel)?.[at]) handleOf.call(texture);
}

export function noteDeleted(texture: Texture): void {
  const copy = copies.get(texture);
  copies.delete(texture);
  if (copy && !lasting.get(texture.kernel)?.includes(copy)) copy.surface.gl.deleteTexture(copy.handle);
}

function contextOf(this: Texture): Loose {
  return this.kernel.context;
}

/** Its width and height in texels. Rows and columns keep their shape, and anything else is folded. */
function sizeOf(this: Texture): Int32Array {
  const [width, height, depth] = this.dimensions;
  const count = Math.ceil((width * height * depth) / (this.type === 'MemoryOptimizedNumberTexture' ? 4 : 1));
  if (count === width * height && (height > 1 || this.kernel.graphical)) return Int32Array.of(width, height);
  const columns = Math.max(Math.floor(Math.sqrt(count)), 1);
  return Int32Array.of(columns, Math.ceil(count / columns));
}

function handleOf(this: Texture): WebGLTexture | undefined {
  const { kernel } = this;
  if (!isGl(kernel.context) || kernel.context.isContextLost()) return undefined;
  const [surface, at] = [Surface.of(kernel.context), outputs.get(this) ?? 0];
  const current = (it?: Copy): Copy | undefined => (it?.surface === surface && it.epoch === surface.epoch ? it : undefined);
  let copy = current(copies.get(this));
  if (copy) return copy.handle;
  const kept = kernel.immutable ? [] : (lasting.get(kernel) ?? []);
  const known = current(kept[at]);
  copy = kept[at] = known ?? { handle: surface.gl.createTexture(), surface, epoch: surface.epoch };
  fill(copy, this, !known);
  if (!kernel.immutable) lasting.set(kernel, kept);
  copies.set(this, copy);
  return copy.handle;
}

/** A picture of that context is copied on the GPU. Anything else goes through the host. */
function fill({ handle, surface: { gl, context } }: Copy, texture: Texture, isNew: boolean): void {
  const [[width, height], stored] = [sizeOf.call(texture), storeOf(texture).argument()];
  const lend = (picture: Resident | undefined, work: (isAttached: boolean) => void): void =>
    context.lend(picture, (isAttached) => {
      gl.bindTexture(gl.TEXTURE_2D, handle);
      for (const name of isNew ? [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER] : []) gl.texParameteri(gl.TEXTURE_2D, name, gl.NEAREST);
      for (const name of isNew ? [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T] : []) gl.texParameteri(gl.TEXTURE_2D, name, gl.CLAMP_TO_EDGE);
      work(isAttached);
    });
  const isPicture = texture.constructor.name === 'GLTextureGraphical' || texture.kernel.graphical;
  let isCopied = false;
  if (isPicture && stored instanceof (glue.Resident as Loose)) {
    lend((stored as Resident).share(), (isAttached) => (isCopied = isAttached) && gl.copyTexImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 0, 0, width, height, 0));
  }
  if (isCopied) return;
  const values = isPicture ? (texture.toArray() as Uint8ClampedArray) : texels({ ...texture.kernel, output: texture.output }, texture);
  const isFloat = values instanceof Float32Array;
  const padded = new (isFloat ? Float32Array : Uint8Array)(width * height * 4);
  padded.set(values);
  const format = isFloat && 'texStorage2D' in gl ? RGBA32F : gl.RGBA;
  lend(undefined, () => gl.texImage2D(gl.TEXTURE_2D, 0, format, width, height, 0, gl.RGBA, isFloat ? gl.FLOAT : gl.UNSIGNED_BYTE, padded));
}
