// Where a `GPU` and its kernels run, given their canvas and context. In Node those decide nothing.

import { Device } from './device';
import type { Kernel } from './kernel';
import type { Loose } from './loose';

export interface Target {
  canvas: Loose;
  context: Loose;
}

export interface Place extends Target {
  device: Device;
  /** Says that a `GPU` has left, and whether the place is gone as a result. */
  leave?(): boolean;
}

export function place(backend: string, target: Target): Place {
  return { ...target, device: Device.open(backend) };
}

/** The device for a kernel whose `GPU` is on `home`. */
export const deviceOf: (kernel: Kernel, home: Device) => Device = (_, home) => home;
