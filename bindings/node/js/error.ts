import type { KernelError } from './types';

/** An error like those that the addon throws. */
export function refusal(kind: string, message: string): KernelError {
  return Object.assign(new Error(message), { kind });
}
