// Results that are kept for other kernels.

import { refusal } from './error';
import { GL_PROPERTIES, noteDeleted } from './exported';
import type { GPU } from './gpu';
import type { Kernel } from './kernel';
import type { Loose } from './loose';
import { dataOf } from './outside/walk';
import { reclaimable } from './reclaim';
import { type Fetched, holdsNumbers, isFetched, type Outline, release, type Result, shaped, take } from './result';
import { flatten, flipped, isTyped, nest, type Rows } from './rows';
import { onHost, type Store } from './store';

const STORE = Symbol('store');

interface TextureStore extends Store {
  isFlat: boolean;
  /** Whether a kernel must know more of it than a typed array tells. */
  isDescribed: boolean;
}

/** A texture with more vectors than this makes their typed arrays only when one is first used. */
const EAGER_CELLS = 1024;

/**
 * A kernel's result that stays on its device. Later calls of that kernel don't change it.
 *
 * On a CPU backend one of numbers is also the array that `toArray` would give.
 */
export class Texture<Contents = Loose> {
  declare readonly kernel: Kernel;
  /** Its size, width first. */
  declare readonly output: number[];
  /** Its width, height and depth. */
  declare readonly dimensions: Int32Array;
  declare readonly type: string;
  /** In a browser, a copy of it as a `WebGLTexture` of its kernel's context, if that is WebGL. */
  declare readonly texture?: Loose;
  /** @internal */
  declare readonly [STORE]: TextureStore;

  static [Symbol.hasInstance](value: unknown): boolean {
    return isTexture(value);
  }

  /** A picture gives its bytes, bottom row first. On a browser's WebGPU it is a promise. */
  toArray(): Contents {
    const store = this[STORE];
    return store.whenRead((it) => (it.isPicture ? flipped(it.values, it.shape[1]) : shaped(it, store.isFlat))) as Contents;
  }

  clone(): Texture {
    const shared = this[STORE].share();
    return texture(shared, this.kernel, isFetched(shared));
  }

  /** One property of each of its objects, as a texture of its own. */
  field(name: string): Texture {
    const shared = this[STORE].share();
    const column = isFetched(shared) ? shared.columns?.find(([key]) => key === name)?.[1] : shared.column(String(name));
    release(shared);
    if (!column) throw refusal('Output', `the texture has no property \`${name}\``);
    return texture(column, this.kernel, isFetched(column) || Boolean(this.kernel.gpu?.device?.isHost));
  }

  /** Makes every element 0. */
  clear(): void {
    this[STORE].clear();
  }

  /** Frees its memory on a GPU now, rather than once it is unreachable. */
  delete(): void {
    noteDeleted(this);
    this[STORE].release();
  }
}

/** @internal */
export function isTexture(value: unknown): value is Texture {
  return typeof value === 'object' && value !== null && STORE in value;
}

/** @internal */
export function storeOf(texture: Texture): TextureStore {
  return texture[STORE];
}

/** @internal A texture of a result that is no one kernel's. Its `kernel` has only what textures ask of one. */
export function looseTexture(result: Result, gpu: GPU, flat: boolean, isHost: boolean): Texture {
  const maker: Partial<Kernel> = { gpu, flat, context: gpu.context, immutable: true, standsForGpu: !isHost || gpu.isAuto };
  return texture(result, maker as Kernel, isHost);
}

/** @internal A texture of a result, which it takes over. */
export function texture(result: Result, kernel: Kernel, isHost: boolean): Texture {
  // Making objects of a result would take far longer than its kernel did, so on a CPU too they wait for `toArray`.
  if (!isFetched(result) && (!isHost || !holdsNumbers(result.layout()))) return describe(new Texture(), reclaimable(result), result.layout(), kernel);
  const fetched = take(result);
  const { shape, components, values, isPicture } = fetched;
  if (isPicture || fetched.holdsBooleans) return describe(new Texture(), onHost(fetched), fetched, kernel);
  if (fetched.columns || fetched.strings) return describe(new Texture(), { ...onHost(fetched), argument: () => dataOf(shaped(fetched, false), false) }, fetched, kernel);
  // Another view of the same memory, so that what is fetched has no texture's properties.
  if (kernel.flat) return describe(values.subarray(), onHost(fetched), fetched, kernel);
  const isLazy = components > 1 && values.length / components > EAGER_CELLS;
  const rows = isLazy ? new Array<Rows>(shape[0]) : nest(fetched);
  const current = (): Fetched => (isTyped(rows) || !rows[0] ? fetched : { ...flatten(rows, false, (it) => it), components, view: fetched.view });
  const store = { ...onHost(fetched, current), clear: () => (rows[0] === undefined ? values.fill(0) : zero(rows)) };
  const array = describe(rows, store, fetched, kernel);
  return isLazy ? filledOnUse(array, () => nest(fetched) as Rows[]) : array;
}

