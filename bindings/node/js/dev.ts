// The `dev` mode: calls the function itself for each cell, so that breakpoints work.

import { Compiled, type Engine, library, mappedNames } from './compiled';
import { allConstants } from './constants';
import { plain } from './convert';
import { Device } from './device';
import { declaration, expression } from './functions';
import type { Kernel } from './kernel';
import type { AnyFunction, Loose } from './loose';
import { allocate, type Fetched, type Result, resultTypeName } from './result';
import type { IKernelXYZ, KernelError } from './types';

/** The values that one function gave, by cell. */
type Cells = unknown[];

function lengthsOfFirstArray(values: unknown[]): number[] {
  const lengths: number[] = [];
  for (let row: Loose = values.find((it) => typeof it === 'object'); row?.length && lengths.length < 3; row = row[0]) lengths.unshift(row.length);
  return lengths.length > 0 ? lengths : [1];
}

/** The values in the type that the other modes give: the chosen one, or else floats unless a whole number needs more. */
function collect(cells: Cells, size: number[], kernel: Kernel): Fetched {
  const components = (cells.find((it) => typeof it === 'object') as ArrayLike<number> | undefined)?.length ?? 1;
  const layout = { shape: [...size].reverse().concat(components > 1 ? [components] : []), components, isPicture: false, resultType: 'f64' };
  const exact = allocate(layout).values;
  cells.forEach((cell, at) => exact.set(typeof cell === 'object' ? (cell as number[]) : [Number(cell ?? 0)], at * components));
  const needsDoubles = kernel.precision === 'double' || exact.some((it) => Number.isSafeInteger(it) && Math.fround(it) !== it);
  const result = allocate({ ...layout, resultType: resultTypeName(kernel.resultType) ?? (needsDoubles ? 'f64' : 'f32') });
  result.values.set(exact);
  return result;
}

export class Dev implements Engine {
  readonly isHost = true;
  readonly backend = 'dev';
  readonly fallbackReason = null;
  #compiled?: Compiled;

  constructor(
    private readonly kernel: Kernel,
    private readonly original?: AnyFunction,
  ) {}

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
    const compute = this.#function(self, (output, value) => (outputs[output][cell] = value));
    for (; cell < width * height * depth; cell++) {
      Object.assign(thread, { x: cell % width, y: Math.floor(cell / width) % height, z: Math.floor(cell / (width * height)) });
      const value = compute.apply(self, values);
      outputs[0][cell] = typeof value === 'object' ? Array.from(value as number[]) : value;
    }
    const results = outputs.map((cells) => collect(cells, size, kernel));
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

  /** The user's own function where it can be; else a copy whose helpers see `self` and are recorded. */
  #function(self: object, record: (output: number, value: unknown) => unknown): AnyFunction {
    const { kernel, original } = this;
    if (original && !kernel.subKernels) return original;
    const [{ helpers }, mapped] = [library(kernel), mappedNames(kernel)];
    const adopt = (helper: AnyFunction, name: string): AnyFunction => (...values) => {
      const value = helper.apply(self, values);
      return mapped.includes(name) ? record(1 + mapped.indexOf(name), value) : value;
    };
    const define = (it: (typeof helpers)[number]): string =>
      it.name === null ? declaration(it) : `var ${it.name} = arguments[0](${expression(it.source)}\n, '${it.name}');`;
    return new Function(`${helpers.map(define).join('\n')}\nreturn (${expression(kernel.source)}\n);`)(adopt) as AnyFunction;
  }
}
