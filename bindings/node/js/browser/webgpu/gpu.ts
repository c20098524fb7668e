// An open WebGPU device: it turns arguments into its module's, and that module's jobs into promises.

import * as glue from 'percell:glue';

import type { Loose } from '../../loose';
import type * as native from '../../native';
import { guard } from '../instance';
import { onHost, residentOf, staleTexture } from './foreign';
import { type Imported, Importer } from './importer';
import { Presenter } from './presenter';
import { GpuResident } from './resident';

type Job = typeof glue.Job.prototype;

const newKernel = guard((device: native.Device, definition: native.Definition) => new glue.Kernel(device, definition));

/** Whether an error is what `guard` made of a trap or of an exhausted stack. */
function isTrap({ kind, cause }: Loose): boolean {
  return cause instanceof WebAssembly.RuntimeError || (kind === 'Limit' && cause !== undefined);
}

export class Gpu {
  readonly report: ReturnType<native.Device['report']>;
  readonly presenter: Presenter;
  isLost = false;
  readonly #device: native.Device;
  readonly #importer: Importer;
  /** How to fail each job that has not ended. */
  readonly #running = new Set<(error: unknown) => void>();

  constructor(private readonly gpu: glue.WebGpu) {
    this.#device = gpu.device();
    this.report = this.#device.report();
    [this.presenter, this.#importer] = [new Presenter(gpu), new Importer(gpu)];
    gpu.handle().lost.then(() => (this.isLost = true));
  }

  kernel(definition: native.Definition): native.Kernel {
    return newKernel(this.#device, definition);
  }

  recorder(): native.Recorder {
    return new glue.Recorder(this.#device);
  }

  /** An argument for this module. Another mode's texture goes through the host. */
  argument(value: native.Argument): native.Argument {
    if (typeof value === 'object' && 'leaves' in value) return { ...value, leaves: value.leaves.map((it) => this.argument(it)) };
    const resident = residentOf(value);
    if (!(resident instanceof GpuResident)) return onHost(value);
    if (resident.gpu.isLost) throw staleTexture();
    return resident === value ? resident.own : { ...(value as native.Squeezed), resident: resident.own };
  }

  /** The module's job for an operation on arguments of its own. */
  apply(words: string[], size: number, values: native.Argument[], fetches: boolean): native.Job {
    return (this.#device as unknown as native.AsyncDevice).start(words, size, values, fetches);
  }

  /** Has `begin` start a job of the module's. `fetches` says that it reads its results back. */
  start(values: native.Argument[], fetches: boolean, begin: (values: native.Argument[]) => native.Job): native.Job {
    const imports: Imported[] = [];
    let job: Job;
    try {
      const taken = values.map((value) => {
        const imported = this.#importer.import(value);
        if (imported) imports.push(imported);
        return imported?.pictures ?? this.argument(value);
      });
      job = this.#polling(() => begin(taken)) as Job;
    } catch (error) {
      imports.forEach((it) => it.copied.catch(() => undefined));
      throw error;
    } finally {
      imports.forEach((it) => it.pictures.release());
    }
    let outcome: PromiseSettledResult<native.Resident[]>;
    const ended = Promise.allSettled([this.#results(job), ...imports.map((it) => it.copied)]).then(([results, ...copies]) => {
      const failed = copies.find((it) => it.status === 'rejected');
      if (failed && results.status === 'fulfilled') results.value.forEach((it) => it.release());
      outcome = failed ?? results;
    });
    return {
      ended: () => ended,
      results: () => {
        if (outcome.status === 'rejected') throw outcome.reason;
        return outcome.value.map((it) => new GpuResident(this, it, fetches));
      },
      stop: () => job.stop(),
    };
  }

  async #results(job: Job): Promise<native.Resident[]> {
    await new Promise<void>((resolve, reject) => {
      // Every wake comes from a promise of the browser's, so polling at once starves nothing, and no turns need counting.
      const wake = (): void => queueMicrotask(poll);
      const poll = (): void => {
        try {
          if (this.#running.has(reject) && this.#polling(() => job.poll(wake, 0)) && this.#running.delete(reject)) resolve();
        } catch (error) {
          reject(error);
        }
      };
      this.#running.add(reject);
      poll();
    });
    try {
      return job.results();
    } finally {
      // Its waker leads back to it through the module's memory, where the collector can't follow.
      (job as Loose).free();
    }
  }

  /** A trap inside a task leaves the device's queue and locks held, so the device makes way for a new one. */
  #polling<Answer>(work: () => Answer): Answer {
    try {
      return work();
    } catch (error) {
      if (isTrap(error)) this.#abandon(error);
      throw error;
    }
  }

  #abandon(error: unknown): void {
    this.isLost = true;
    this.gpu.handle().destroy();
    this.#running.forEach((fail) => fail(error));
    this.#running.clear();
  }
}
