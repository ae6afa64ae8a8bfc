// A model's buffers, and the bind groups that refer to them.

import { usage } from '../../tensors/gpu-tensor.js';
import type { Failure } from './failure.js';
import { type Gpu, uniformBytes } from './gpu.js';

export interface Allocation {
  readonly id: number;
  /** 0 if it is borrowed. */
  readonly bytes: number;
  readonly pages: GPUBuffer[];
  /** The keys of the bind groups that it is in. */
  readonly groups: Set<string>;
  isLive: boolean;
  /** The number of the latest batch of queued work that uses it. */
  batch: number;
}

/** `offset` is in bytes. */
export interface Place {
  allocation: Allocation;
  offset: number;
}

export interface Page {
  allocation: Allocation;
  index: number;
}

const forTensors = usage.storage | usage.copyFrom | usage.copyTo;
const uniformBufferBytes = 2 ** 18;

export class Memory {
  readonly gpu: Gpu;
  readonly pageBytes: number;
  /** Each submission writes the uniforms of all its dispatches here. */
  readonly uniforms: Allocation;
  /** They stand in for absent operands. The first stays all zeros. */
  readonly blanks: { read: Allocation; written: Allocation };
  /** A submission's seal, and then what `report` in the shaders' library writes. */
  readonly status: Allocation;
  bytes = 0;
  readonly #live = new Set<Allocation>();
  readonly #groups = new Map<string, { group: GPUBindGroup; pages: readonly Page[] }>();
  /** WebGPU tells only later that a buffer could not be had. */
  readonly #broken = new Map<Allocation, Failure>();
  #checked: Promise<unknown> | undefined;
  #lastId = 0;

  constructor(gpu: Gpu, pageBytes = gpu.pageBytes) {
    this.gpu = gpu;
    this.pageBytes = pageBytes;
    this.uniforms = this.allocate(uniformBufferBytes, usage.uniform | usage.copyTo, uniformBufferBytes);
    this.blanks = { read: this.allocate(16), written: this.allocate(16) };
    this.status = this.allocate(32);
  }

  allocate(least: number, purposes: number = forTensors, pageBytes = this.pageBytes): Allocation {
    const bytes = Math.max(Math.ceil(least / 16), 1) * 16;
    const allocation: Allocation = { id: ++this.#lastId, bytes, pages: [], groups: new Set(), isLive: true, batch: 0 };
    const checked = this.gpu.check(() => {
      for (let left = bytes; left > 0; left -= pageBytes)
        allocation.pages.push(this.gpu.device.createBuffer({ size: Math.min(left, pageBytes), usage: purposes }));
    });
    this.#checked = Promise.all([checked, this.#checked]).then(([failure]) => {
      if (failure && allocation.isLive) this.#broken.set(allocation, failure);
    });
    this.#live.add(allocation);
    this.bytes += bytes;
    return allocation;
  }

  /** For a buffer that is another's to destroy. */
  borrow(buffer: GPUBuffer): Allocation {
    const allocation = {
      id: ++this.#lastId,
      bytes: 0,
      pages: [buffer],
      groups: new Set<string>(),
      isLive: true,
      batch: 0,
    };
    this.#live.add(allocation);
    return allocation;
  }

  /** Work that has been submitted is not disturbed. */
  free(allocation: Allocation): void {
    if (!this.#live.delete(allocation)) return;
    allocation.isLive = false;
    this.bytes -= allocation.bytes;
    this.#broken.delete(allocation);
    if (allocation.bytes > 0) for (const page of allocation.pages) page.destroy();
    for (const key of allocation.groups) {
      for (const page of this.#groups.get(key)?.pages ?? []) page.allocation.groups.delete(key);
      this.#groups.delete(key);
    }
  }

  freeAll(): void {
    for (const allocation of this.#live) this.free(allocation);
  }

  /** Why one of the allocations that are in use could not be made, if so. */
  async shortage(): Promise<Failure | undefined> {
    await this.#checked;
    return this.#broken.values().next().value;
  }

  /** Calls `visit` for each stretch of so many bytes that lies within one page. */
  forEachPiece(
    { allocation, offset }: Place,
    bytes: number,
    visit: (buffer: GPUBuffer, offset: number, length: number, done: number) => void,
  ): void {
    for (let done = 0; done < bytes; ) {
      const within = (offset + done) % this.pageBytes;
      const length = Math.min(bytes - done, this.pageBytes - within);
      visit(allocation.pages[Math.floor((offset + done) / this.pageBytes)] as GPUBuffer, within, length, done);
      done += length;
    }
  }

  /** It binds whole pages, so it serves any shapes and offsets. `access` is as for `Gpu.layout`, and `key` tells both it and the pages apart. */
  bindGroup(key: string, access: string, pages: readonly Page[]): GPUBindGroup {
    const known = this.#groups.get(key);
    if (known) return known.group;
    const resources = [
      { buffer: this.uniforms.pages[0] as GPUBuffer, size: uniformBytes },
      ...pages.map(({ allocation, index }) => ({ buffer: allocation.pages[index] as GPUBuffer })),
    ];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    const group = this.gpu.device.createBindGroup({ layout: this.gpu.layout(access), entries });
    this.#groups.set(key, { group, pages });
    for (const { allocation } of pages) allocation.groups.add(key);
    return group;
  }
}
