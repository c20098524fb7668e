// Published libraries, as they are, give in a kernel what they give in plain JavaScript.
'use strict';
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');

const { PACKAGE, numbers, range, refused } = require('./support');

const { GPU } = require(PACKAGE);

const WIDTH = 4;
const TOLERANCE = 1e-4;
const GPUS = ['cpu', 'gles3'].map((mode) => new GPU({ mode }));
/** For kernels that a software GPU takes many seconds to compile. */
const ONLY_CPU = GPUS.slice(0, 1);
const INPUTS = [0.125, 0.375, 0.625, 0.875];

/** Checks a function of a number between 0 and 1, in a kernel, against the function itself. */
function agrees(f, gpus = GPUS) {
  const expected = numbers(INPUTS.map((it) => f(it)));
  for (const gpu of gpus) {
    const got = numbers(gpu.createKernel(function (a) { return f(a[this.thread.x]); }, { output: [WIDTH] })(INPUTS));
    const snapped = got.map((it, at) => (Math.abs(it - expected[at]) <= TOLERANCE * Math.max(1, Math.abs(expected[at])) ? expected[at] : it));
    assert.deepEqual(snapped, expected, `${gpu.mode}: ${f}\ngives ${got}\nfor   ${expected}`);
  }
}

for (const [name, load] of [['required', async () => require('gl-matrix')], ['imported', () => import('gl-matrix/esm/index.js')]]) {
  describe(`gl-matrix, ${name}`, () => {
    test('vectors', async () => {
      const { vec2, vec3, vec4 } = await load();
      const light = vec3.normalize(vec3.create(), vec3.fromValues(1, 2, 3));
      agrees((t) => vec2.rotate(vec2.create(), vec2.lerp([], [1, 2], [5, -1], t), [1, 0], t));
      agrees((t) => {
        const v = vec3.fromValues(t, 1, -2);
        vec3.normalize(v, vec3.cross(v, v, light));
        return [...vec3.scaleAndAdd([], v, light, t), vec3.dot(v, [1, 1, 1]), vec3.dist(v, light), vec3.angle(v, [0, 0, 1])];
      });
      agrees((t) => vec4.max(vec4.create(), vec4.scale([], vec4.fromValues(1, -2, t, 4), t), vec4.clone([0.5, -1, 0, 2])));
    });

    test('matrices and quaternions', async () => {
      const { glMatrix, mat3, mat4, quat, vec3 } = await load();
      const projection = mat4.perspective(mat4.create(), 1, 1.5, 0.1, 100);
      agrees((t) => {
        const view = mat4.lookAt(mat4.create(), [t, 2, 5], [0, 0, 0], [0, 1, 0]);
        return vec3.transformMat4([], [1, t, 0], mat4.multiply([], projection, mat4.rotateY(view, view, glMatrix.toRadian(90 * t))));
      });
      agrees((t) => mat3.invert(mat3.create(), mat3.fromValues(2, t, 0, 1, 3, t, 0, 1, 4)));
      agrees((t) => vec3.transformQuat(vec3.create(), [1, 2, 3], quat.slerp([], quat.create(), quat.setAxisAngle([], [0, 0.6, 0.8], 2), t)));
    });
  });
}

test('wgpu-matrix', async () => {
  const { mat4, quat, vec3 } = await import('wgpu-matrix');
  agrees((t) => vec3.normalize(vec3.cross(vec3.create(t, 1, 2), [3, t, 1])));
  agrees((t) => vec3.transformMat4([1, 2, 3], mat4.inverse(mat4.translate(mat4.rotationZ(t), [t, 1, 0]))));
  agrees((t) => quat.fromEuler(t, 0.5, 1, 'zyx'));
});

