// What a call gives, from what one cell returns and the form that the settings ask for.

import type { AnyFunction, Loose } from '../loose';
import type { Texture } from '../texture';
import type { Pixel, TypedArray } from '../types';

/** True of `any` and `unknown`. */
export type IsUnknown<Type> = unknown extends Type ? true : false;
export type Numbers = readonly (number | boolean)[] | TypedArray;

/** The settings that decide a result's type. A rank of `number`, or a flag of `boolean`, is not known. */
export interface Form {
  rank: number;
  pipeline: boolean;
  graphical: boolean;
  flat: boolean;
  asyncMode: boolean;
  double: boolean;
  /** The typed array of `resultType`, or `null`. */
  array: unknown;
  /** Whether sub-kernels were added by hand, which makes the result an object of unknown keys. */
  subKernels: boolean;
}

/**
 * Programs for GPU.js cast every result, as in `as number[]` or `as Texture`. TypeScript allows a cast if each of the
 * target's members might be present, so these are all optional and `unknown`. They make no assignment legal.
 */
export type CastTargets = { readonly [Key in keyof unknown[] | keyof Float32Array | keyof Texture | keyof Promise<unknown>]?: unknown };

// A plain `Texture` has no elements, so only the union lets a variable that held a result be given one.
export type Castable<Result> = IsUnknown<Result> extends true ? Loose : Result extends Texture ? Result | (Result & CastTargets) : Result & CastTargets;

/** A texture that a kernel sees as `Cells`, and whose `toArray` gives `Contents`. */
export interface TypedTexture<Cells, Contents = Cells> extends Texture<Castable<Contents>> {
  /** Exists only in the types. */
  readonly '~cells'?: Cells;
  clone(): TypedTexture<Cells, Contents>;
}

export interface ObjectTexture<Cell, In extends Form> extends TypedTexture<Grid<Cell, In>, Fetched<Cell, In>> {
  clone(): ObjectTexture<Cell, In>;
  // No call matches it. It is what TypeScript compares with `Texture`'s method, where the next would recurse without end.
  field(name: never): Texture;
  /** The texture of one property. */
  field<Name extends keyof Cell & string>(name: Name): Castable<TextureOf<Cell[Name], In>>;
}

/** Nests a row to the output's rank. */
export type Rows<Row, Rank> = number extends Rank ? Loose : Rank extends 1 ? Row : Rank extends 2 ? Row[] : Row[][];

/** Integers that no `f32` holds come in a `Float64Array`. A union of the two would have no callable `reduce`. */
type ArrayOf<In extends Form> = [In['array']] extends [null] ? If<In['double'], Float64Array, Float32Array> : In['array'];

export type If<Flag, Then, Else> = boolean extends Flag ? Loose : Flag extends true ? Then : Else;

type Missing = void | null;

// A `Pixel` may be an argument's vector, or an object that the kernel made.
type KindOf<Cell> =
  IsUnknown<Cell> extends true ? 'unknown'
  : [Cell] extends [Missing] ? 'nothing'
  : [Cell] extends [number | boolean | Missing] ? 'number'
  : [Cell] extends [Numbers | Missing] ? 'vector'
  : [Cell] extends [string | Missing] ? 'string'
  : [Extract<Cell, number | boolean | ArrayLike<unknown>>] extends [never] ? ([keyof Cell, Cell] extends [keyof Pixel, Pixel] ? 'unknown' : 'object')
  : 'unknown';

type DataKeys<Cell, Key extends keyof Cell> = IsUnknown<Cell[Key]> extends true ? Key : Cell[Key] extends AnyFunction ? never : Key;

/** One cell of an object result. */
export type PlainObject<Cell, Row> =
  IsUnknown<Cell> extends true ? Loose
  : Cell extends Numbers ? Row
  : Cell extends object ? { -readonly [Key in keyof Cell as DataKeys<Cell, Key>]: PlainObject<Cell[Key], Row> }
  : Cell;

/** An object result with `flat`. */
export type Columns<Cell, Row> =
  IsUnknown<Cell> extends true ? Loose
  : [Cell] extends [number | Numbers] ? Row
  : [Cell] extends [object] ? { -readonly [Key in keyof Cell as DataKeys<Cell, Key>]: Columns<Cell[Key], Row> }
  : Cell[];

export type Grid<Cell, In extends Form> = Rows<{
  unknown: Loose;
  nothing: Loose;
  number: ArrayOf<In>;
  vector: ArrayOf<In>[];
  string: Cell[];
  object: PlainObject<Exclude<Cell, Missing>, ArrayOf<In>>[];
}[KindOf<Cell>], In['rank']>;

type Flat<Cell, In extends Form> =
  KindOf<Cell> extends 'number' | 'vector' ? ArrayOf<In>
  : KindOf<Cell> extends 'object' | 'string' ? Columns<Exclude<Cell, Missing>, ArrayOf<In>>
  : Loose;

export type Fetched<Cell, In extends Form> = If<In['flat'], Flat<Cell, In>, Grid<Cell, In>>;

export type TextureOf<Cell, In extends Form> =
  KindOf<Cell> extends 'object' ? ObjectTexture<Exclude<Cell, Missing>, In> : TypedTexture<Grid<Cell, In>, Fetched<Cell, In>>;

export type PictureTexture = TypedTexture<Float32Array[][], Uint8ClampedArray>;

type Computed<Cell, In extends Form> = Castable<If<In['pipeline'], TextureOf<Cell, In>, KindOf<Cell> extends 'nothing' ? void : Fetched<Cell, In>>>;
type Single<Cell, In extends Form> = If<In['graphical'], Castable<If<In['pipeline'], PictureTexture, void>>, Computed<Cell, In>>;

/** What a kernel map's cell returns: its own value, and each sub-kernel's. */
export interface MappedCell<Root, SubKernels> {
  readonly '~root': Root;
  readonly '~subKernels': SubKernels;
}

type Mapped<Root, SubKernels, In extends Form> = { result: Single<Root, In> } & {
  -readonly [Key in keyof SubKernels as SubKernels extends readonly unknown[] ? ListKey<SubKernels, Key> : Key]:
  Computed<SubKernels[Key] extends (...values: Loose[]) => infer Cell ? Cell : Loose, In>;
};

type ListKey<List extends readonly unknown[], Key> = Extract<Key, number extends List['length'] ? number : `${number}`>;

/** What `exec` resolves to. */
export type Result<Cell, In extends Form> =
  In['subKernels'] extends false
    ? IsUnknown<Cell> extends true ? Single<Cell, In>
    : [Cell] extends [never] ? Loose
    : [Cell] extends [MappedCell<infer Root, infer SubKernels>] ? Mapped<Root, SubKernels, In>
    : Single<Cell, In>
  : Loose;

export type InMode<Value, In extends Form> = If<In['asyncMode'], Castable<Promise<Value>>, Value>;
