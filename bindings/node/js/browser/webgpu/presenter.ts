// Draws a picture from its storage buffer on a canvas.

import type { WebGpu } from 'percell:glue';

import { refusal } from '../../error';
import type { Loose } from '../../loose';
import type { Resident } from '../../native';
import { read } from '../../result';

/** One triangle covers the canvas. The picture's width is the number of the instance, so the shader needs no uniforms. */
const SHADER = `
@group(0) @binding(0) var<storage> pixels: array<u32>;

struct Corner {
  @builtin(position) position: vec4f,
  @location(0) @interpolate(flat) width: u32,
}

@vertex fn cover(@builtin(vertex_index) index: u32, @builtin(instance_index) width: u32) -> Corner {
  return Corner(vec4f(f32(index & 1) * 4 - 1, f32(index >> 1) * 4 - 1, 0, 1), width);
}

@fragment fn paint(at: Corner) -> @location(0) vec4f {
  let rowStart = arrayLength(&pixels) - (u32(at.position.y) + 1) * at.width;
  let color = unpack4x8unorm(pixels[rowStart + u32(at.position.x)]);
  return vec4f(color.rgb * color.a, color.a);
}`;

export class Presenter {
  readonly #device: Loose;
  readonly #format: string = (navigator as Loose).gpu.getPreferredCanvasFormat();
  #pipeline: Loose;
  /** Where a picture is drawn first if its canvas already has a 2D context. */
  #spare?: OffscreenCanvas;

  constructor(private readonly gpu: WebGpu) {
    this.#device = gpu.handle();
  }

  /** Gives the context that it drew on. The canvas must have the picture's size. */
  present(picture: Resident, canvas: HTMLCanvasElement): unknown {
    const context = canvas.getContext('webgpu');
    if (context) {
      this.#draw(picture, context);
      return context;
    }
    const painter = canvas.getContext('2d');
    if (!painter) throw refusal('Output', "the kernel's canvas has a context that it can't draw on");
    const { width, height } = canvas;
    if (this.#spare?.width !== width || this.#spare.height !== height) this.#spare = new OffscreenCanvas(width, height);
    this.#draw(picture, (this.#spare as Loose).getContext('webgpu'));
    const frame = this.#spare.transferToImageBitmap();
    painter.save();
    painter.resetTransform();
    Object.assign(painter, { globalCompositeOperation: 'copy', globalAlpha: 1, filter: 'none', shadowColor: 'transparent' }).drawImage(frame, 0, 0);
    painter.restore();
    frame.close();
    return painter;
  }

  #draw(picture: Resident, context: Loose): void {
    const [device, [height, width]] = [this.#device, picture.layout().shape];
    const { maxTextureDimension2D: side, maxStorageBufferBindingSize: bytes } = device.limits;
    if (Math.max(width, height) > side || 4 * width * height > bytes) {
      throw refusal('Limit', `a picture of ${width} by ${height} pixels is too large for a canvas of this GPU, which allows ${side} a side and ${bytes} bytes`);
    }
    const buffer = this.gpu.handleOf(picture);
    if (!buffer) return this.#drawFetched(picture, context);
    const { device: configured, format } = context.getConfiguration?.() ?? {};
    // As in GPU.js's `webgpu` mode, the page shows through a pixel that isn't opaque.
    if (configured !== device || format !== this.#format) context.configure({ device, format: this.#format, alphaMode: 'premultiplied' });
    const pipeline = (this.#pipeline ??= this.#compile());
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginRenderPass({ colorAttachments: [{ view: context.getCurrentTexture().createView(), loadOp: 'clear', storeOp: 'store' }] });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries: [{ binding: 0, resource: { buffer, size: 4 * width * height } }] }));
    pass.draw(3, 1, 0, width);
    pass.end();
    device.queue.submit([encoder.finish()]);
  }

  /** A picture is on the host if its call read all of its results back, as a kernel map's does. */
  #drawFetched(picture: Resident, context: Loose): void {
    const uploaded = this.gpu.device().apply(['upload'], 0, [read(picture)]);
    try {
      this.#draw(uploaded, context);
    } finally {
      uploaded.release();
    }
  }

  #compile(): unknown {
    const module = this.#device.createShaderModule({ code: SHADER });
    return this.#device.createRenderPipeline({ layout: 'auto', vertex: { module }, fragment: { module, targets: [{ format: this.#format }] } });
  }
}
