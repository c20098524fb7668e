// The open backends. Every `GPU` of a thread shares them, as opening one runs a self-test.

import { addon } from './addon';
import { refusal } from './error';
import { onExit } from './host';
import { connect } from './link';
import type * as native from './native';
import type { KernelError, Report } from './types';

const devices = new Map<string, Device | KernelError>();
const jobs = new Set<native.Job>();

// A driver may crash if it is still at work when the process ends. The queued ones go first.
onExit(() => [...jobs].reverse().forEach((job) => job.stop()));

/** The way to a backend's device. */
export interface Link {
  readonly addon: native.Device | native.AsyncDevice;
  /** It changes when all that was built on the device has to be built again. */
  readonly epoch: number;
}

function reportOf(device: Pick<native.Device, 'report'>): Report {
  const report = device.report();
  return Object.freeze({ ...report, details: Object.fromEntries(report.details) });
}

export class Device {
  /** Whether its results are in host memory. */
  readonly isHost: boolean;
  /** Whether it can't be waited for, so that every call and every read gives a promise. */
  readonly isAsync: boolean;
  readonly #report: Report;
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    readonly backend: string,
    readonly link: Link = connect(backend),
  ) {
    this.isAsync = 'prepare' in this.addon;
    const report = (this.#report = reportOf(this.addon));
    this.isHost = report.kind === 'cpu';
    // Vue wraps any other object of a component's `GPU` in a proxy, through which private fields fail.
    Object.preventExtensions(this);
  }

  get addon(): Link['addon'] {
    return this.link.addon;
  }

  /** The device, or why it doesn't open. */
  static find(backend: string): Device | KernelError {
    let found = devices.get(backend);
    if (!found) {
      try {
        found = new Device(backend);
      } catch (error) {
        found = error as KernelError;
      }
      devices.set(backend, found);
    }
    return found;
  }

  static open(backend: string): Device {
    const found = Device.find(backend);
    if (!(found instanceof Device)) throw refusal(found.kind, `the \`${backend}\` backend is not supported here: ${found.message}`);
    if ('prepare' in found.addon) found.addon.prepare();
    return found;
  }

  /** Whether a backend works. Where `find` can't tell, this asks further. */
  static async isAvailable(backend: string): Promise<boolean> {
    const found = Device.find(backend);
    return found instanceof Device && (!('prepare' in found.addon) || found.addon.isAvailable());
  }

  /** That of an asynchronous device has its name and details only once it has opened. */
  get report(): Report {
    return this.isAsync ? reportOf(this.addon) : this.#report;
  }

  kernel(definition: native.Definition): native.Kernel {
    return 'prepare' in this.addon ? this.addon.kernel(definition) : new addon.Kernel(this.addon, definition);
  }

  recorder(): native.Recorder {
    return 'prepare' in this.addon ? this.addon.recorder() : new addon.Recorder(this.addon);
  }

  /** Waits for a job. Promises settle in the order that their jobs were started. */
  finish(job: native.Job): Promise<native.Resident[]> {
    jobs.add(job);
    const results = Promise.all([this.#last, job.ended()])
      .finally(() => jobs.delete(job))
      .then(() => job.results());
    this.#last = results.then(
      () => undefined,
      (error: unknown) => this.notice(error),
    );
    return results;
  }

  /** Resolves once the jobs so far have ended. */
  async idle(): Promise<void> {
    await this.#last;
  }

  /** Lets the next `GPU` open the backend anew, if an error says that this device is lost. */
  notice(error: unknown): void {
    if ((error as KernelError).kind === 'DeviceLost' && devices.get(this.backend) === this) devices.delete(this.backend);
  }
}
