// Kernels and pipelines that can be made and called before their device has opened.

import { refusal } from '../../error';
import type * as native from '../../native';
import type { Session, Side } from './session';

/** An object of the WebGPU module. Until that can be made, its twin on the stand-in answers for it. */
class Deferred<Real extends object> {
  #real?: Real;
  #twin?: Real & { release?(): void };
  #failure?: { error: unknown };
  readonly #fail = (error: unknown): void => void (this.#failure ??= { error });

  constructor(readonly session: Session, make: (side: Side) => Real) {
    this.#twin = session.standIn && make(session.standIn);
    session.whenOpen((gpu) => {
      this.#twin?.release?.();
      this.#twin = undefined;
      this.#real = make(gpu);
    }, this.#fail);
  }

  /** Itself, unless it was never made. */
  get made(): Real | undefined {
    return this.#real;
  }

  /** Itself or its twin, whichever can be used now. */
  get now(): Real {
    if (this.#failure) throw this.#failure.error;
    return (this.#real ?? this.#twin) as Real;
  }

  /** Changes it now, or else its twin now and itself later. */
  change<Answer>(work: (it: Real) => Answer): Answer {
    const answer = work(this.now);
    if (this.session.standIn) this.later(work);
    return answer;
  }

  /** Changes it, and not its twin. */
  later(work: (it: Real) => void): void {
    this.session.whenOpen(() => work(this.now), this.#fail);
  }
}

function synchronousCall(): never {
  throw refusal('Unsupported', "a browser's WebGPU can't be waited for, so its kernels must stay in `asyncMode`");
}

export class DeferredKernel implements native.Kernel {
  readonly kernel: Deferred<native.Kernel>;
  readonly run = synchronousCall;
  readonly runInto = synchronousCall;
  #seed = 0;

  constructor(private readonly session: Session, definition: native.Definition) {
    const taken = { ...definition, constants: this.#take(definition.constants) };
    this.kernel = new Deferred(session, (side) => side.kernel(taken));
  }

  parameters(): native.Parameter[] {
    return this.kernel.now.parameters();
  }

  depths(values: native.Argument[]): native.Depth[] | null {
    return this.kernel.now.depths(this.#take(values));
  }

  takeLines(): string[] {
    return this.kernel.made?.takeLines() ?? [];
  }

  layout(values: native.Argument[]): native.Layout {
    return this.kernel.now.layout(this.#take(values));
  }

  code(values: native.Argument[]): string | null {
    return this.kernel.now.code(this.#take(values));
  }

  setConstant(name: string, value: native.Argument): void {
    const taken = this.session.take(value);
    this.kernel.change((it) => it.setConstant(name, taken));
  }

  setOutput(size: number[]): void {
    this.kernel.change((it) => it.setOutput(size));
  }

  setSeed(seed: number): void {
    this.#seed = seed;
    this.kernel.later((it) => it.setSeed(seed));
  }

  shareRandom(other: DeferredKernel): void {
    const seed = (this.#seed = other.#seed);
    // A kernel whose device never opened has drawn nothing.
    this.kernel.later((it) => (other.kernel.made ? it.shareRandom(other.kernel.made) : it.setSeed(seed)));
  }

  start(values: native.Argument[], fetches: boolean): native.Job {
    return this.session.start(values, fetches, (_, taken) => this.kernel.now.start(taken, fetches));
  }

  backend(): string {
    return 'wgpu';
  }

  fallbackReason(): null {
    return null;
  }

  release(): void {
    if (this.session.standIn) this.kernel.later((it) => it.release());
    else this.kernel.made?.release();
  }

  #take(values: native.Argument[]): native.Argument[] {
    return values.map((it) => this.session.take(it));
  }
}

export class DeferredRecorder implements native.Recorder {
  readonly #recorder: Deferred<native.Recorder>;

  constructor(private readonly session: Session) {
    this.#recorder = new Deferred(session, (side) => side.recorder());
  }

  parameter(): number {
    return this.#recorder.change((it) => it.parameter());
  }

  value(value: native.Argument): number {
    const taken = this.session.take(value);
    return this.#recorder.change((it) => it.value(taken));
  }

  call({ kernel }: DeferredKernel, values: number[]): number {
    return this.#recorder.change((it) => it.call(kernel.now, values));
  }

  apply(words: string[], size: number, values: number[]): number {
    return this.#recorder.change((it) => it.apply(words, size, values));
  }

  read(value: number): number {
    return this.#recorder.change((it) => it.read(value));
  }

  openLoop(): void {
    this.#recorder.change((it) => it.openLoop());
  }

  closeLoop(state: number[]): number {
    return this.#recorder.change((it) => it.closeLoop(state));
  }

  stopIf(value: number, comparison: string, limit: number, state: number[]): void {
    this.#recorder.change((it) => it.stopIf(value, comparison, limit, state));
  }

  build(results: number[], fuses: boolean): native.Pipeline {
    const pipeline = new Deferred(this.session, () => this.#recorder.now.build(results, fuses));
    return {
      start: (values, fetches, allocate) => this.session.start(values, fetches, (_, taken) => pipeline.now.start(taken, fetches, allocate) as native.Job),
      report: () => pipeline.made?.report() ?? [],
    };
  }
}
