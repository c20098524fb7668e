// Objects and strings as arguments and results, and the setting `scope`.

import { GPU, type Kernel, type KernelError, type Texture } from 'percell';

import { compiles, is } from './expect';

interface Particle { pos: number[]; mass: number; isAlive: boolean; look: { kind: 'metal' | 'glass' } }
interface Fetched { pos: Float32Array; mass: number; isAlive: boolean; look: { kind: 'metal' | 'glass' } }

class Point {
  constructor(public x: number, public y: number) {}
  plus(other: Point): Point { return new Point(this.x + other.x, this.y + other.y); }
}

const gpu = new GPU({ mode: 'cpu' });

export const advance = gpu.createKernel(function (all: Particle[], { dt }: { dt: number }): Particle {
  const it = all[this.thread.x];
  return { ...it, pos: it.pos.map((x) => x + dt) };
}, { output: [1] });

const start: Particle[] = [{ pos: [0, 0], mass: 1, isAlive: true, look: { kind: 'metal' } }];
const time = { dt: 1 };
is<Fetched[]>()(advance(advance(start, time), time));
const columns = advance.setFlat(true)(start, time);
is<Float32Array>()(columns.pos);
is<Float32Array>()(columns.mass);

const kept = advance.setFlat(false).setPipeline(true);
const texture = kept(kept(start, time), time);
is<Fetched[]>()(texture.toArray());
is<Float32Array>()(texture.field('mass').toArray());
is<Float32Array[]>()(texture.field('pos').toArray());
is<{ kind: 'metal' | 'glass' }[]>()(texture.field('look').toArray());
export const plain: [Kernel, Kernel, Texture] = [advance, kept, texture];

const total = gpu.createKernel(function (masses: number[]) { return masses[0]; });
total(texture.field('mass'));

const moved = gpu.createKernel(function (p: Point, how: 'once' | 'twice') { return how === 'once' ? p : p.plus(p); }, { output: [1] });
is<{ x: number; y: number }[]>()(moved(new Point(1, 2), 'twice'));

gpu.createKernel(function (a: number[][][][][]) { return a[0][0][0][0]; }, { output: [1] })([[[[Float32Array.of(1, 2)]]]]);
gpu.createKernel(function () { return is<string>()(this.constants.scene[0].kind) === 'metal'; }, { constants: { scene: [{ kind: 'metal' }] } });
is<Float32Array>()(gpu.createKernel(function () { return 1; }, { output: [1], scope: { n: 1, twice: (x: number) => 2 * x } })());
is<string | undefined>()((new Error() as KernelError).file);

compiles(() => {
  is<Fetched[][]>()(advance.setOutput([1, 1])(start, time));
  // @ts-expect-error It holds objects.
  total(texture);
  // @ts-expect-error There is no such property.
  texture.field('charge');
  // @ts-expect-error It holds numbers.
  advance(texture.field('mass'), time);
  // @ts-expect-error A property is missing.
  advance([{ pos: [0, 0] }], time);
  // @ts-expect-error There is no such kind.
  advance([{ ...start[0], look: { kind: 'wood' } }], time);
  // @ts-expect-error The kernel calls a method.
  moved({ x: 1, y: 2 }, 'once');
});
