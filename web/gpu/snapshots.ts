// A run reads its inputs before it returns, but may reach the GPU much later. So a buffer that is fed is copied at once.
import { byteLengthOf, usage } from '../tensors/gpu-tensor.js';
import type { GpuFeed } from '../tensors/tensor.js';
import { Failure } from './device/failure.js';
import type { Gpu } from './device/gpu.js';
import type { Allocation, Memory } from './device/memory.js';
import { clamp, divideUp, roundUp } from './kernels/shapes.js';

export interface Snapshots {
  byPort: Map<number, Allocation>;
  checked: Promise<Failure | undefined>;
}

const threads = 128;

/** For a buffer that allows no copy. */
const copySource = /* wgsl */ `
@group(0) @binding(0) var<storage> given: array<u32>;
@group(0) @binding(1) var<storage, read_write> copy: array<u32>;
@compute @workgroup_size(${threads})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  for (var at = id.x; at < arrayLength(&given); at += groups.x * ${threads}) { copy[at] = given[at]; }
}`;

const copiers = new WeakMap<Gpu, GPUComputePipeline>();

export class Snapshotter {
  readonly #memory: Memory;
  /** What the latest run that has ended had for each input. */
  readonly #spares = new Map<number, Allocation>();
  /** So that a buffer which is fed again needs no new bind group. */
  readonly #groups = new WeakMap<Allocation, { buffer: GPUBuffer; size: number; group: GPUBindGroup }>();

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  canCopy({ type, dims, buffer }: GpuFeed): boolean {
    const canBind = (buffer.usage & usage.storage) !== 0 && byteLengthOf(type, dims) <= this.#memory.pageBytes;
    return canBind || (buffer.usage & usage.copyFrom) !== 0;
  }

  take(feeds: ReadonlyMap<number, GpuFeed>): Snapshots {
    const memory = this.#memory;
    const { gpu } = memory;
    const copies = Array.from(feeds, ([port, { type, dims, buffer }]) => {
      const size = roundUp(byteLengthOf(type, dims), 4);
      return { port, buffer, size, allocation: this.#roomFor(port, size) };
    });
    const checked = gpu.check(() => {
      const encoder = gpu.device.createCommandEncoder();
      for (const { buffer, size, allocation } of copies) {
        if ((buffer.usage & usage.copyFrom) === 0 && size > 0) this.#copyByShader(encoder, buffer, size, allocation);
        else
          memory.forEachPiece({ allocation, offset: 0 }, size, (page, offset, length, done) =>
            encoder.copyBufferToBuffer(buffer, done, page, offset, length),
          );
      }
      gpu.device.queue.submit([encoder.finish()]);
    });
    const blame = (failure: Failure | undefined) =>
      failure &&
      new Failure(
        'invalid-input',
        `a buffer that was fed may be destroyed, mapped or another device's. ${failure.message}`,
      );
    return { byPort: new Map(copies.map(({ port, allocation }) => [port, allocation])), checked: checked.then(blame) };
  }

  /** Once their run has ended. Those of one that failed may be what the GPU had no memory for. */
  giveBack({ byPort }: Snapshots, hasFailed: boolean): void {
    for (const [port, allocation] of byPort) {
      if (hasFailed || this.#spares.has(port)) this.#memory.free(allocation);
      else this.#spares.set(port, allocation);
    }
  }

  #roomFor(port: number, size: number): Allocation {
    const spare = this.#spares.get(port);
    this.#spares.delete(port);
    if (spare && spare.bytes >= size) return spare;
    if (spare) this.#memory.free(spare);
    // What has grown once, as a cache does, will again.
    return this.#memory.allocate(spare ? 1.5 * size : size);
  }

  #copyByShader(encoder: GPUCommandEncoder, buffer: GPUBuffer, size: number, allocation: Allocation): void {
    const { gpu } = this.#memory;
    const { device } = gpu;
    // This one can't wait for its compilation, and is a few lines.
    const pipeline =
      copiers.get(gpu) ??
      device.createComputePipeline({
        layout: 'auto',
        compute: { module: device.createShaderModule({ code: copySource }) },
      });
    copiers.set(gpu, pipeline);
    let bound = this.#groups.get(allocation);
    if (bound?.buffer !== buffer || bound.size !== size) {
      const entries = [buffer, allocation.pages[0] as GPUBuffer].map((each, binding) => ({
        binding,
        resource: { buffer: each, size },
      }));
      bound = { buffer, size, group: device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }) };
      this.#groups.set(allocation, bound);
    }
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bound.group);
    pass.dispatchWorkgroups(clamp(divideUp(size / 4, threads), 1, 4096));
    pass.end();
  }
}
