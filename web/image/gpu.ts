// What making a tensor on the GPU and drawing one have in common.
import { refuseOption, TenrecError } from '../base/error.js';
import { usage } from '../tensors/gpu-tensor.js';
import type { Plane } from './format.js';
import type { Size } from './pixels.js';

export function checkDevice(gpu: unknown): GPUDevice {
  return typeof Object(gpu).createBuffer === 'function' ? (gpu as GPUDevice) : refuseOption('gpu', 'a GPUDevice');
}

export function checkLimits({ limits }: GPUDevice, { width, height }: Size, bytes = 0): void {
  const longest = limits.maxTextureDimension2D;
  const mostBytes = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize);
  if (Math.max(width, height) <= longest && bytes <= mostBytes) return;
  const most = bytes > mostBytes ? `${mostBytes} bytes in a tensor` : `${longest} pixels on a side`;
  throw new TenrecError('limit', `a picture of ${width} by ${height} is too large for this GPU, which allows ${most}.`);
}

/** Makes a thing once for each device, and keeps it for as long as the device is there. */
export function perDevice<Thing>(make: (device: GPUDevice) => Thing): (device: GPUDevice) => Thing {
  const things = new WeakMap<GPUDevice, Thing>();
  return (device) => things.get(device) ?? (things.set(device, make(device)).get(device) as Thing);
}

/** A job's uniforms start with `planes: array<Plane, 4>`. Channel 4 is brightness, and an unused plane has no step. */
export const planeStruct = 'struct Plane { @align(16) channel: i32, start: i32, step: i32, scale: f32, shift: f32 }';

const planeWords = 8;
const jobBytes = 192;

export const createJobBuffer = (device: GPUDevice) =>
  device.createBuffer({ size: jobBytes, usage: usage.uniform | usage.copyTo });

/** The planes are followed by the floats, and those by the integers. */
export function writeJob(device: GPUDevice, to: GPUBuffer, planes: Plane[], floats: number[], integers: number[]) {
  const asIntegers = new Int32Array(jobBytes / 4);
  const asFloats = new Float32Array(asIntegers.buffer);
  for (const [index, { letter, start, step, scale, shift }] of planes.entries()) {
    asIntegers.set(['RGBAL'.indexOf(letter), start, step], index * planeWords);
    asFloats.set([scale, shift], index * planeWords + 3);
  }
  asFloats.set(floats, 4 * planeWords);
  asIntegers.set(integers, 4 * planeWords + floats.length);
  device.queue.writeBuffer(to, 0, asIntegers);
}

/** The resources are bound in order, from 0. */
export function bindGroup(device: GPUDevice, pipeline: GPUPipelineBase, resources: GPUBindingResource[]): GPUBindGroup {
  const entries = resources.map((resource, binding) => ({ binding, resource }));
  return device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
}
