// A result of the WebGPU module, which is read by a promise and drawn with no readback.

import { refusal } from '../../error';
import type { Loose } from '../../loose';
import type { Job, Layout, Resident } from '../../native';
import type { TypedArray } from '../../types';
import type { Gpu } from './gpu';

function synchronousRead(): never {
  throw refusal('Unsupported', "a texture from `webgpu` mode can't be read at once, as it would be here: use `await texture.toArray()`");
}

export class GpuResident implements Resident {
  /** `own` is the module's object, which only its kernels may be given. */
  constructor(readonly gpu: Gpu, readonly own: Resident, private readonly isOnHost: boolean) {}

  layout(): Layout {
    return this.own.layout();
  }

  exactType(): string {
    return this.isOnHost ? this.own.exactType() : synchronousRead();
  }

  readInto(fresh: TypedArray): void {
    return this.isOnHost ? this.own.readInto(fresh) : synchronousRead();
  }

  share(): GpuResident {
    return new GpuResident(this.gpu, this.own.share(), this.isOnHost);
  }

  column(name?: string): GpuResident {
    return new GpuResident(this.gpu, this.own.column(name), this.isOnHost);
  }

  clear(): void {
    this.own.clear();
  }

  release(): void {
    this.own.release();
  }

  async fetch(): Promise<Resident> {
    const job = this.gpu.start([], true, () => (this.own as Loose).fetch() as Job);
    await job.ended();
    return job.results()[0];
  }

  present(canvas: unknown): unknown {
    return this.gpu.presenter.present(this.own, canvas as HTMLCanvasElement);
  }
}
