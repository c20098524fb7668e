// The WebGPU module as a script.

import { HANDOVER } from './handover';
import { open } from './module';

Object.assign(globalThis, { [HANDOVER]: { open } });
