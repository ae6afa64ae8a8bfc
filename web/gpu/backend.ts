import { TenrecError } from '../base/error.js';
import type { BackendFailure, NativeStep } from '../engine/backend.js';
import type { ProfileStep } from '../engine/bindings.js';
import type { GpuRequest, ModelBackend } from '../running/backend.js';
import type { NumericType } from '../tensors/element-types.js';
import { Addresses } from './device/addresses.js';
import { bind } from './device/binding.js';
import { Failure, toFailure } from './device/failure.js';
import type { Gpu } from './device/gpu.js';
import { Memory, type Place } from './device/memory.js';
import { Queue } from './device/queue.js';
import { bytesOnGpu, fromWords, toWords } from './elements.js';
import type { DeclaredNode, SizedNode } from './kernels/nodes.js';
import { operators } from './kernels/operators.js';
import type { Packed, Tuning } from './kernels/step.js';
import { PreparedStep, type StepContext } from './prepared-step.js';

/** A load waits for the GPU after so many bytes, since the browser holds a copy of all that is on its way. */
const mostBytesOnTheirWay = 2 ** 26;

/** One model's side of the GPU, as the engine drives it. */
export class GpuBackend implements ModelBackend {
  readonly isThrifty: boolean;
  readonly mustPay: boolean;
  readonly holdsState = false;
  readonly #context: StepContext;
  #heap: Uint8Array = new Uint8Array();
  /** While the model loads. */
  #bytesOnTheirWay: number | undefined = 0;

  constructor(gpu: Gpu, { fallback, tuning: forced }: GpuRequest, tuning: Tuning) {
    this.isThrifty = !forced?.isEager;
    this.mustPay = fallback === 'if-faster';
    const memory = new Memory(gpu, forced?.pageBytes);
    this.#context = { memory, tuning, addresses: new Addresses(), queue: new Queue(memory) };
  }

  get bytes(): number {
    return this.#context.memory.bytes;
  }

  get arrival(): Promise<void> | undefined {
    return this.#context.queue.arrival;
  }

  refusal(node: DeclaredNode): string | undefined {
    const operator = operators.get(node.op);
    return operator ? operator.refusal?.(node) : `the GPU has no ${node.op}`;
  }

  slotsToPack(node: DeclaredNode): number[] {
    const operator = operators.get(node.op);
    return [...node.inputs.keys()].filter((slot) => node.inputs[slot]?.isConstant && operator?.packing?.(node, slot));
  }

  pack(node: DeclaredNode, slot: number, weight: Uint8Array): Packed {
    const { memory, queue } = this.#context;
    const packing = operators.get(node.op)?.packing?.(node, slot);
    if (typeof packing !== 'object') return new DataView(weight.buffer, weight.byteOffset).getFloat32(0, true);
    const [given, packed] = [memory.allocate(weight.length), memory.allocate(4 * packing.count)];
    this.#send({ allocation: given, offset: 0 }, weight);
    const from = { place: given, count: weight.length / 4, type: 'f32' } as const;
    const dispatch = packing.dispatch(from, { ...from, place: packed, count: packing.count });
    try {
      queue.step(bind(memory, dispatch), 0);
    } catch (error) {
      queue.fail(toFailure(error));
    }
    queue.free(given);
    return packed;
  }

  prepare(node: SizedNode, packed: readonly unknown[]): NativeStep {
    return new PreparedStep(this.#context, node, packed as Packed[]);
  }

  allocate(bytes: number): number {
    return this.#context.addresses.add(bytes, () => this.#context.memory.allocate(bytes));
  }

  release(address: number): void {
    this.#context.queue.free(this.#context.addresses.remove(address));
  }

  upload(type: NumericType, elements: Uint8Array, to: number): void {
    if (elements.length === 0) return;
    try {
      this.#send(this.#context.addresses.placeOf(to), toWords(type, elements));
    } catch {
      this.#context.queue.fail(
        new Failure('out-of-memory', `there is no memory for a copy of ${elements.length} bytes`),
      );
    }
  }

  download(type: NumericType, count: number, from: number, to: number): void {
    if (count === 0) return;
    this.#context.queue.read({
      from: this.#context.addresses.placeOf(from),
      bytes: bytesOnGpu(type, count),
      deliver: (words, done) => fromWords(type, words, done, this.#heap.subarray(to)),
    });
  }

  run(heap: Uint8Array): boolean | BackendFailure {
    if (this.#bytesOnTheirWay !== undefined && this.#bytesOnTheirWay < mostBytesOnTheirWay) return true;
    this.#heap = heap;
    const outcome = this.#context.queue.poll();
    if (outcome && this.#bytesOnTheirWay) this.#bytesOnTheirWay = 0;
    return outcome;
  }

  abandon(): void {
    this.#context.queue.abandon();
  }

  async finishLoading(): Promise<void> {
    this.#bytesOnTheirWay = undefined;
    const failure = await this.#context.queue.settle();
    if (failure) throw new TenrecError(failure.code, `${failure.message}.`);
  }

  time(isWanted: boolean): void {
    this.#context.queue.time(isWanted);
  }

  withTimes(steps: ProfileStep[]): ProfileStep[] {
    const times = this.#context.queue.times.values();
    return steps.map((step) => (step.onGpu ? { ...step, milliseconds: times.next().value ?? 0 } : step));
  }

  dispose(): void {
    this.#context.queue.dispose();
    this.#context.memory.freeAll();
  }

  #send(to: Place, bytes: Uint8Array): void {
    this.#context.queue.write(to, bytes);
    if (this.#bytesOnTheirWay !== undefined) this.#bytesOnTheirWay += bytes.length;
  }
}
