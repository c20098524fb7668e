// A texture as an object of the page's WebGL context. Node has none.

import type { Texture } from './texture';

/** What every texture has besides. */
export const GL_PROPERTIES: PropertyDescriptorMap = {};

/** Hears of a call's result, which is its kernel's output of this index. */
export const noteResult: (texture: Texture, at: number) => void = () => undefined;

export const noteDeleted: (texture: Texture) => void = () => undefined;
