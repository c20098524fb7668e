// A function of kernel calls that is recorded once, and then runs as one call.

import { Watched } from './constants';
import { convert, plain } from './convert';
import type { Device } from './device';
import { refusal } from './error';
import { entriesOf, Undecided } from './exits';
import type { GPU } from './gpu';
import { offered } from './images';
import type * as native from './native';
import { dataOf } from './outside/walk';
import { fitted } from './ranks';
import { allocateUnwritten, type Fetched, isFetched, type Result, shaped, take, whenRead } from './result';
import { isTyped } from './rows';
import { looseTexture } from './texture';
import { type Form, Trace, tracing } from './trace';
import type { Fused, IConstants, IPipeline, IPipelineRunShortcut, IPipelineSettings, KernelVariable, PipelineFunction, PipelineResult } from './types';

interface Recorded {
  addon: native.Pipeline;
  device: Device;
  /** For each argument, how deeply its kernels index it and whether its fractions stay doubles. */
  parameters: { depth: native.Depth; isDouble: boolean }[];
  trace: Trace;
  /** Whether a constant or a kernel has changed since. */
  isStale(): boolean;
  /** Puts the results in the form that the function returned its handles in. */
  arrange(results: Result[], values: unknown[]): Promise<unknown>;
}

/** A copy of arrays and objects, at any depth, in which each handle is replaced. Whatever has none stays itself. */
function replaced(value: unknown, trace: Trace, replace: (handle: unknown) => unknown, around: unknown[] = []): unknown {
  if (trace.isHandle(value) || value instanceof Undecided) return replace(value);
  if (typeof value !== 'object' || value === null || isTyped(value) || around.includes(value)) return value;
  const entries = entriesOf(value);
  const copies = entries.map(([, it]) => (typeof it === 'object' ? replaced(it, trace, replace, [...around, value]) : it));
  if (copies.every((it, at) => Object.is(it, entries[at][1]))) return value;
  return Array.isArray(value) ? copies : Object.fromEntries(entries.map(([key], at) => [key, copies[at]]));
}

export class Pipeline implements IPipeline {
  constants: IConstants;
  destroyed = false;
  readonly executorKind = 'generic';
  readonly fallbackReason = null;
  readonly #settings: IPipelineSettings;
  #recorded: Recorded | null = null;

