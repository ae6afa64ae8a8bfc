// Tensors whose elements are in a GPUBuffer. Only code that has a device imports this.
import { Resource } from '../base/disposable.js';
import { causedBy, TenrecError } from '../base/error.js';
import { dataLength, type NumericType, storageOf } from './element-types.js';
import type { GpuBuffer, GpuDevice, GpuFeed, Tensor } from './tensor.js';

/** WebGPU's flags. Node.js has no globals for them. */
export const usage = { mapRead: 1, copyFrom: 4, copyTo: 8, uniform: 64, storage: 128, queryResolve: 512 } as const;
export const mapForReading = 1;

export const byteLengthOf = (type: NumericType, dims: readonly number[]) =>
  dataLength(type, dims) * storageOf[type].array.BYTES_PER_ELEMENT;

/** With room for a whole last vector. */
export const bufferFor = (device: GpuDevice, bytes: number): GpuBuffer =>
  device.createBuffer({
    size: Math.max(Math.ceil(bytes / 16), 1) * 16,
    usage: usage.storage | usage.copyFrom | usage.copyTo,
  });

/** Copies the elements of any buffer that allows it, after all the work that has been submitted. */
export async function readBuffer<Type extends NumericType>(
  device: GpuDevice,
  { type, dims, buffer }: GpuFeed<Type>,
): Promise<Tensor<Type>> {
  const size = Math.ceil(byteLengthOf(type, dims) / 4) * 4;
  device.pushErrorScope('validation');
  device.pushErrorScope('out-of-memory');
  const staging = device.createBuffer({ size, usage: usage.mapRead | usage.copyTo });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, size);
  device.queue.submit([encoder.finish()]);
  const mapped = staging.mapAsync(mapForReading);
  mapped.catch(() => {});
  try {
    const [shortage, invalid] = await Promise.all([device.popErrorScope(), device.popErrorScope()]);
    if (shortage) throw new TenrecError('out-of-memory', `the GPU is out of memory: ${shortage.message.trim()}`);
    if (invalid) throw new TenrecError('invalid-input', `a tensor's buffer can't be read: ${invalid.message.trim()}`);
    await mapped;
    const data = new storageOf[type].array(staging.getMappedRange().slice(0), 0, dataLength(type, dims));
    return { type, dims: [...dims], data } as Tensor as Tensor<Type>;
  } catch (error) {
    throw causedBy(error, 'engine-failed', 'the GPU device was lost before a tensor could be read');
  } finally {
    staging.destroy();
  }
}

const copyingShader = `
@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  for (var index = id.x; index < arrayLength(&y); index += 64 * groups.x) { y[index] = x[index]; }
}`;
const copiers = new WeakMap<GpuDevice, GPUComputePipeline>();

/** For a target that only a shader may write. */
function copyByShader(device: GpuDevice, encoder: GPUCommandEncoder, buffers: GpuBuffer[], size: number): void {
  const pipeline =
    copiers.get(device) ??
    device.createComputePipeline({
      layout: 'auto',
      compute: { module: device.createShaderModule({ code: copyingShader }) },
    });
  copiers.set(device, pipeline);
  const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer, size } }));
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(Math.min(Math.ceil(size / 256), device.limits.maxComputeWorkgroupsPerDimension));
  pass.end();
}

/** It owns its buffer, which holds the elements as a typed array would. It outlives the model that made it. */
export class GpuTensor<Type extends NumericType = NumericType> extends Resource implements GpuFeed<Type> {
  readonly type: Type;
  readonly dims: readonly number[];
  readonly #device: GpuDevice;
  #buffer: GpuBuffer | undefined;

  /** @internal */
  constructor(device: GpuDevice, { type, dims, buffer }: GpuFeed<Type>) {
    super();
    this.type = type;
    this.dims = dims;
    this.#device = device;
    this.#buffer = buffer;
  }

  get buffer(): GpuBuffer {
    if (!this.#buffer) throw new TenrecError('disposed', 'the GPU tensor has been disposed.');
    return this.#buffer;
  }

  /** @internal */
  get device(): GpuDevice {
    return this.#device;
  }

  /** Copies the elements out of the GPU. */
  async read(): Promise<Tensor<Type>> {
    return readBuffer(this.#device, this);
  }

  /** @internal Copies the elements to the start of another buffer. `subject` names that in an error. */
  async copyInto(target: GpuBuffer, subject: string): Promise<void> {
    const { device, buffer } = this;
    const size = Math.ceil(byteLengthOf(this.type, this.dims) / 4) * 4;
    if (size === 0) return;
    device.pushErrorScope('validation');
    let fault: string | undefined;
    try {
      const encoder = device.createCommandEncoder();
      if (target.usage & usage.copyTo) encoder.copyBufferToBuffer(buffer, 0, target, 0, size);
      else copyByShader(device, encoder, [buffer, target], size);
      device.queue.submit([encoder.finish()]);
    } catch (error) {
      fault = Object(error).message;
    }
    const invalid = await device.popErrorScope();
    fault ??= invalid?.message.trim();
    if (fault) throw new TenrecError('invalid-input', `${subject} can't be written: ${fault}`);
  }

  dispose(): void {
    this.#buffer?.destroy();
    this.#buffer = undefined;
  }
}