describe('three', () => {
  test('vectors, matrices and quaternions', async () => {
    const { Matrix4, Quaternion, Vector3 } = await import('three');
    const [up, model] = [new Vector3(0, 1, 0), new Matrix4().makeRotationX(0.5).setPosition(1, 2, 3)];
    agrees((t) => new Vector3(t, 1, 2).cross(up).normalize().lerp(up, t).applyMatrix4(model).toArray());
    agrees((t) => up.clone().applyQuaternion(new Quaternion().slerp(new Quaternion().setFromAxisAngle(new Vector3(1, 0, 0), 2), t)).toArray());
    agrees((t) => new Matrix4().compose(up, new Quaternion(t, 0, 1, 1).normalize(), new Vector3(1, 2, 1)).multiply(model).invert().elements, ONLY_CPU);
  });

  test('colours, boxes and `MathUtils`', async () => {
    const THREE = await import('three');
    const [sky, box] = [new THREE.Color('skyblue'), new THREE.Box3(new THREE.Vector3(0, 0, 0), new THREE.Vector3(0.5, 1, 1))];
    agrees((t) => new THREE.Color().setHSL(t, 0.5, 0.5).lerp(sky, t).convertLinearToSRGB().toArray());
    agrees((t) => box.containsPoint(new THREE.Vector3(t, t, t)));
    agrees((t) => [THREE.MathUtils.smoothstep(t, 0.2, 0.8), THREE.MathUtils.mapLinear(t, 0, 1, 5, 9), THREE.MathUtils.pingpong(5 * t), THREE.MathUtils.degToRad(t)]);
  });
});

test('simplex-noise', () => {
  const { createNoise2D, createNoise3D } = require('simplex-noise');
  let seed = 1;
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const [flat, solid] = [createNoise2D(random), createNoise3D(random)];
  agrees((t) => range(3).reduce((sum, octave) => sum + flat(t * 2 ** octave, 0.3) / 2 ** octave, 0));
  agrees((t) => solid(7.3 * t, -t, 1.3));
});

test('d3-ease, d3-color and d3-interpolate', async () => {
  const [ease, { hsl, lab, rgb }, d3] = await Promise.all([import('d3-ease'), import('d3-color'), import('d3-interpolate')]);
  const spline = d3.interpolateBasis([1, 4, 2, 8]);
  agrees((t) => [ease.easeCubicInOut(t), ease.easeBounce(t), ease.easeElastic(t), ease.easeBack(t), ease.easePoly(t)]);
  agrees((t) => { const { r, g, b } = hsl(360 * t, 0.5, 0.5).rgb().brighter(); return [r, g, b, lab(rgb(255 * t, 30, 40)).l]; });
  agrees((t) => [spline(t), d3.interpolateRound(1, 50)(t), d3.interpolate(2, 5)(t), d3.interpolateHue(10, 300)(t)], ONLY_CPU);
});

test('lodash', () => {
  const [_, inRange, sumBy] = [require('lodash'), require('lodash/inRange'), require('lodash/sumBy')];
  agrees((t) => [_.clamp(5 * t, 1, 3), _.sum([t, 2, 3]), _.mean([t, 2])], ONLY_CPU);
  agrees((t) => [inRange(t, 0.2, 0.7), sumBy([t, 2], (v) => v * v)]);
});

test('complex.js', () => {
  const Complex = require('complex.js');
  agrees((t) => new Complex(t, 1).mul(2, 1).div(new Complex(1, t)).exp().toVector());
  agrees((t) => Complex.I.add(Complex(t, 0.25)).sqrt().abs());
});

test('complex.js in a loop', () => {
  const Complex = require('complex.js');
  agrees((t) => { let z = Complex.ZERO; for (let i = 0; i < 5; i++) z = z.mul(z).add(Complex(-t, 0.25)); return z.abs(); });
});

test("functions that use their module's scratch objects", async () => {
  const [{ quat }, { mat4 }, { Color, Ray, Sphere, Vector3 }] = [require('gl-matrix'), await import('wgpu-matrix'), await import('three')];
  const ball = new Sphere(new Vector3(0.5, 0, 4.5), 1.5);
  agrees((t) => quat.rotationTo([], [1, 0, 0], [t, 0.25, 0.5]));
  agrees((t) => mat4.lookAt([t, 2, 5], [0, 0, 0], [0, 1, 0]));
  agrees((t) => new Ray(new Vector3(), new Vector3(t, 0, 1).normalize()).intersectSphere(ball, new Vector3())?.z ?? -1);
  agrees((t) => [new Vector3(t, -1, 0).reflect(new Vector3(0, 0.6, 0.8)).y, new Color(t, 0.5, 0.25).offsetHSL(0.1, 0, 0).g]);
});

test('a function that assigns to a variable of its closure is refused', async () => {
  const between = (await import('d3-interpolate')).interpolateNumberArray([1, 2], [3, 5]);
  refused(() => GPUS[0].createKernel(function () { return between(0.5); }, { output: [1] })(), 'Kernel', /is declared outside[^]*d3-interpolate/);
});
