// Arguments that are on another device: another mode's, or one that was lost.

import { refusal } from '../../error';
import type { Argument, Resident, Squeezed } from '../../native';
import { holdsNumbers, read } from '../../result';
import { isTyped } from '../../rows';

/** The result that an argument stands for, if it is on a device. */
export function residentOf(value: Argument): Resident | undefined {
  if (typeof value !== 'object' || isTyped(value) || 'values' in value || 'leaves' in value) return undefined;
  return 'resident' in value ? value.resident : value;
}

export function isOfWebGpu(resident: Resident | undefined): boolean {
  return resident?.fetch !== undefined;
}

export function staleTexture(): Error {
  return refusal('DeviceLost', 'the texture is stale: its GPU device was lost');
}

/** An argument, with the elements of any result read back. */
export function onHost(value: Argument): Argument {
  const resident = residentOf(value);
  if (!resident) return value;
  if (!holdsNumbers(resident.layout())) throw refusal('Argument', "a texture of objects can't go to a kernel of another mode: pass its `toArray()`");
  const fetched = read(resident);
  return { ...fetched, shape: fetched.shape.slice((value as Partial<Squeezed>).dropped) };
}
