// A page's images as arguments. Node has none.

import type { Flat } from './native';

export const isImage: (value: unknown) => boolean = () => false;

export const imageArgument: (image: unknown) => Flat = () => {
  throw new TypeError('Node has no images');
};
