import type { KernelError } from './types';

/** An error like those that the addon throws. */
export function refusal(kind: string, message: string): KernelError {
  return Object.assign(new Error(message), { kind });
}

/** What is wrong with a value, as the end of a sentence. The caller who knows the value's name completes it. */
export class Malformed extends Error {}
