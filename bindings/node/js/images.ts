// A page's images as arguments. Node has none.

import type { Device } from './device';
import type { Argument, Flat } from './native';

export const isImage: (value: unknown) => boolean = () => false;

export const isImageList: (value: unknown) => boolean = () => false;

export const imageArgument: (images: unknown) => Flat = () => {
  throw new TypeError('Node has no images');
};

/** The same argument. If it is an image, `device` may now take it without its bytes being read. */
export const offered: (value: Argument, device: Device) => Argument = (value) => value;
