// Loads the addon. A file whose name ends in `.browser.ts` takes the place of its namesake in a browser.

import { createRequire } from 'node:module';

import type { Addon } from './native';

function load(): Addon {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return createRequire(__filename)(`./percell.${platform}.node`) as Addon;
  } catch (cause) {
    throw new Error(`this copy of percell has no addon that loads on ${platform}; build one with \`npm run build\``, { cause });
  }
}

export const addon = load();