const METHODS = {
  ...Object.fromEntries((['toArray', 'clone', 'field', 'clear', 'delete'] as const).map((name) => [name, { value: Texture.prototype[name], writable: true }])),
  ...GL_PROPERTIES,
};

const prototypes = new Map<string, object>();

/** The prototype of a named subclass of `Base`. Programs tell textures from arrays, and from each other, by that name. */
function prototypeOf(Base: new () => object, name: string): object {
  const key = `${Base.name} ${name}`;
  if (!prototypes.has(key)) {
    // With `Base` as the species, `map` and `slice` give ordinary arrays and not textures.
    const Class = Object.defineProperties(class extends Base {}, { name: { value: name }, [Symbol.species]: { value: Base } });
    prototypes.set(key, Object.defineProperties(Class.prototype, METHODS));
  }
  return prototypes.get(key) as object;
}

/** GPU.js's names for its type and its class. */
function namesOf({ shape, components, isPicture }: Outline, kernel: Kernel): [string, string] {
  const axes = shape.length - (components > 1 ? 1 : 0);
  const named = (kind: string): string => `GLTexture${kind}${axes > 1 ? `${axes}D` : ''}`;
  if (components > 1) return [`ArrayTexture(${components})`, isPicture ? 'GLTextureGraphical' : named(`Array${components}Float`)];
  if (kernel.precision === 'unsigned') return ['NumberTexture', named('Unsigned')];
  return kernel.optimizeFloatMemory ? ['MemoryOptimizedNumberTexture', named('MemoryOptimized')] : ['ArrayTexture(1)', named('Float')];
}

/** Adds a texture's properties, which a comparison of arrays doesn't see. */
function describe(target: object, store: Store, outline: Outline, kernel: Kernel): Texture {
  const output = outline.shape.slice(0, outline.components > 1 ? -1 : undefined).reverse();
  const [type, name] = namesOf(outline, kernel);
  if (kernel.standsForGpu) Object.setPrototypeOf(target, prototypeOf(target.constructor as new () => object, name));
  else Object.defineProperties(target, METHODS);
  return Object.defineProperties(target as Texture, {
    [STORE]: { value: { ...store, isFlat: kernel.flat, isDescribed: kernel.flat || outline.view !== undefined } },
    kernel: { value: kernel },
    output: { value: output },
    dimensions: { value: Int32Array.of(output[0], output[1] ?? 1, output[2] ?? 1) },
    type: { value: type },
  });
}

function zero(rows: Rows): void {
  if (isTyped(rows) || typeof rows[0] === 'number') rows.fill(0 as Loose);
  else rows.forEach(zero);
}

/** An array that gets its rows when anything but a texture's own properties is first used. */
function filledOnUse(array: Texture, rows: () => Rows[]): Texture {
  let isFilled = false;
  const trap = (name: keyof typeof Reflect) => (target: Loose, key: Loose, ...rest: unknown[]) => {
    // Resolving a promise reads `then`, which must not make the rows.
    if (!isFilled && key !== 'then' && !Object.hasOwn(target, key) && !Object.hasOwn(METHODS, key)) {
      isFilled = true;
      rows().forEach((row, at) => (target[at] = row));
    }
    return (Reflect[name] as Loose)(target, key, ...rest);
  };
  const names = ['get', 'set', 'has', 'ownKeys', 'getOwnPropertyDescriptor', 'defineProperty', 'deleteProperty'] as const;
  return new Proxy(array, Object.fromEntries(names.map((name) => [name, trap(name)])));
}
