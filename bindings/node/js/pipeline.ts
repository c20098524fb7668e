// A function of kernel calls that is recorded once, and then runs as one call.

import { Callable } from './callable';
import { convert } from './convert';
import type { Device } from './device';
import { refusal } from './error';
import type { GPU } from './gpu';
import type * as native from './native';
import { take } from './result';
import { nest } from './rows';
import { Trace } from './trace';
import type { IConstants, IPipelineSettings, KernelVariable, PipelineFunction, PipelineResult } from './types';

interface Recorded {
  addon: native.Pipeline;
  /** Puts the results in the form that the function returned its handles in. */
  arrange(results: unknown[]): unknown;
}

// The interface adds only what `Callable` makes true of every instance.
// eslint-disable-next-line @typescript-eslint/no-unsafe-declaration-merging
export interface Pipeline {
  (...values: KernelVariable[]): Promise<PipelineResult>;
}

// eslint-disable-next-line @typescript-eslint/no-unsafe-declaration-merging
export class Pipeline extends Callable {
  constants: IConstants;
  destroyed = false;
  /** There is one way to run a pipeline. */
  readonly executorKind = 'generic';
  readonly fallbackReason = null;
  #recorded: Recorded | null = null;

  /** Use `gpu.createPipeline`. */
  constructor(
    private readonly gpu: GPU,
    private readonly device: Device,
    private readonly steps: PipelineFunction,
    settings: IPipelineSettings,
  ) {
    super();
    this.constants = { ...settings.constants };
  }

  /** Itself. In GPU.js this is the object behind the function. */
  get pipeline(): this {
    return this;
  }

  /** Something opaque, once it is recorded. */
  get plan(): object | null {
    return this.#recorded;
  }

  /** The mode of its kernels' class, once it is recorded. */
  get backend(): string | null {
    return this.#recorded && this.gpu.Kernel.mode;
  }

  /** The same as calling it. */
  async run(...values: KernelVariable[]): Promise<PipelineResult> {
    if (this.destroyed) throw refusal('Argument', 'the pipeline was destroyed');
    const { addon, arrange } = (this.#recorded ??= this.#record());
    const converted = Array.from({ length: this.steps.length }, (_, at) => convert(values[at], false, 'argument', at));
    const results = await this.device.finish(addon.start(converted), true);
    return arrange(results.map((it) => nest(take(it)))) as PipelineResult;
  }

  /** It is recorded again at its next call. */
  setConstants(constants: IConstants): this {
    [this.constants, this.#recorded] = [{ ...constants }, null];
    return this;
  }

  /** Calls that have begun still end. */
  async destroy(): Promise<void> {
    [this.destroyed, this.#recorded] = [true, null];
    this.gpu.pipelines = this.gpu.pipelines.filter((it) => it !== this);
    await this.device.idle();
  }

  #record(): Recorded {
    const trace = new Trace(this.gpu, this.device);
    const returned = trace.run(this.steps.length, (...handles) => this.steps.apply({ constants: { ...this.constants } }, handles));
    if (trace.isHandle(returned)) return { addon: trace.finish([returned]), arrange: ([only]) => only };
    if (returned instanceof Promise) returned.catch(() => undefined);
    const entries = Object.entries(Object(returned));
    if (entries.length === 0 || !entries.every(([, value]) => trace.isHandle(value))) {
      throw refusal('Argument', "a pipeline's function must return, at once, a kernel's result or an array or object of them");
    }
    const byKey = (results: unknown[]): object => Object.fromEntries(entries.map(([key], at) => [key, results[at]]));
    return { addon: trace.finish(entries.map(([, value]) => value)), arrange: Array.isArray(returned) ? (results) => results : byKey };
  }
}
