// The life of one WebGPU device, from the first wish for it to its loss.
//
// Until it has opened, what is asked of it waits in a backlog, with copies of its arguments. What must be
// answered at once is asked of a stand-in: the same compiler in the main module, with no driver.

import { fetchModule } from 'percell:fetch';
import { standIn } from 'percell:glue';

import { addon } from '../../addon';
import type * as native from '../../native';
import { isTyped, typeOf } from '../../rows';
import type { TypedArray } from '../../types';
import { typeIndex } from '../imports';
import { started } from '../instance';
import type { Module } from './fetch-module';
import { isOfWebGpu, onHost, residentOf, staleTexture } from './foreign';
import type { Gpu } from './gpu';

/** Where kernels are made: the GPU, or its stand-in. */
export type Side = Pick<native.AsyncDevice, 'kernel' | 'recorder'>;

let module: Module | undefined;
let latest: Session | undefined;
let begun = 0;
let standInDevice: native.Device | undefined;

const STAND_IN: Side = {
  kernel: (definition) => new addon.Kernel((standInDevice ??= started(standIn)()), definition),
  recorder: () => new addon.Recorder((standInDevice ??= started(standIn)())),
};

/** An array that the module would refuse is left for it to refuse. */
function copyOf(values: TypedArray): TypedArray {
  return typeIndex(values) < 0 ? values : new (typeOf(values))(values);
}

/** An argument as it is now, in a form that either module takes. */
function copied(given: native.Argument): native.Argument {
  if (isOfWebGpu(residentOf(given))) throw staleTexture();
  const value = onHost(given);
  if (typeof value !== 'object') return value;
  if (isTyped(value)) return copyOf(value);
  if ('leaves' in value) return { ...value, leaves: value.leaves.map(copied) };
  const { values, shape, isPicture, view } = value as native.Flat;
  return { values: copyOf(values), shape, isPicture, view };
}

export class Session {
  #gpu?: Gpu;
  #failure?: { error: unknown };
  /** Absent once the device has opened, or failed to. */
  #backlog?: (() => void)[] = [];
  readonly #settled: Promise<void>;

  private constructor() {
    begun++;
    this.#settled = this.#open();
  }

  /** The one that is open or opening. A new one follows a loss or a failure. */
  static current(): Session {
    return latest && !latest.#isOver ? latest : (latest = new Session());
  }

  /** How many have been lost, or failed to open. */
  static get ended(): number {
    return latest && !latest.#isOver ? begun - 1 : begun;
  }

  static report(): ReturnType<native.Device['report']> {
    return (latest && latest.#gpu)?.report ?? { backend: 'wgpu', device: '', kind: 'gpu', details: [] };
  }

  get #isOver(): boolean {
    return this.#gpu?.isLost ?? !this.#backlog;
  }

  /** The stand-in, while it is needed. */
  get standIn(): Side | undefined {
    return this.#backlog && STAND_IN;
  }

  /** The device, or why it didn't open. */
  get gpu(): Gpu {
    if (!this.#gpu) throw this.#failure?.error;
    return this.#gpu;
  }

  /** An argument that can be used at once, or later from the backlog. */
  take(value: native.Argument): native.Argument {
    return this.#gpu ? this.#gpu.argument(value) : copied(value);
  }

  /** Does `work` now if it can be done. If it must wait, its error goes to `fail`. */
  whenOpen(work: (gpu: Gpu) => void, fail: (error: unknown) => void): void {
    if (!this.#backlog) return work(this.gpu);
    this.#backlog.push(() => {
      try {
        work(this.gpu);
      } catch (error) {
        fail(error);
      }
    });
  }

  /** The job that `begin` starts, with the arguments as they are now. `fetches` says that it reads its results back. */
  start(values: native.Argument[], fetches: boolean, begin: (gpu: Gpu, values: native.Argument[]) => native.Job): native.Job {
    const start = (gpu: Gpu, given: native.Argument[]): native.Job => gpu.start(given, fetches, (taken) => begin(gpu, taken));
    if (!this.#backlog) return start(this.gpu, values);
    const copies = values.map(copied);
    let [job, failure]: [native.Job?, unknown?] = [];
    this.whenOpen((gpu) => (job = start(gpu, copies)), (error) => (failure = error));
    return {
      ended: () => this.#settled.then(() => job?.ended()),
      results() {
        if (!job) throw failure;
        return job.results();
      },
      stop: () => job?.stop(),
    };
  }

  async #open(): Promise<void> {
    try {
      this.#gpu = await (module ??= await fetchModule()).open();
    } catch (error) {
      this.#failure = { error };
    }
    const backlog = this.#backlog;
    this.#backlog = undefined;
    backlog?.forEach((work) => work());
  }
}
