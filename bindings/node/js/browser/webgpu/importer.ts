// Copies a page's images, videos and canvases to pictures on the GPU, without reading them.

import type { WebGpu } from 'percell:glue';

import { refusal } from '../../error';
import type { Loose } from '../../loose';
import type { Argument, Flat, Resident } from '../../native';

/** WebGPU copies images only to textures, and from those only in padded rows. So a shader packs the pixels. */
const SHADER = `
@group(0) @binding(0) var images: texture_2d_array<f32>;
@group(0) @binding(1) var<storage, read_write> pixels: array<u32>;

@compute @workgroup_size(8, 8) fn pack(@builtin(global_invocation_id) at: vec3u) {
  let size = textureDimensions(images);
  if (all(at.xy < size)) {
    pixels[(at.z * size.y + at.y) * size.x + at.x] = pack4x8unorm(textureLoad(images, at.xy, at.z, 0));
  }
}`;
const GROUP_SIDE = 8;

/** `GPUTextureUsage`'s `COPY_DST`, `TEXTURE_BINDING` and `RENDER_ATTACHMENT`. */
const USAGE = 0x02 | 0x04 | 0x10;

export interface Imported {
  pictures: Resident;
  /** It is rejected if they never got their pixels. */
  copied: Promise<void>;
}

export class Importer {
  readonly #device: Loose;
  #pipeline: Loose;
  /** The last image's texture, which the next frame of a video fits. */
  #texture: Loose;

  constructor(private readonly gpu: WebGpu) {
    this.#device = gpu.handle();
  }

  /** Nothing if it is no image, or one that WebGPU won't take. The host then reads it, or says why it can't. */
  import(value: Argument): Imported | undefined {
    if (typeof value !== 'object' || !('forEachImage' in value)) return undefined;
    const [device, [, width, height, count = 1]] = [this.#device, [...value.shape].reverse()];
    const { maxTextureDimension2D: side, maxTextureArrayLayers: layers, maxStorageBufferBindingSize: bytes } = device.limits;
    if (Math.max(width, height) > side || count > layers || 4 * width * height * count > bytes) return undefined;
    const pictures = this.gpu.blankPictures(value.shape);
    device.pushErrorScope('validation');
    device.pushErrorScope('out-of-memory');
    let isTaken = true;
    try {
      this.#copy(value, pictures, [width, height, count]);
    } catch {
      isTaken = false;
    }
    // The run itself reports a lost device.
    const answers = Promise.all([device.popErrorScope(), device.popErrorScope()]).catch(() => []);
    if (isTaken) return { pictures, copied: answers.then(([exhaustion, objection]) => this.#check(exhaustion, objection)) };
    pictures.release();
    return undefined;
  }

  #copy(images: Flat, pictures: Resident, [width, height, count]: number[]): void {
    const [device, last] = [this.#device, this.#texture];
    if (last?.width !== width || last.height !== height || last.depthOrArrayLayers !== count) {
      last?.destroy();
      this.#texture = device.createTexture({ size: [width, height, count], format: 'rgba8unorm', usage: USAGE });
    }
    images.forEachImage?.((source, at) => device.queue.copyExternalImageToTexture({ source }, { texture: this.#texture, origin: [0, 0, at] }, [width, height]));
    const pipeline = (this.#pipeline ??= device.createComputePipeline({ layout: 'auto', compute: { module: device.createShaderModule({ code: SHADER }) } }));
    const resources = [this.#texture.createView({ dimension: '2d-array' }), { buffer: this.gpu.handleOf(pictures), size: 4 * width * height * count }];
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries: resources.map((resource, binding) => ({ binding, resource })) }));
    pass.dispatchWorkgroups(Math.ceil(width / GROUP_SIDE), Math.ceil(height / GROUP_SIDE), count);
    pass.end();
    device.queue.submit([encoder.finish()]);
  }

  #check(exhaustion: unknown, objection?: { message: string }): void {
    if (!exhaustion && !objection) return;
    this.#texture?.destroy();
    this.#texture = undefined;
    throw exhaustion ? refusal('OutOfMemory', 'the GPU is out of memory for an image') : refusal('Device', `WebGPU refused an image: ${objection?.message}`);
  }
}
