// Loads the addon, or else the WebAssembly module. A file whose name ends in `.browser.ts` takes the place of its
// namesake in a browser.

import { createRequire } from 'node:module';

import { refusal } from './error';
import type { Addon } from './native';

const PLATFORM = `${process.platform}-${process.arch}`;

/** A clone's development build, a clone's release build, and the optional package that npm installs. */
const ADDONS = ['../build/percell.node', `./percell.${PLATFORM}.node`, `@percell/${PLATFORM}`];

/** The addon, or why there is none. */
function loadAddon(): Addon | string {
  let reason = `it isn't installed for ${PLATFORM}`;
  // A bundle that is an ES module has no `__filename`.
  const thisFile = typeof __filename === 'string' ? __filename : process.argv[1];
  for (const name of ADDONS) {
    try {
      return createRequire(thisFile)(name) as Addon;
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== 'MODULE_NOT_FOUND') reason = `it doesn't load: ${message.split('\n')[0]}`;
    }
  }
  return reason;
}

function loadWebAssembly(reason: string): Addon {
  const why = `a GPU needs percell's addon, and ${reason}`;
  try {
    // A bundler follows this call, so a bundled server works without the addon too.
    return (require('./percell-wasm.cjs') as { standIn(why: string): Addon }).standIn(why);
  } catch (cause) {
    const message = `this copy of percell has no WebAssembly build, and as for its addon, ${reason}; build them with \`npm run build\``;
    throw Object.assign(refusal('Unavailable', message), { cause });
  }
}

const loaded = loadAddon();

export const addon = typeof loaded === 'string' ? loadWebAssembly(loaded) : loaded;
