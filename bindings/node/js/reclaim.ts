// Frees the textures that nobody deletes. The addon does that itself, once the collector has found them.
//
// The addon tells the collector of their memory, and takes that back only after a collection. Deno counts it as having
// survived, and so waits longer each time. There, some textures carry a ballast, which dies with them and hurries the
// next collection.

import type { Resident } from './native';
import { bytesOf, onDevice, type Store } from './store';

/** A ballast is added each time that this many more bytes are undeleted. */
const BYTES_PER_BALLAST = 2 ** 24;
/** A ballast is this many times as large as those bytes. An untouched buffer of that size takes no real memory. */
const OVERWEIGHT = 4;
/** It does take addresses, so a program that keeps its textures carries only a few, of a bounded size. */
const [MAX_BALLASTS, MAX_BALLAST_BYTES] = [8, 2 ** 29];

let ballasts = new WeakMap<Resident, ArrayBuffer>();
let [added, undeleted] = [0, 0];

function withBallast(resident: Resident): Store {
  const [store, bytes] = [onDevice(resident), bytesOf(resident)];
  if (undeleted >= BYTES_PER_BALLAST) {
    if (++added % MAX_BALLASTS === 0) ballasts = new WeakMap();
    ballasts.set(resident, new ArrayBuffer(Math.min(OVERWEIGHT * undeleted, MAX_BALLAST_BYTES)));
    undeleted = 0;
  }
  undeleted += bytes;
  const release = (): void => {
    undeleted = Math.max(0, undeleted - bytes);
    ballasts.delete(resident);
    store.release();
  };
  return { ...store, release };
}

export const reclaimable: (resident: Resident) => Store = 'Deno' in globalThis ? withBallast : onDevice;
