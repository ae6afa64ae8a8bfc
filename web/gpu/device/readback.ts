import { mapForReading, usage } from '../../tensors/gpu-tensor.js';
import type { Allocation, Memory, Place } from './memory.js';

export interface Read {
  from: Place;
  bytes: number;
  /** Takes the bytes from `done` on. They hold only during the call. */
  deliver(piece: Uint8Array, done: number): void;
}

/** Brings any number of reads back through one mapped buffer, which it keeps for the next. */
export class Readback {
  readonly #memory: Memory;
  #staging: Allocation | undefined;
  #reads: readonly Read[] = [];
  /** The pages that are mapped, or are about to be. */
  #mapped: GPUBuffer[] = [];

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  encode(encoder: GPUCommandEncoder, reads: readonly Read[]): void {
    const memory = this.#memory;
    const bytes = reads.reduce((sum, read) => sum + read.bytes, 0);
    if (!this.#staging || this.#staging.bytes < bytes) {
      const spare = (this.#staging?.bytes ?? 0) / 4;
      if (this.#staging) memory.free(this.#staging);
      this.#staging = memory.allocate(bytes + spare, usage.mapRead | usage.copyTo);
    }
    this.#reads = reads;
    this.#forEachRead(({ from, bytes }, { allocation, offset }) =>
      memory.forEachPiece(from, bytes, (source, start, length, before) =>
        memory.forEachPiece({ allocation, offset: offset + before }, length, (target, at, size, done) =>
          encoder.copyBufferToBuffer(source, start + done, target, at, size),
        ),
      ),
    );
    this.#mapped = this.#staging.pages.slice(0, Math.ceil(bytes / memory.pageBytes));
  }

  /** Once what was encoded has been submitted. */
  map(): Promise<unknown> {
    return Promise.all(this.#mapped.map((page) => page.mapAsync(mapForReading)));
  }

  /** Once it is mapped. */
  deliver(): void {
    const contents = new Map(this.#mapped.map((page) => [page, page.getMappedRange()]));
    this.#forEachRead(({ bytes, deliver }, place) =>
      this.#memory.forEachPiece(place, bytes, (page, start, length, done) =>
        deliver(new Uint8Array(contents.get(page) as ArrayBuffer, start, length), done),
      ),
    );
  }

  unmap(): void {
    for (const page of this.#mapped.splice(0)) if (page.mapState !== 'unmapped') page.unmap();
    this.#reads = [];
  }

  /** Unless it is in use. */
  shrink(): void {
    if (!this.#staging || this.#mapped.length > 0) return;
    this.#memory.free(this.#staging);
    this.#staging = undefined;
  }

  #forEachRead(visit: (read: Read, place: Place) => void): void {
    let offset = 0;
    for (const read of this.#reads) {
      visit(read, { allocation: this.#staging as Allocation, offset });
      offset += read.bytes;
    }
  }
}
