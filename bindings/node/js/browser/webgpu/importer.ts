// Copies a page's image, video or canvas to a picture on the GPU, without reading it.

import type { WebGpu } from 'percell:glue';

import { refusal } from '../../error';
import type { Loose } from '../../loose';
import type { Argument, Resident } from '../../native';

/** WebGPU copies images only to textures, and from those only in padded rows. So a shader packs the pixels. */
const SHADER = `
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> pixels: array<u32>;

@compute @workgroup_size(8, 8) fn pack(@builtin(global_invocation_id) at: vec3u) {
  let size = textureDimensions(image);
  if (all(at.xy < size)) {
    pixels[(size.y - 1 - at.y) * size.x + at.x] = pack4x8unorm(textureLoad(image, at.xy, 0));
  }
}`;
const GROUP_SIDE = 8;

/** `GPUTextureUsage`'s `COPY_DST`, `TEXTURE_BINDING` and `RENDER_ATTACHMENT`. */
const USAGE = 0x02 | 0x04 | 0x10;

export interface Imported {
  picture: Resident;
  /** It is rejected if the picture never got its pixels. */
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
    if (typeof value !== 'object' || !('image' in value && value.image)) return undefined;
    const [device, [height, width]] = [this.#device, value.shape];
    const { maxTextureDimension2D, maxStorageBufferBindingSize } = device.limits;
    if (Math.max(width, height) > maxTextureDimension2D || 4 * width * height > maxStorageBufferBindingSize) return undefined;
    const picture = this.gpu.blankPicture(width, height);
    device.pushErrorScope('validation');
    device.pushErrorScope('out-of-memory');
    let isTaken = true;
    try {
      this.#copy(value.image, picture, width, height);
    } catch {
      isTaken = false;
    }
    // The run itself reports a lost device.
    const answers = Promise.all([device.popErrorScope(), device.popErrorScope()]).catch(() => []);
    if (isTaken) return { picture, copied: answers.then(([exhaustion, objection]) => this.#check(exhaustion, objection)) };
    picture.release();
    return undefined;
  }

  #copy(source: unknown, picture: Resident, width: number, height: number): void {
    const device = this.#device;
    if (this.#texture?.width !== width || this.#texture.height !== height) {
      this.#texture?.destroy();
      this.#texture = device.createTexture({ size: [width, height], format: 'rgba8unorm', usage: USAGE });
    }
    device.queue.copyExternalImageToTexture({ source }, { texture: this.#texture }, [width, height]);
    const pipeline = (this.#pipeline ??= device.createComputePipeline({ layout: 'auto', compute: { module: device.createShaderModule({ code: SHADER }) } }));
    const resources = [this.#texture.createView(), { buffer: this.gpu.handleOf(picture), size: 4 * width * height }];
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries: resources.map((resource, binding) => ({ binding, resource })) }));
    pass.dispatchWorkgroups(Math.ceil(width / GROUP_SIDE), Math.ceil(height / GROUP_SIDE));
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
