// A browser's WebGPU, as a device that can be used before its module has been fetched.

import type { Link } from '../../device';
import { refusal } from '../../error';
import type { Loose } from '../../loose';
import type { AsyncDevice } from '../../native';
import { DeferredKernel, DeferredRecorder } from './deferred';
import { Session } from './session';

const device: AsyncDevice = {
  report: () => Session.report(),
  prepare: () => void Session.current(),
  isAvailable: async () => Boolean(await (navigator as Loose).gpu.requestAdapter().catch(() => null)),
  kernel: (definition) => new DeferredKernel(Session.current(), definition),
  recorder: () => new DeferredRecorder(Session.current()),
  start: (words, size, values, fetches) => Session.current().start(values, fetches, (gpu, taken) => gpu.apply(words, size, taken, fetches)),
};

export function connectWebGpu(): Link {
  if (!(globalThis.navigator as Loose)?.gpu) {
    const cause = isSecureContext ? 'this browser lacks WebGPU, or has it turned off' : 'WebGPU needs a page from HTTPS or from localhost';
    throw refusal('Unavailable', `there is no \`navigator.gpu\`: ${cause}`);
  }
  return {
    addon: device,
    get epoch() {
      return Session.ended;
    },
  };
}
