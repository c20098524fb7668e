// From the type that a kernel declares to the values that a caller may give, and back.

import type { Input } from '../input';
import type { AnyFunction, Loose } from '../loose';
import type { Texture } from '../texture';
import type { IConstantsThis, ImageSource, Picture, Pixel, TypedArray } from '../types';
import type { IsUnknown, Numbers } from './results';

/** A texture that a kernel would see as `Cells`. A plain `Texture` says nothing of its cells, so it passes. */
export interface TextureArgument<Cells> extends Texture {
  readonly '~cells'?: Cells;
}

/** Marks a result of `reduce`, which a pipeline's kernel may read as `sum[0]`. */
export interface ReducedMark {
  readonly '~reduced'?: true;
}

export type PlainNumbers = readonly (number | boolean)[] | TypedArray;
export type NumbersArgument = PlainNumbers | Input | TextureArgument<PlainNumbers> | ReducedMark;
export type RowsArgument<Row> = readonly Argument<Row>[] | Input | TextureArgument<readonly Argument<Row>[]>;
export type PictureArgument<Row> = RowsArgument<Row> | Picture | ImageSource;
export type ObjectsArgument<Element> = readonly Argument<Element>[] | TextureArgument<readonly Argument<Element>[]>;

/** What may be given for a parameter or a constant that the kernel declares as `Declared`. */
export type Argument<Declared> =
  IsUnknown<Declared> extends true ? Declared
  : Declared extends Numbers ? NumbersArgument
  : Declared extends readonly (infer Element)[] ? ArrayArgument<Element>
  : Declared extends AnyFunction | Texture | Input ? Declared
  : Declared extends object ? ObjectArgument<Declared>
  : Declared;

type ArrayArgument<Element> =
  IsUnknown<Element> extends true ? PictureArgument<Loose> | NumbersArgument
  : [Element] extends [readonly (Numbers | Pixel)[]] ? PictureArgument<Element>
  : [Element] extends [ArrayLike<unknown> & object | Pixel] ? RowsArgument<Element>
  : ObjectsArgument<Element>;

// A kernel reads an array's first four elements as `r`, `g`, `b` and `a`.
type ObjectArgument<Declared> =
  | { readonly [Key in keyof Declared]: Argument<Declared[Key]> }
  | (Declared extends Pixel ? PlainNumbers : Declared extends ArrayLike<number> ? NumbersArgument : never);

export type Arguments<Declared extends Loose[]> = { [At in keyof Declared]: Argument<Declared[At]> };

/** What a kernel sees of a value. An `Input`'s type doesn't tell its dimensions, and a pixel has two spellings. */
export type Seen<Given> =
  IsUnknown<Given> extends true ? Loose
  : Given extends Texture ? CellsOf<Given>
  : Given extends Input | Picture | { getContext: unknown } | { currentSrc: unknown } | (ImageSource & { close: unknown }) ? Loose
  : Given extends TypedArray | AnyFunction ? Given
  : Given extends readonly unknown[] ? ([Given[number]] extends [Texture | Input | Picture] ? Seen<Given[number]>[] : Given)
  : Given extends object ? { [Key in keyof Given]: Seen<Given[Key]> }
  : Given;

/** A texture's cells. */
export type CellsOf<Given> = Given extends { readonly '~cells'?: infer Cells } ? (IsUnknown<Cells> extends true ? Loose : Cells) : Loose;

/** `this.constants`, from the setting. */
export type SeenConstants<Given> = [keyof Given] extends [never] ? IConstantsThis : { [Name in keyof Given]: Seen<Given[Name]> };

/** Any may be left out, since a kernel keeps those that it has had. Others may be added for its helpers. */
export type ConstantsArgument<Declared> = { readonly [Name in keyof Declared]?: Argument<Declared[Name]> } & IConstantsThis;
