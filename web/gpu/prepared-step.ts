import type { NativeStep } from '../engine/backend.js';
import type { Addresses } from './device/addresses.js';
import { type Bound, bind, type Located } from './device/binding.js';
import { Failure, toFailure } from './device/failure.js';
import type { Allocation, Memory } from './device/memory.js';
import type { Queue } from './device/queue.js';
import type { SizedNode } from './kernels/nodes.js';
import { operators } from './kernels/operators.js';
import { lastOf } from './kernels/shapes.js';
import { type Packed, Step, type Tuning } from './kernels/step.js';

export interface StepContext {
  memory: Memory;
  addresses: Addresses;
  queue: Queue;
  tuning: Tuning;
}

/** Steps that do the same for the same shapes are one to the engine, so each may have this many sets of addresses. */
const mostBindings = 1024;

/** A step, and its dispatches as they are bound for each set of addresses that it has run with. */
export class PreparedStep implements NativeStep {
  readonly #context: StepContext;
  readonly #step: Step;
  readonly #tables: Allocation[] = [];
  readonly #bindings = new Map<string, { bound: Bound[]; allocations: Allocation[] }>();
  /** A plan keeps its steps, so this fails each run. */
  readonly #failure: Failure | undefined;

  constructor(context: StepContext, node: SizedNode, packed: readonly (Packed | undefined)[]) {
    this.#context = context;
    this.#step = new Step(node, packed, {
      tuning: context.tuning,
      pageBytes: context.memory.pageBytes,
      hold: (words) => this.#hold(words),
    });
    try {
      operators.get(node.op)?.plan(this.#step);
    } catch (error) {
      this.#failure = toFailure(error);
    }
  }

  get scratchBytes(): number {
    return this.#step.scratchBytes;
  }

  get worksInPlace(): boolean {
    return this.#step.worksInPlace;
  }

  enqueue(operands: Uint32Array, scratch: number, rowStride: number, origin: number): void {
    const { queue } = this.#context;
    try {
      if (this.#failure) throw this.#failure;
      const key = `${operands.join()} ${scratch} ${rowStride}`;
      const known = this.#bindings.get(key);
      // An address may since have gone to another allocation.
      const isCurrent = known?.allocations.every(({ isLive }) => isLive);
      queue.step(known && isCurrent ? known.bound : this.#bind(key, [...operands, scratch], rowStride), origin);
    } catch (error) {
      const { code, message } = toFailure(error);
      queue.fail(Object.assign(new Failure(code, message), { origin }));
    }
  }

  release(): void {
    for (const table of this.#tables) this.#context.queue.free(table);
  }

  #hold(words: Int32Array): Allocation {
    const { memory, queue } = this.#context;
    const allocation = memory.allocate(words.byteLength);
    this.#tables.push(allocation);
    queue.write({ allocation, offset: 0 }, new Uint8Array(words.buffer, words.byteOffset, words.byteLength));
    return allocation;
  }

  #bind(key: string, slots: readonly number[], rowStride: number): Bound[] {
    const { memory, addresses } = this.#context;
    const { node, dispatches, expected } = this.#step;
    const allocations: Allocation[] = [];
    const locate = (slot: number): Located => {
      const place = addresses.placeOf(slots[slot] as number);
      allocations.push(place.allocation);
      const width = lastOf(node.outputs[0].dims);
      return slot === node.inputs.length && rowStride > 0 ? { ...place, width, gap: rowStride - width } : place;
    };
    const bound = dispatches.flatMap((dispatch) => (dispatch.isDone?.(slots) ? [] : bind(memory, dispatch, locate)));
    for (const dispatch of expected) bind(memory, dispatch, locate);
    if (this.#bindings.size >= mostBindings) this.#bindings.clear();
    this.#bindings.set(key, { bound, allocations });
    return bound;
  }
}
