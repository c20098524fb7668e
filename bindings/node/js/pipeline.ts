// A function of kernel calls that is recorded once, and then runs as one call.

import { Callable } from './callable';
import { convert, plain } from './convert';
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
  arrange(results: unknown[], values: unknown[]): unknown;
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
    const converted = Array.from({ length: this.steps.length }, (_, at) => convert(values[at] ?? undefined, false, 'argument', at));
    const results = await this.device.finish(addon.start(converted), true);
    return arrange(results.map((it) => nest(take(it))), values) as PipelineResult;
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
    let parameters: unknown[] = [];
    const returned = trace.run(this.steps.length, (...handles) => this.steps.apply({ constants: { ...this.constants } }, (parameters = handles)));
    const isSingle = trace.isHandle(returned);
    if (!isSingle && returned instanceof Promise) returned.catch(() => undefined);
    const entries = isSingle ? [['', returned] as const] : Object.entries(Object(returned));
    const computed = entries.map(([, it]) => it).filter((it) => trace.isHandle(it) && !parameters.includes(it));
    if (!entries.some(([, it]) => trace.isHandle(it))) {
      throw refusal('Argument', "a pipeline's function must return, at once, a kernel's result or an array or object of them");
    }
    const arrange = (results: unknown[], values: unknown[]): unknown => {
      const given = (it: unknown): unknown => (parameters.includes(it) ? plain(values[parameters.indexOf(it)]) : it);
      const all = entries.map(([, it]) => (computed.includes(it) ? results[computed.indexOf(it)] : given(it)));
      return isSingle ? all[0] : Array.isArray(returned) ? all : Object.fromEntries(entries.map(([key], at) => [key, all[at]]));
    };
    return { addon: trace.finish(computed), arrange };
  }
}
