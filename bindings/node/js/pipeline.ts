// A function of kernel calls that is recorded once, and then runs as one call.

import { Watched } from './constants';
import { convert, plain } from './convert';
import type { Device } from './device';
import { refusal } from './error';
import type { GPU } from './gpu';
import { offered } from './images';
import type * as native from './native';
import { fitted } from './ranks';
import { type Fetched, shaped, take } from './result';
import { Trace } from './trace';
import type { IConstants, IPipeline, IPipelineRunShortcut, IPipelineSettings, KernelVariable, PipelineFunction, PipelineResult } from './types';

interface Recorded {
  addon: native.Pipeline;
  device: Device;
  /** How deeply its kernels index each argument. */
  depths: native.Depth[];
  /** Whether a constant or a kernel has changed since. */
  isStale(): boolean;
  /** Puts the results in the form that the function returned its handles in. */
  arrange(results: Fetched[], values: unknown[]): unknown;
}

export class Pipeline implements IPipeline {
  constants: IConstants;
  destroyed = false;
  readonly executorKind = 'generic';
  readonly fallbackReason = null;
  #recorded: Recorded | null = null;

  constructor(
    private readonly gpu: GPU,
    private readonly device: Device,
    private readonly steps: PipelineFunction,
    settings: IPipelineSettings,
  ) {
    this.constants = { ...settings.constants };
  }

  get plan(): object | null {
    return this.#recorded;
  }

  get backend(): string | null {
    return this.#recorded && this.gpu.Kernel.mode;
  }

  async call(given: ArrayLike<KernelVariable>): Promise<PipelineResult> {
    if (this.destroyed) throw refusal('Argument', 'the pipeline was destroyed');
    if (this.#recorded?.isStale()) this.#recorded = null;
    const { addon, device, depths, arrange } = (this.#recorded ??= this.#record(this.device));
    const values = Array.from({ length: this.steps.length }, (_, at) => given[at] ?? undefined);
    const converted = values.map((it, at) => fitted(it, offered(convert(it, device.hasDoubles, 'argument', at), device), () => depths[at]));
    const results = await device.finish(addon.start(converted, true));
    return arrange(results.map(take), values) as PipelineResult;
  }

  setConstants(constants: IConstants): this {
    [this.constants, this.#recorded] = [{ ...constants }, null];
    return this;
  }

  async destroy(): Promise<void> {
    const { device } = this.#recorded ?? { device: this.device };
    [this.destroyed, this.#recorded] = [true, null];
    this.gpu.pipelines = this.gpu.pipelines.filter((it) => it !== this);
    await device.idle();
  }

  #record(device: Device): Recorded {
    const trace = new Trace(this.gpu, device);
    const constants = new Watched({ ...this.constants }, this.constants);
    let parameters: unknown[] = [];
    const returned = trace.run(this.steps.length, (...handles) => this.steps.apply({ constants: { ...constants.values } }, (parameters = handles)));
    const isSingle = trace.isHandle(returned);
    if (!isSingle && returned instanceof Promise) returned.catch(() => undefined);
    if (trace.needed && device === this.device) return this.#record(trace.needed);
    const entries = isSingle ? [['', returned] as const] : Object.entries(Object(returned));
    const computed = entries.map(([, it]) => it).filter((it) => trace.isHandle(it) && !parameters.includes(it));
    if (!entries.some(([, it]) => trace.isHandle(it))) {
      throw refusal('Argument', "a pipeline's function must return, at once, a kernel's result or an array or object of them");
    }
    const arrange = (results: Fetched[], values: unknown[]): unknown => {
      const given = (it: unknown): unknown => (parameters.includes(it) ? plain(values[parameters.indexOf(it)]) : it);
      const all = entries.map(([, it]) => (computed.includes(it) ? shaped(results[computed.indexOf(it)], trace.isFlat(it)) : given(it)));
      return isSingle ? all[0] : Array.isArray(returned) ? all : Object.fromEntries(entries.map(([key], at) => [key, all[at]]));
    };
    const isStale = (): boolean => constants.differFrom(this.constants) || trace.isStale();
    return { addon: trace.finish(computed), device, depths: parameters.map((it) => trace.depthOf(it)), isStale, arrange };
  }
}

/** The function that stands for a pipeline. */
export function shortcut(pipeline: Pipeline): IPipelineRunShortcut {
  const self = Object.assign((...values: KernelVariable[]) => pipeline.call(values), {
    pipeline,
    setConstants: (constants: IConstants) => pipeline.setConstants(constants) && self,
    destroy: () => pipeline.destroy(),
  }) as unknown as IPipelineRunShortcut;
  for (const name of ['executorKind', 'fallbackReason', 'plan', 'backend'] as const) Object.defineProperty(self, name, { get: () => pipeline[name] });
  return self;
}
