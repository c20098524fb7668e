// What `kernels.ts` imports.

export const GAIN = 1.5;
export const TAPS = [0.25, 0.5, 0.25];

export enum Kind { Matte, Metal, Glass = 5 }

export const lerp = (from: number, to: number, t = 0.5): number => from + (to - from) * t;

export function total(...values: number[]): number {
  let sum = 0;
  for (const value of values) sum += value * GAIN;
  return sum;
}

export class Shape {
  static made = 3;
  weight = 2;
  constructor(public sides: number) {}
  static triangle(): Shape { return new Shape(3); }
  get corners(): number { return this.sides; }
  area(): number { return 1; }
  cost(): number { return this.area() * this.weight + this.corners; }
}

export default function cube(v: number): number {
  return v ** 3;
}
