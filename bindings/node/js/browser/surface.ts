// A WebGL context, and what the module keeps for it. All of that is made anew when a lost context is restored.

import type { GlContext, GlDevice } from 'percell:glue';

import type { Link } from '../device';
import { refusal } from '../error';
import type * as native from '../native';
import { newCanvas } from './canvases';
import { contextOf, discard, type Gl, VERSIONS } from './contexts';
import { wrapContext } from './webgl';

/** Who made a context: the page; or percell, on the page's canvas, on one of its own, or on one that nobody sees. */
export type Origin = 'page' | 'claimed' | 'own' | 'hidden';

/** The module holds each context, so a strong reference from a context to its surface would keep both for ever. */
const surfaces = new WeakMap<Gl, WeakRef<Surface>>();
const closed = new WeakSet<Gl>();

/** Why `auto` takes no GPU, once a context of ours has shown that. */
let refusalOfAuto: Error | undefined;

export class Surface {
  /** A token of each `GPU` that is on it. */
  readonly users = new Set<unknown>();
  #context?: GlContext;
  #epoch = 0;
  #isLost = false;
  readonly #links = new Map<boolean, GlLink>();

  private constructor(
    readonly gl: Gl,
    readonly origin: Origin,
  ) {}

  /** `origin` counts only for a context that has no surface yet. */
  static of(gl: Gl, origin: Origin = 'page'): Surface {
    let surface = surfaces.get(gl)?.deref();
    if (!surface) {
      surfaces.set(gl, new WeakRef((surface = new Surface(gl, origin))));
      gl.canvas.addEventListener('webglcontextlost', Surface.#listener(gl));
    }
    return surface;
  }

  static #listener(gl: Gl): (event: Event) => void {
    return (event) => {
      const surface = surfaces.get(gl)?.deref();
      if (!surface) return;
      surface.#follow();
      // Only then does a browser restore it. For a page's own context that is the page's choice.
      if (surface.origin !== 'page' && !closed.has(gl)) event.preventDefault();
    };
  }

  static isClosed(gl: Gl): boolean {
    return closed.has(gl);
  }

  /** It changes when the context is lost, and when it is restored. */
  get epoch(): number {
    this.#follow();
    return this.#epoch;
  }

  get context(): GlContext {
    this.#follow();
    return (this.#context ??= wrapContext(this.gl, this.origin === 'page'));
  }

  /** Its device. With `isAuto` that is `auto`, which only a real GPU can be. */
  link(isAuto: boolean): GlLink {
    if (!this.#links.has(isAuto)) this.#links.set(isAuto, new GlLink(this, isAuto));
    return this.#links.get(isAuto) as GlLink;
  }

  close(): void {
    closed.add(this.gl);
    this.#context?.noteLoss();
    discard(this.gl);
  }

  #follow(): void {
    if (this.gl.isContextLost() === this.#isLost) return;
    this.#isLost = !this.#isLost;
    this.#epoch++;
    if (this.#isLost) this.#context?.noteLoss();
    else this.#context = undefined;
  }
}

export class GlLink implements Link {
  #opened: { context: GlContext; device: GlDevice; addon: native.Device };

  constructor(
    readonly surface: Surface,
    private readonly isAuto: boolean,
  ) {
    this.#opened = this.#open();
  }

  get epoch(): number {
    return this.surface.epoch;
  }

  get device(): GlDevice {
    if (this.#opened.context !== this.surface.context) this.#opened = this.#open();
    return this.#opened.device;
  }

  get addon(): native.Device {
    return this.device && this.#opened.addon;
  }

  #open(): { context: GlContext; device: GlDevice; addon: native.Device } {
    const { context } = this.surface;
    const device = context.open(this.isAuto);
    return { context, device, addon: device.device() };
  }
}

/** A context on a new canvas, of the first of a backend's versions that passes the self-test. */
export function openSurface(backend: string, origin: 'own' | 'hidden'): Surface {
  const isAuto = backend === 'auto';
  if (isAuto && refusalOfAuto) throw refusalOfAuto;
  const reasons = new Set<string>();
  for (const version of VERSIONS[backend] ?? []) {
    const gl = contextOf(Object.assign(newCanvas(), { width: 2, height: 2 }), version, { isHidden: origin === 'hidden', needsGpu: isAuto });
    if (!gl) {
      reasons.add(isAuto ? 'this browser has no WebGL, or only a software driver for it' : `this browser gives no \`${version}\` context`);
      continue;
    }
    const surface = Surface.of(gl, origin);
    try {
      return surface.link(isAuto).surface;
    } catch (error) {
      reasons.add((error as Error).message.split('\n')[0]);
      const isSoftware = !gl.isContextLost() && surface.context.isSoftware();
      surface.close();
      if (isAuto && isSoftware) break;
    }
  }
  const error = refusal('Unavailable', [...reasons].join('; '));
  if (isAuto) refusalOfAuto = error;
  throw error;
}