  constructor(
    private readonly gpu: GPU,
    private readonly device: Device,
    private readonly steps: PipelineFunction,
    settings: IPipelineSettings,
  ) {
    [this.constants, this.#settings] = [{ ...settings.constants }, { ...settings }];
  }

  get plan(): object | null {
    return this.#recorded;
  }

  get backend(): string | null {
    return this.#recorded && this.gpu.Kernel.mode;
  }

  get fused(): Fused[] {
    return this.#recorded?.addon.report().map(([band, ...steps]) => ({ steps, band: band || null })) ?? [];
  }

  async call(given: ArrayLike<KernelVariable>): Promise<PipelineResult> {
    if (this.destroyed) throw refusal('Argument', 'the pipeline was destroyed');
    let scopes = this.#recorded?.trace.scopes();
    if (this.#recorded?.isStale()) [this.#recorded, scopes] = [null, undefined];
    const recorded = (this.#recorded ??= this.#record(this.device));
    try {
      return await this.#run(recorded, given, scopes ?? recorded.trace.scopes());
    } catch (error) {
      throw recorded.trace.explain(error);
    } finally {
      recorded.trace.printLogs();
    }
  }

  async #run({ addon, device, parameters, trace, arrange }: Recorded, given: ArrayLike<KernelVariable>, scopes: native.Argument[]): Promise<PipelineResult> {
    const values = parameters.map((_, at) => given[at] ?? undefined);
    const converted = parameters.map(({ depth, isDouble }, at) =>
      trace.keepsNumerals(values[at]) ? dataOf(values[at], isDouble) : fitted(values[at], offered(convert(values[at], isDouble, 'argument', at), device), () => depth));
    const filled: Fetched[] = [];
    const started = addon.start([...converted, ...scopes], !this.#settings.pipeline, (at, layout) => (filled[at] = allocateUnwritten(layout)).values);
    if (!Array.isArray(started)) return arrange(await device.finish(started), values) as Promise<PipelineResult>;
    filled.forEach((_, at) => started[at].release());
    const results = await device.finish({ ended: async () => undefined, results: () => started, stop: () => undefined });
    return arrange(results.map((it, at) => filled[at] ?? it), values) as Promise<PipelineResult>;
  }

  /** Its steps, as part of the pipeline that is being recorded. */
  inline(values: unknown[]): unknown {
    return this.steps.apply({ constants: { ...this.constants } }, values);
  }

  setConstants(constants: IConstants): this {
    [this.constants, this.#recorded] = [{ ...constants }, null];
    return this;
  }

  async destroy(): Promise<void> {
    const { device } = this.#recorded ?? { device: this.device };
    [this.destroyed, this.#recorded] = [true, null];
    this.gpu.made.pipelines.delete(this);
    await device.idle();
  }

  #record(device: Device): Recorded {
    const trace = new Trace(this.gpu, device);
    const constants = new Watched({ ...this.constants }, this.constants);
    let parameters: unknown[] = [];
    const returned = trace.run(this.steps.length, (...handles) => this.steps.apply({ constants: { ...constants.values } }, (parameters = handles)));
    if (!trace.isHandle(returned) && returned instanceof Promise) returned.catch(() => undefined);
    if (trace.needed && device === this.device) return this.#record(trace.needed);
    const handles = new Set<unknown>();
    replaced(returned, trace, (it) => handles.add(!trace.isHandle(it) && it instanceof Undecided ? it.exit : it));
    if (handles.size === 0) throw refusal('Argument', "a pipeline's function must return, at once, a kernel's result or an array or object of them");
    const computed = [...handles].filter((it) => !parameters.includes(it));
    const arrange = async (results: Result[], values: unknown[]): Promise<unknown> => {
      const delivered = new Map<unknown, unknown>();
      for (const [at, it] of computed.entries()) {
        const [result, form] = [results[at], trace.formOf(it)];
        delivered.set(it, form.isExit && !isFetched(result) ? await whenRead(result, (exit) => exit.values[0]) : this.#deliver(result, form, device));
      }
      const decided = ({ exit, values: all }: Undecided): unknown => all[delivered.get(exit) as number];
      return replaced(returned, trace, (it) => (delivered.has(it) ? delivered.get(it) : trace.isHandle(it) ? plain(values[parameters.indexOf(it)]) : decided(it as Undecided)));
    };
    const isStale = (): boolean => constants.differFrom(this.constants) || trace.isStale();
    const needs = parameters.map((it) => ({ depth: trace.depthOf(it), isDouble: trace.isDouble(it) }));
    return { addon: trace.finish(computed, this.#settings.fuse ?? true), device, trace, parameters: needs, isStale, arrange };
  }

  #deliver(result: Result, form: Form, device: Device): unknown {
    const isFlat = Boolean(form.isFlat || this.#settings.flat);
    if (this.#settings.pipeline) return looseTexture(result, this.gpu, isFlat, device.isHost);
    return form.isNumber ? take(result).values[0] : shaped(take(result), isFlat);
  }
}

/** The function that stands for a pipeline. */
export function shortcut(pipeline: Pipeline): IPipelineRunShortcut {
  const self = Object.assign((...values: KernelVariable[]) => (tracing() ? pipeline.inline(values) : pipeline.call(values)), {
    pipeline,
    setConstants: (constants: IConstants) => pipeline.setConstants(constants) && self,
    destroy: () => pipeline.destroy(),
  }) as unknown as IPipelineRunShortcut;
  for (const name of ['executorKind', 'fallbackReason', 'plan', 'fused', 'backend'] as const) Object.defineProperty(self, name, { get: () => pipeline[name] });
  return self;
}
