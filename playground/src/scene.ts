// A kernel that draws frame after frame.

import type { GPU, Kernel, KernelVariable, Texture } from './percell';

/** What a kernel's parameters can ask for by name, besides `previous`. */
export interface Inputs {
  time: number;
  photo: HTMLCanvasElement;
  pointer(size: number[]): number[];
}

export class Scene {
  readonly kernel: Kernel;
  /** The last frame. */
  #previous?: Texture;
  #values: KernelVariable[] = [];

  constructor(gpu: GPU, source: string, private readonly size: number[]) {
    this.kernel = gpu.createKernel(source, { pipeline: true });
  }

  takes(name: string): boolean {
    return this.kernel.argumentNames.includes(name);
  }

  get isAnimated(): boolean {
    return ['time', 'pointer', 'previous'].some((it) => this.takes(it));
  }

  /** Draws a frame, and gives the milliseconds until it was whole. */
  async draw({ time, photo, pointer }: Inputs): Promise<number> {
    const size = this.takes('photo') ? [photo.width, photo.height] : this.size;
    const named = new Map<string, unknown>(Object.entries({ time, photo, pointer: pointer(size), previous: this.#previous }));
    const values = this.kernel.argumentNames.map((it) => named.get(it) as KernelVariable);
    const start = performance.now();
    const frame = (await this.kernel.setOutput(size).exec(...values)) as Texture;
    const milliseconds = performance.now() - start;
    this.#previous?.delete();
    this.#values = values.map((it) => (it && it === this.#previous ? frame : it));
    this.#previous = frame;
    return milliseconds;
  }

  /** The first of the last frame's numbers, if the kernel returns some in place of drawing. */
  async numbers(): Promise<number[] | undefined> {
    const rows = await this.#previous?.toArray();
    if (!rows || rows instanceof Uint8ClampedArray) return undefined;
    return Array.from(rows[0] as ArrayLike<number | Float32Array>).slice(0, 12).flatMap((it) => (typeof it === 'number' ? [it] : [...it]));
  }

  /** What the backend ran for the last frame. */
  async code(): Promise<string> {
    return (await this.kernel.code(...this.#values)) ?? 'This backend interprets the kernel, so it generates no code.';
  }

  destroy(): void {
    this.#previous?.delete();
    this.kernel.destroy();
  }
}
