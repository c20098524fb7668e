// The entry of the WebGPU module's bundle, in which `percell:glue` is that module's.

import * as glue from 'percell:glue';

import { guardMethods, startLater } from '../instance';
import { Gpu } from './gpu';

[glue.Device, glue.Job, glue.Kernel, glue.Pipeline, glue.Recorder, glue.Resident, glue.WebGpu].forEach(guardMethods);

let starting: Promise<void> | undefined;

/** Opens a new device, and tests it. */
export async function open(): Promise<Gpu> {
  await (starting ??= startLater());
  return new Gpu(await glue.requestGpu());
}
