// Reads a result's form from the type of a kernel's settings.

import type { IKernelSettings, OutputDimensions } from '../types';
import type { Form, IsUnknown } from './results';

/** The tuples make TypeScript infer `[3, 3]` with its length. */
export type Size = readonly [number] | readonly [number, number] | readonly [number, number, number] | OutputDimensions;

export interface InferredSettings extends IKernelSettings {
  output?: Size | null;
}

export type RankOf<Output> =
  IsUnknown<Output> extends true ? number
  : Output extends { length: infer Length extends number } ? Length
  : Output extends { z: number } ? 3
  : 'z' extends keyof Output ? number
  : Output extends { y: number } ? 2
  : 'y' extends keyof Output ? number
  : Output extends { x: number } ? 1
  : number;

export type IsOn<Value> = IsUnknown<Value> extends true ? boolean : Value extends true ? true : false;
export type IsDouble<Precision> = IsUnknown<Precision> extends true ? boolean : Precision extends 'double' ? true : false;
export type InstanceOf<Type> = IsUnknown<Type> extends true ? Type : Type extends { prototype: infer Instance } ? Instance : null;

/** A missing one is `false`, since without `strictNullChecks` `undefined` extends everything. */
export type Setting<Settings, Name> = Name extends keyof Settings ? Settings[Name] : false;

// The conditional makes an editor show the form, and not the settings that it came from.
export type FormOf<Settings> = [Settings] extends [unknown] ? {
  rank: RankOf<Setting<Settings, 'output'>>;
  pipeline: IsOn<Setting<Settings, 'pipeline'>>;
  graphical: IsOn<Setting<Settings, 'graphical'>>;
  flat: IsOn<Setting<Settings, 'flat'>>;
  asyncMode: IsOn<Setting<Settings, 'asyncMode'>>;
  double: IsDouble<Setting<Settings, 'precision'>>;
  array: InstanceOf<Setting<Settings, 'resultType'>>;
  subKernels: 'subKernels' extends keyof Settings ? true : false;
} : never;

/** A form after one setter. */
export type With<In extends Form, Name extends keyof Form, Value extends Form[Name]> =
  { [Key in keyof Form]: Key extends Name ? Value : In[Key] } extends infer Changed extends Form ? Changed : never;
