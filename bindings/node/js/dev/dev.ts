// The `dev` mode: calls the function itself for each cell, so that breakpoints work.

import { Compiled, type Engine, mappedNames } from '../compiled';
import { allConstants } from '../constants';
import { plain } from '../convert';
import { Device } from '../device';
import type { Kernel } from '../kernel';
import type { Loose } from '../loose';
import { Needs } from '../outside/needs';
import { allocate, type Fetched, type Result } from '../result';
import type { IKernelXYZ, KernelError } from '../types';
import { inEnvironment } from './environment';
import { link } from './link';
import { collect, kept } from './results';

/** The values that one function gave, by cell. */
type Cells = unknown[];

function lengthsOfFirstArray(values: unknown[]): number[] {
  const lengths: number[] = [];
  for (let row: Loose = values.find((it) => typeof it === 'object'); row?.length && lengths.length < 3; row = row[0]) lengths.unshift(row.length);
  return lengths.length > 0 ? lengths : [1];
}

export class Dev implements Engine {
  readonly isHost = true;
  readonly backend = 'dev';
  readonly fallbackReason = null;
  #compiled?: Compiled;
  readonly #needs = new Needs(() => this.kernel.scope);

  constructor(private readonly kernel: Kernel) {}

  build(): number {
    return 1;
  }

  code(): null {
    return null;
  }

  release(): void {
    this.#compiled?.release();
  }

  start(values: unknown[]): Promise<Result[]> {
    return Promise.resolve(this.run(values));
  }

  run(given: unknown[]): Result[] {
    const { kernel } = this;
    const values = given.map(plain);
    const size = kernel.output ?? this.#defaultSize(given) ?? lengthsOfFirstArray(values);
    const [width, height = 1, depth = 1] = size;
    const thread: IKernelXYZ = { x: 0, y: 0, z: 0 };
    let picture: Fetched | undefined;
    const color = (...channels: Loose[]): void => {
      const [r, g, b, a = 1] = typeof channels[0] === 'object' ? channels[0] : channels;
      picture ??= allocate({ shape: [height, width, 4], components: 4, isPicture: true, resultType: 'u8' });
      picture.values.set([r, g, b, a].map((level) => Math.round(level * 255)), ((height - 1 - thread.y) * width + thread.x) * 4);
    };
    kernel.keptConstants = allConstants(kernel);
    const constants = Object.fromEntries(Object.entries(kernel.keptConstants).map(([name, value]) => [name, plain(value)]));
    const self = { thread, output: { x: width, y: height, z: depth }, constants, color };

    const outputs = [null, ...mappedNames(kernel)].map((): Cells => []);
    let cell = 0;
    const record = (output: number, value: unknown): unknown => {
      outputs[output][cell] = kept(value);
      return value;
    };
    const { compute, globals } = link(kernel, this.#needs, self, record);
    // Only linking shows whether the kernel could tell a numeric string from its number.
    for (const [at, it] of given.entries()) if (this.#needs.keepsNumerals(it)) values[at] = it;
    for (const [name, it] of Object.entries(kernel.keptConstants)) if (this.#needs.keepsNumerals(it)) constants[name] = it;
    inEnvironment({ ...self, ...globals }, () => {
      for (; cell < width * height * depth; cell++) {
        Object.assign(thread, { x: cell % width, y: Math.floor(cell / width) % height, z: Math.floor(cell / (width * height)) });
        record(0, compute.apply(self, values));
      }
    });
    const results = outputs.map((cells) => collect(Array.from({ length: cell }, (_, at) => cells[at]), [...size].reverse(), kernel));
    return [picture ?? results[0], ...results.slice(1)];
  }

  /** The size that the other modes take, if they can compile the kernel. */
  #defaultSize(values: unknown[]): number[] | undefined {
    try {
      const { shape, components } = (this.#compiled ??= new Compiled(this.kernel, () => Device.open('simd'), true)).layout(values);
      return shape.slice(0, components > 1 ? -1 : undefined).reverse();
    } catch (error) {
      if ((error as KernelError).kind === 'Output') throw error;
      return undefined;
    }
  }
}
