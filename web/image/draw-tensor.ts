// What to-image-data.ts does, as a shader that draws on a canvas.
import { causedBy, TenrecError } from '../base/error.js';
import { checkOptionNames } from '../base/option-names.js';
import { describe, formatDims } from '../base/wording.js';
import type { NumericType } from '../tensors/element-types.js';
import { byteLengthOf, GpuTensor, usage } from '../tensors/gpu-tensor.js';
import type { GpuDevice, GpuFeed } from '../tensors/tensor.js';
import { type FormatOptions, pictureIn } from './format.js';
import { bindGroup, checkDevice, checkLimits, createJobBuffer, perDevice, planeStruct, writeJob } from './gpu.js';
import { imageOptionNames } from './options.js';
import type { HostInstance, Size } from './pixels.js';

export interface DrawOptions extends FormatOptions {
  /** The buffer's device. A tensor that Tenrec has made knows its own. */
  gpu?: GpuDevice | undefined;
}

export type Canvas = HostInstance<'HTMLCanvasElement'> | HostInstance<'OffscreenCanvas'>;

const byte = 'extractBits(words[at / 4], at % 4 * 8, 8)';

/** The element `at`, in WGSL. */
const elements: Partial<Record<NumericType, string>> = {
  float32: 'bitcast<f32>(words[at])',
  float16: 'unpack2x16float(words[at / 2])[at % 2]',
  uint8: byte,
  bool: byte,
  int32: 'i32(words[at])',
  int64: 'f32(i32(words[2 * at])) + 0x1p32 * f32(i32(words[2 * at + 1] + (words[2 * at] >> 31)))',
};

const drawing = (element: string) => `${planeStruct}
struct Job { planes: array<Plane, 4>, width: i32 }
@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage> words: array<u32>;

@vertex fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
  return vec4f(f32(corner % 2) * 4 - 1, f32(corner / 2) * 4 - 1, 0, 1);
}

@fragment fn paint(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
  var colour = vec4f(1);
  for (var index = 0; index < 4 && job.planes[index].step > 0; index++) {
    let plane = job.planes[index];
    let at = u32(plane.start + (i32(pixel.y) * job.width + i32(pixel.x)) * plane.step);
    let value = saturate(round((f32(${element}) - plane.shift) / plane.scale) / 255);
    if (plane.channel == 4) { colour = vec4f(vec3f(value), 1); } else { colour[plane.channel] = value; }
  }
  return vec4f(colour.rgb * colour.a, colour.a);
}`;

const toolsOf = perDevice((device) => ({
  job: createJobBuffer(device),
  format: navigator.gpu.getPreferredCanvasFormat(),
  pipelines: new Map<NumericType, GPURenderPipeline>(),
}));

function pipelineFor(device: GPUDevice, type: NumericType): GPURenderPipeline {
  const { pipelines, format } = toolsOf(device);
  let pipeline = pipelines.get(type);
  if (!pipeline) {
    const module = device.createShaderModule({ code: drawing(elements[type] as string) });
    const fragment = { module, targets: [{ format }] };
    pipeline = device.createRenderPipeline({ layout: 'auto', vertex: { module }, fragment });
    pipelines.set(type, pipeline);
  }
  return pipeline;
}

/** Returns how many bytes of its buffer to bind. */
function checkGpuTensor(tensor: GpuFeed): number {
  const { type, dims, buffer } = Object(tensor) as GpuFeed;
  const refuse = (fault: string) => new TenrecError('invalid-input', `the tensor ${fault}.`);
  if (!(Object(buffer).usage & usage.storage))
    throw refuse('has no GPUBuffer with the usage STORAGE. For a tensor on the CPU, use toImageData');
  if (!Object.hasOwn(elements, type)) {
    const types = Object.keys(elements).join(', ');
    throw new TenrecError('unsupported', `a tensor of ${String(type)} can't be drawn, only one of ${types}.`);
  }
  if (!Array.isArray(dims) || !dims.every((size) => Number.isSafeInteger(size) && size >= 0))
    throw refuse('must have dims that are whole numbers');
  const bytes = Math.ceil(byteLengthOf(type, dims) / 4) * 4;
  if (buffer.size >= bytes) return bytes;
  throw refuse(`is ${type} ${formatDims(dims)}, which takes ${bytes} bytes, but its buffer has ${buffer.size}`);
}

function textureOf(canvas: Canvas, device: GPUDevice, { width, height }: Size): GPUTexture {
  if (typeof Object(canvas).getContext !== 'function')
    throw new TenrecError('invalid-input', `the canvas is ${describe(canvas)}, not a canvas.`);
  const context = (canvas as OffscreenCanvas).getContext('webgpu') as GPUCanvasContext | null;
  if (!context) throw new TenrecError('invalid-input', 'the canvas already has a context of another kind than WebGPU.');
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const { format } = toolsOf(device);
  const current = context.getConfiguration?.();
  if (current?.device !== device || current.format !== format || current.alphaMode !== 'premultiplied')
    context.configure({ device, format, alphaMode: 'premultiplied' });
  return context.getCurrentTexture();
}

/**
 * Gives the canvas the size of a GPU tensor, and draws what `toImageData` would give. The tensor may be disposed of as
 * soon as this returns. The promise tells whether the GPU accepted the work.
 */
export async function drawTensor(tensor: GpuFeed, canvas: Canvas, options?: DrawOptions): Promise<void> {
  checkOptionNames(options, imageOptionNames);
  const size = checkGpuTensor(tensor);
  const device = tensor instanceof GpuTensor ? tensor.device : checkDevice(options?.gpu);
  const picture = pictureIn(tensor, options ?? {});
  checkLimits(device, picture, size);
  let invalid: Promise<GPUError | null>;
  device.pushErrorScope('validation');
  try {
    const view = textureOf(canvas, device, picture).createView();
    const { job } = toolsOf(device);
    const pipeline = pipelineFor(device, tensor.type);
    writeJob(device, job, picture.planes, [], [picture.width]);
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: 'clear', storeOp: 'store' }] });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bindGroup(device, pipeline, [{ buffer: job }, { buffer: tensor.buffer, size }]));
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
  } catch (error) {
    throw causedBy(error, 'invalid-input', 'the tensor could not be drawn');
  } finally {
    // A lost device draws nothing, and the model's next run says so.
    invalid = device.popErrorScope().catch(() => null);
  }
  const fault = await invalid;
  if (fault) throw causedBy(fault, 'invalid-input', 'the tensor could not be drawn');
}
