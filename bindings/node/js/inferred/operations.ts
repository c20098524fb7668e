// What operations and pipelines take and give.

import type { Loose } from '../loose';
import type { Texture } from '../texture';
import type { IPipelineRunShortcut, TypedArray } from '../types';
import type { Arguments, CellsOf, ReducedMark } from './arguments';
import type { Castable, If, IsUnknown, Numbers, Rows, TypedTexture } from './results';
import type { IsOn, Setting } from './settings';

export type Reduced = number & ReducedMark;

/** An operand's number of dimensions, or `number` if its type doesn't tell. */
export type Depth<Operand> =
  IsUnknown<Operand> extends true ? number
  : [Operand] extends [Texture] ? Depth<CellsOf<Operand>>
  : [Operand] extends [readonly (infer Row)[]] ? (IsUnknown<Row> extends true ? number : [Row] extends [number | boolean] ? 1 : Deeper<Depth<Row>>)
  : [Operand] extends [Numbers] ? 1
  : number;

type Deeper<Rank> = Rank extends 1 ? 2 : Rank extends 2 ? 3 : number;

/** A mask or indices may take up any of the values' dimensions, so only a list's result has a known rank. */
export type ListDepth<Operand> = Depth<Operand> extends 1 ? 1 : number;

/** The typed array that an operand's rows keep. Plain numbers come as `f32`s or doubles, by their values. */
export type KeptRow<Operand> =
  IsUnknown<Operand> extends true ? Loose
  : Operand extends Texture ? KeptRow<CellsOf<Operand>>
  : Operand extends { [Symbol.toStringTag]: infer Name } ? Extract<TypedArray, { [Symbol.toStringTag]: Name }>
  : Operand extends readonly (infer Row)[] ? KeptRow<Row>
  : Loose;

/** Sums of `f32`s are `f32`s. Any other's array depends on the values. */
export type SummedRow<Operand> = [KeptRow<Operand>] extends [Float32Array] ? KeptRow<Operand> : Loose;

type Contents<Row, Rank, Options> = If<IsOn<Setting<Options, 'flat'>>, Row, Rows<Row, Rank>>;

export type OperationTexture<Row, Rank, Options> = Castable<TypedTexture<Rows<IsUnknown<Row> extends true ? Float32Array : Row, Rank>, Contents<Row, Rank, Options>>>;

export type OperationOutput<Row, Rank, Options> =
  If<IsOn<Setting<Options, 'pipeline'>>, OperationTexture<Row, Rank, Options>, Castable<Contents<Row, Rank, Options>>>;

/** The result is untyped: a step's type says what its kernel gives alone, and a pipeline's settings override that. */
export interface TypedPipeline<Values extends Loose[]> extends Pick<IPipelineRunShortcut, Exclude<keyof IPipelineRunShortcut, 'setConstants'>> {
  (...values: Arguments<Values>): Promise<Loose>;
  /** It is recorded again at its next call. */
  setConstants(constants: Record<string, Loose>): this;
}
