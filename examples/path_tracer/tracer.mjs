// A path tracer. This file doesn't know of percell: the kernel, `shade`, reaches the rest by name, and gl-matrix too.

import { vec3 } from 'gl-matrix';

export const SAMPLES = 8;
export const BOUNCES = 5;
const CAMERA = { eye: [0, 2, 7], tilt: -0.17, zoom: 1.3 };

/** Random numbers from a hash of a counter, so that plain JavaScript draws the same ones. */
export class Random {
  constructor(seed) {
    this.counter = seed;
  }

  next() {
    this.counter = (this.counter + 0x9e3779b9) | 0;
    let bits = Math.imul(this.counter ^ (this.counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits >>> 8) / 2 ** 24;
  }

  direction() {
    const z = 2 * this.next() - 1;
    const angle = 2 * Math.PI * this.next();
    const across = Math.sqrt(1 - z * z);
    return vec3.fromValues(across * Math.cos(angle), across * Math.sin(angle), z);
  }
}

export class Ray {
  constructor(origin, direction) {
    this.origin = origin;
    this.direction = vec3.normalize(vec3.create(), direction);
  }

  /** From the eye, through a point of the picture. */
  static through(x, y, width, height) {
    const { eye, tilt, zoom } = CAMERA;
    return new Ray(vec3.clone(eye), [(x - width / 2) / height, (y - height / 2) / height + tilt * zoom, -zoom]);
  }

  at(distance) {
    return vec3.scaleAndAdd(vec3.create(), this.origin, this.direction, distance);
  }

  /** How far along it a sphere is, or `Infinity` if it misses. */
  distanceTo(centre, radius) {
    const offset = vec3.subtract(vec3.create(), centre, this.origin);
    const along = vec3.dot(offset, this.direction);
    const inside = radius * radius - vec3.squaredLength(offset) + along * along;
    if (inside < 0) return Infinity;
    const distance = along - Math.sqrt(inside);
    return distance > 1e-3 ? distance : Infinity;
  }

  /** The ray that leaves the sphere which this one hits at `distance`. */
  bounce(distance, centre, isMirror, roughness, random) {
    const point = this.at(distance);
    const normal = vec3.normalize(vec3.create(), vec3.subtract(vec3.create(), point, centre));
    const mirrored = vec3.scaleAndAdd(vec3.create(), this.direction, normal, -2 * vec3.dot(this.direction, normal));
    return new Ray(point, vec3.scaleAndAdd(vec3.create(), isMirror ? mirrored : normal, random.direction(), isMirror ? roughness : 0.99));
  }
}

export const sky = ({ direction }) => vec3.lerp(vec3.create(), [0.9, 0.85, 0.8], [0.3, 0.5, 0.9], Math.max(direction[1], 0) ** 0.5);

/** The light that comes back along a ray. */
function trace(scene, ray, random) {
  const tint = vec3.fromValues(1, 1, 1);
  for (let bounce = 0; bounce < BOUNCES; bounce++) {
    let hit = null;
    let nearest = Infinity;
    for (const sphere of scene) {
      const distance = ray.distanceTo(sphere.centre, sphere.radius);
      if (distance < nearest) [hit, nearest] = [sphere, distance];
    }
    if (!hit) return vec3.multiply(tint, tint, sky(ray));

    const { kind, colour, roughness = 0 } = hit.material;
    vec3.multiply(tint, tint, colour);
    if (kind === 'lamp') return tint;
    ray = ray.bounce(nearest, hit.centre, kind === 'metal', roughness, random);
  }
  return vec3.create();
}

/** One pixel's red, green and blue. */
export function shade(scene) {
  const { x, y } = this.thread;
  const sum = vec3.create();
  for (let sample = 0; sample < SAMPLES; sample++) {
    const random = new Random((y * this.output.x + x) * SAMPLES + sample);
    const ray = Ray.through(x + random.next(), y + random.next(), this.output.x, this.output.y);
    vec3.add(sum, sum, trace(scene, ray, random));
  }
  return vec3.scale(sum, sum, 1 / SAMPLES);
}
