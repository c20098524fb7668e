// Frees the textures that nobody deletes, as a feedback loop written for GPU.js leaves them.
//
// The collector frees an unreachable one, but it knows nothing of a GPU's memory, and runs finalizers only between
// tasks. So once many are undeleted, each gets a ballast that hurries the collector. And if one task makes very
// many, those unused for longest move to the host, where the collector can free them at any time.

import { nextTask } from './browser/tasks';
import type { Resident } from './native';
import { holdsNumbers, read } from './result';
import { bytesOf, onDevice, onHost, type Store } from './store';

/** The least that a texture counts for, as even a tiny one holds a driver's objects. */
const MIN_BYTES = 2 ** 20;
/** Beyond this many undeleted bytes, a texture gets a ballast. */
const UNHURRIED_BYTES = 2 ** 26;
/** One task keeps this many bytes of new textures on the GPU, and never fewer than `MIN_KEPT` textures. */
const BYTES_PER_TASK = 2 ** 28;
const MIN_KEPT = 8;

/** The undeleted textures of this task, least recently used first. */
const young = new Set<Reclaimable>();
const totals = { young: 0, undeleted: 0 };
let isAging = false;

const collected = new FinalizationRegistry<number>((bytes) => (totals.undeleted -= bytes));
/** An untouched buffer takes no real memory. It must hang on the object whose finalizer frees the texture. */
const ballasts = new WeakMap<Resident, ArrayBuffer>();

class Reclaimable {
  store: Store;
  readonly #bytes: number;

  constructor(private readonly resident: Resident) {
    this.store = onDevice(resident);
    this.#bytes = Math.max(bytesOf(resident), MIN_BYTES);
    collected.register(resident, this.#bytes, this);
    young.add(this);
    totals.young += this.#bytes;
    totals.undeleted += this.#bytes;
  }

  /** Its store, for a use that makes it the last to be moved. */
  use(): Store {
    if (young.delete(this)) young.add(this);
    return this.store;
  }

  /** Leaves it to the collector. */
  age(): void {
    this.#leaveYoung();
    if (totals.undeleted > UNHURRIED_BYTES) ballasts.set(this.resident, new ArrayBuffer(Math.min(this.#bytes, UNHURRIED_BYTES)));
  }

  moveToHost(): void {
    if (!holdsNumbers(this.resident.layout())) return this.age();
    try {
      const fetched = read(this.resident);
      this.release();
      this.store = onHost(fetched);
    } catch {
      // WebGPU can't be read at once, and a texture whose run failed must go on saying so.
      this.age();
    }
  }

  release(): void {
    this.#leaveYoung();
    if (collected.unregister(this)) totals.undeleted -= this.#bytes;
    ballasts.delete(this.resident);
    this.store.release();
  }

  #leaveYoung(): void {
    if (young.delete(this)) totals.young -= this.#bytes;
  }
}

function ageAll(): void {
  isAging = false;
  young.forEach((it) => it.age());
}

export function reclaimable(resident: Resident): Store {
  const texture = new Reclaimable(resident);
  if (!isAging) nextTask(ageAll);
  isAging = true;
  for (const oldest of young) {
    if (totals.young <= BYTES_PER_TASK || young.size <= MIN_KEPT) break;
    oldest.moveToHost();
  }
  return {
    argument: () => texture.use().argument(),
    fetch: () => texture.use().fetch(),
    whenRead: (use) => texture.use().whenRead(use),
    share: () => texture.use().share(),
    clear: () => texture.use().clear(),
    release: () => texture.release(),
  };
}
