// A kernel whose function and settings are known. It is an ordinary `Kernel` at run time.

import type { Kernel } from '../kernel';
import type { AnyFunction, Loose } from '../loose';
import type { IConstantsThis, IKernelFunctionThis, ISubKernel, ISubKernelArray, ISubKernelObject, Precision, ResultType, TypedArray } from '../types';
import type { Arguments, ConstantsArgument } from './arguments';
import type { Form, InMode, Result } from './results';
import type { FormOf, InstanceOf, IsDouble, IsOn, RankOf, Size, With } from './settings';

/**
 * `Values` are the function's parameters, `Cell` is what it returns, and `Constants` is its `this.constants`.
 *
 * A method whose type differs from `Kernel`'s has that one as a second overload, or this couldn't extend it.
 */
export interface TypedKernel<Values extends Loose[], Cell, Constants, In extends Form> extends Kernel<InMode<Result<Cell, In>, In>, Arguments<Values>> {
  run(...values: Arguments<Values>): InMode<Result<Cell, In>, In>;
  exec(...values: Arguments<Values>): Promise<Result<Cell, In>>;
  exec(...values: Arguments<Values>): Promise<Loose>;
  runInto<Target extends TypedArray>(target: Target, ...values: Arguments<Values>): InMode<Target, In>;
  runInto<Target extends TypedArray>(target: Target, ...values: Arguments<Values>): Target;
  getPixels(flip?: boolean): InMode<Uint8ClampedArray, In>;
  getPixels(flip?: boolean): Uint8ClampedArray;

  // GPU.js's programs give the type argument. With a constraint, it couldn't be called on a list of different kernels.
  // eslint-disable-next-line @typescript-eslint/no-unused-vars
  setConstants<Given>(constants: ConstantsArgument<Constants> | null): this;

  setOutput<Output extends Size | null>(output: Output): TypedKernel<Values, Cell, Constants, With<In, 'rank', RankOf<Output>>>;
  setOutput(output: Size | null): this;
  setPipeline<Flag extends boolean>(value: Flag): TypedKernel<Values, Cell, Constants, With<In, 'pipeline', IsOn<Flag>>>;
  setPipeline(value: boolean): this;
  setGraphical<Flag extends boolean>(value: Flag): TypedKernel<Values, Cell, Constants, With<In, 'graphical', IsOn<Flag>>>;
  setGraphical(value: boolean): this;
  setFlat<Flag extends boolean>(value: Flag): TypedKernel<Values, Cell, Constants, With<In, 'flat', IsOn<Flag>>>;
  setFlat(value: boolean): this;
  setAsyncMode<Flag extends boolean>(value: Flag): TypedKernel<Values, Cell, Constants, With<In, 'asyncMode', IsOn<Flag>>>;
  setAsyncMode(value: boolean): this;
  setPrecision<Name extends Precision | null>(value: Name): TypedKernel<Values, Cell, Constants, With<In, 'double', IsDouble<Name>>>;
  setPrecision(value: Precision | null): this;
  setResultType<Type extends ResultType | null>(Type: Type): TypedKernel<Values, Cell, Constants, With<In, 'array', InstanceOf<Type>>>;
  setResultType(Type: ResultType | null): this;
  addSubKernel(subKernel: ISubKernel): TypedKernel<Values, Cell, Constants, With<In, 'subKernels', true>>;
  addSubKernel(subKernel: ISubKernel): this;
  setSubKernels(subKernels: ISubKernel[] | null): TypedKernel<Values, Cell, Constants, With<In, 'subKernels', true>>;
  setSubKernels(subKernels: ISubKernel[] | null): this;

  // Their old names.
  setDimensions<Output extends Size>(output: Output): TypedKernel<Values, Cell, Constants, With<In, 'rank', RankOf<Output>>>;
  setDimensions(output: Size): this;
  setOutputToTexture<Flag extends boolean>(value: Flag): TypedKernel<Values, Cell, Constants, With<In, 'pipeline', IsOn<Flag>>>;
  setOutputToTexture(value: boolean): this;
}

export type CellFunction<Values extends Loose[], Cell, Constants> = (this: IKernelFunctionThis<Constants>, ...values: Values) => Cell;

/** The tuple makes TypeScript infer each function of an array by itself. */
export type SubKernelList = ISubKernelObject | ISubKernelArray | [ISubKernelArray[number], ...ISubKernelArray];

/** No settings were given. */
export type NoSettings = Record<never, never>;

/** The kernel of a function that is named by its type, as in `createKernel<typeof f>(f)`. */
export type KernelOf<Source extends AnyFunction, Settings> =
  TypedKernel<Parameters<Source>, ReturnType<Source>, ThisParameterType<Source> extends { constants: infer Constants } ? Constants : IConstantsThis, FormOf<Settings>>;
