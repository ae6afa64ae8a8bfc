import type { Allocation, Place } from './memory.js';

const alignment = 64;
const addressSpace = 2 ** 32;

interface Entry {
  start: number;
  end: number;
  allocation: Allocation;
}

/** Numbers the bytes of allocations, so that the engine can offset and compare places on the GPU as it does pointers. */
export class Addresses {
  /** In order. */
  readonly #entries: Entry[] = [];

  /** Returns the address of what `allocate` gives, or 0 if there are too few left. */
  add(bytes: number, allocate: () => Allocation): number {
    const entries = this.#entries;
    const length = (Math.floor(bytes / alignment) + 1) * alignment;
    const startOf = (index: number) => entries[index - 1]?.end ?? alignment;
    const fits = (index: number) => startOf(index) + length <= (entries[index]?.start ?? addressSpace);
    const index = fits(entries.length) ? entries.length : entries.findIndex((_, gap) => fits(gap));
    if (index < 0) return 0;
    const start = startOf(index);
    entries.splice(index, 0, { start, end: start + length, allocation: allocate() });
    return start;
  }

  remove(address: number): Allocation {
    return (this.#entries.splice(this.#indexOf(address), 1)[0] as Entry).allocation;
  }

  placeOf(address: number): Place {
    const entry = this.#entries[this.#indexOf(address)];
    if (!entry || address < entry.start || address >= entry.end)
      throw new RangeError(`no buffer has the address ${address}`);
    return { allocation: entry.allocation, offset: address - entry.start };
  }

  #indexOf(address: number): number {
    let low = 0;
    for (let high = this.#entries.length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if ((this.#entries[middle] as Entry).start <= address) low = middle;
      else high = middle;
    }
    return low;
  }
}
