import { clock } from '../../base/pacing.js';
import { mapForReading, usage } from '../../tensors/gpu-tensor.js';
import type { Allocation, Memory } from './memory.js';

const mostTimestamped = 256;
const timestampBytes = 8;

/** Times dispatches: by the GPU's own timestamps, or where it has none, by waiting for each. */
export class Timer {
  /** How many dispatches a submission may have. */
  readonly capacity: number;
  readonly #memory: Memory;
  readonly #stamps: { queries: GPUQuerySet; resolved: Allocation; mapped: Allocation } | undefined;
  #submittedAt = 0;

  constructor(memory: Memory) {
    const { device } = memory.gpu;
    this.#memory = memory;
    this.capacity = device.features.has('timestamp-query') ? mostTimestamped : 1;
    if (this.capacity === 1) return;
    const count = 2 * mostTimestamped;
    const allocate = (purposes: number) => memory.allocate(count * timestampBytes, purposes, Infinity);
    this.#stamps = {
      queries: device.createQuerySet({ type: 'timestamp', count }),
      resolved: allocate(usage.queryResolve | usage.copyFrom),
      mapped: allocate(usage.mapRead | usage.copyTo),
    };
  }

  /** For the pass that holds only the submission's dispatch with this number. */
  describePass(index: number): GPUComputePassDescriptor {
    if (!this.#stamps) return {};
    const indices = { beginningOfPassWriteIndex: 2 * index, endOfPassWriteIndex: 2 * index + 1 };
    return { timestampWrites: { querySet: this.#stamps.queries, ...indices } };
  }

  endSubmission(encoder: GPUCommandEncoder, count: number): void {
    this.#submittedAt = clock();
    if (!this.#stamps) return;
    const { queries, resolved, mapped } = this.#stamps;
    const [from, to] = [resolved.pages[0], mapped.pages[0]] as [GPUBuffer, GPUBuffer];
    encoder.resolveQuerySet(queries, 0, 2 * count, from, 0);
    encoder.copyBufferToBuffer(from, 0, to, 0, 2 * count * timestampBytes);
  }

  /** Of the latest submission's dispatches, in milliseconds. */
  async read(count: number): Promise<number[]> {
    const buffer = this.#stamps?.mapped.pages[0];
    if (!buffer) {
      await this.#memory.gpu.device.queue.onSubmittedWorkDone();
      return [clock() - this.#submittedAt];
    }
    await buffer.mapAsync(mapForReading);
    const stamps = new BigInt64Array(buffer.getMappedRange().slice(0));
    buffer.unmap();
    const nanoseconds = (index: number) => Number((stamps[2 * index + 1] as bigint) - (stamps[2 * index] as bigint));
    // A GPU may reset its counter at any time.
    return Array.from({ length: count }, (_, index) => Math.max(nanoseconds(index), 0) / 1e6);
  }

  dispose(): void {
    if (!this.#stamps) return;
    this.#stamps.queries.destroy();
    this.#memory.free(this.#stamps.resolved);
    this.#memory.free(this.#stamps.mapped);
  }
}
