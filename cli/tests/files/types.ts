// Most of TypeScript's syntax. Node runs it, once compiled, with the results that the test expects.
/* eslint-disable @typescript-eslint/no-unused-vars, @typescript-eslint/no-namespace, @typescript-eslint/no-explicit-any, prefer-const */
import type { Missing } from 'a-package';
import { IKernelFunctionThis } from 'gpu.js';

interface Sized { area(): number }
type Pair<T = number> = readonly [T, T];
declare const elsewhere: number;
declare function never(x: number): void;
namespace OnlyTypes { export type Id = number; }

export enum Flag { None, Red = 1 << 2, Green, Both = Red | Green | 8, 'a b' }
const enum Mode { Fast = 'fast', Slow = 'slow' }

export abstract class Shape<T> implements Sized {
  private static made: number = 7;
  declare label: T;
  protected extra?: number
  [key: string]: unknown;
  constructor(public readonly scale: number, protected offset = 1) {}
  abstract area(): number;
  public get size(): number { return this.area() * this.scale + this.offset + Shape.made; }
}

class Square extends Shape<string> implements Sized {
  constructor(private side: number) {
    super(2)
  }
  override area(): number { return this.side ** 2; }
}

function pick(x: number): number;
function pick<T>(x: T, y?: T): T;
function pick(x: any, y?: any) { return y ?? x; }

const first = <T,>(
  pair: Pair<T>,
): /* é */
  T => pair[0]!;

export default function kernel(this: IKernelFunctionThis, a: number[], mode: Mode = Mode.Fast): number[] {
  let late!: number;
  late = (a as number[])[this.thread.x] satisfies number as OnlyTypes.Id
  const sum = <number>late + first<number>([10, 20] as const);
  return [new Square(late).size, pick<number>(sum), Flag.Both + Flag['a b'] + Flag.None, mode === Mode.Fast && Flag[5] === 'Green' ? 1 : 0];
}
