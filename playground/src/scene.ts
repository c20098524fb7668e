// A kernel that draws frame after frame.

import type { GPU, Kernel, KernelVariable, Texture } from './percell';

/** What a kernel's parameters can ask for by name, besides `previous`. */
export interface Inputs {
  time: number;
  photo: HTMLCanvasElement;
  pointer(size: number[]): number[];
}

/** A frame that is kept for the next one isn't shown, so this copies it to the canvas. */
const COPY = 'function (frame) { this.color(frame[this.thread.y][this.thread.x]); }';

export class Scene {
  readonly kernel: Kernel;
  /** The first of the last frame's numbers, if the kernel returns some in place of drawing. */
  numbers?: number[];
  readonly #copy?: Kernel;
  #previous?: Texture;
  #values: KernelVariable[] = [];

  constructor(gpu: GPU, source: string, private readonly size: number[]) {
    this.kernel = gpu.createKernel(source);
    if (this.takes('previous')) [this.kernel.pipeline, this.#copy] = [true, gpu.createKernel(COPY, { graphical: true })];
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
    const values = (this.#values = this.kernel.argumentNames.map((it) => named.get(it) as KernelVariable));
    const start = performance.now();
    const result = await this.kernel.setOutput(size).exec(...values);
    if (this.#copy) {
      this.#previous?.delete();
      this.#previous = values[this.kernel.argumentNames.indexOf('previous')] = result as Texture;
      await this.#copy.setOutput(size).exec(result);
    } else if (result) {
      this.numbers = Array.from((result as Float32Array[])[0].slice(0, 12)).flatMap((it) => (typeof it === 'number' ? it : Array.from<number>(it)));
    } else {
      this.kernel.setGraphical(true);
    }
    return performance.now() - start;
  }

  /** What the backend ran for the last frame. */
  code(): string {
    return this.kernel.code(...this.#values) ?? 'This backend interprets the kernel, so it generates no code.';
  }

  destroy(): void {
    this.#previous?.delete();
    this.#copy?.destroy();
    this.kernel.destroy();
  }
}
