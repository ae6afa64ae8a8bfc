import { TenrecError } from '../base/error.js';
import type { BackendFailure, NativeStep, WeightReceiver } from '../engine/backend.js';
import type { ProfileStep } from '../engine/bindings.js';
import type { DivertedRun, GpuRequest, ModelBackend, RunWishes } from '../running/backend.js';
import { type NumericType, storageOf } from '../tensors/element-types.js';
import { Addresses } from './device/addresses.js';
import { Failure } from './device/failure.js';
import type { Gpu } from './device/gpu.js';
import { Memory } from './device/memory.js';
import { Queue } from './device/queue.js';
import { divert } from './diverting.js';
import { bytesOnGpu, fromWords, toWords } from './elements.js';
import type { DeclaredNode, SizedNode } from './kernels/nodes.js';
import { operators } from './kernels/operators.js';
import type { Packed, Tuning } from './kernels/step.js';
import { Packer, packingOf } from './packing.js';
import { Ports } from './ports.js';
import { PreparedStep, type StepContext } from './prepared-step.js';

/** A load waits for the GPU after so many bytes. */
const mostBytesOnTheirWay = 2 ** 26;

/** One model's side of the GPU, as the engine drives it. */
export class GpuBackend implements ModelBackend {
  readonly isThrifty: boolean;
  readonly mustPay: boolean;
  readonly #context: StepContext;
  #heap: Uint8Array = new Uint8Array();
  readonly #ports: Ports;
  /** While the model loads. */
  #packer: Packer | undefined;

  constructor(gpu: Gpu, { fallback, tuning: forced }: GpuRequest, tuning: Tuning) {
    this.isThrifty = !forced?.isEager;
    this.mustPay = fallback === 'if-faster';
    const memory = new Memory(gpu, forced?.pageBytes);
    this.#context = { memory, tuning, addresses: new Addresses(), queue: new Queue(memory) };
    this.#ports = new Ports(this.#context);
    this.#packer = new Packer(this.#context);
  }

  get device(): GPUDevice {
    return this.#context.memory.gpu.device;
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
    return [...node.inputs.keys()].filter((slot) => packingOf(node, slot));
  }

  pack(node: DeclaredNode, slot: number, identity: number): WeightReceiver<Packed> {
    return (this.#packer as Packer).pack(node, slot, identity);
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

  upload(type: NumericType, elements: Uint8Array, address: number, port: number): void {
    if (elements.length === 0) return;
    const { addresses, queue } = this.#context;
    const to = addresses.placeOf(address);
    if (this.#ports.upload(port, (8 * elements.length) / storageOf[type].bits, to)) return;
    if (this.#packer) this.#packer.bytesOnTheirWay += elements.length;
    try {
      queue.write(to, toWords(type, elements));
    } catch {
      queue.fail(new Failure('out-of-memory', `there is no memory for a copy of ${elements.length} bytes`));
    }
  }

  download(type: NumericType, count: number, address: number, to: number, port: number): void {
    if (count === 0) return;
    const from = this.#context.addresses.placeOf(address);
    if (this.#ports.download(port, type, count, from)) return;
    const deliver = (words: Uint8Array, done: number) => fromWords(type, words, done, this.#heap.subarray(to));
    this.#context.queue.read({ from, bytes: bytesOnGpu(type, count), deliver });
  }

  run(heap: Uint8Array): boolean | BackendFailure {
    if (this.#packer && this.#packer.bytesOnTheirWay < mostBytesOnTheirWay) return true;
    this.#heap = heap;
    const outcome = this.#context.queue.poll();
    if (outcome && this.#packer) this.#packer.bytesOnTheirWay = 0;
    return outcome;
  }

  abandon(): void {
    this.#context.queue.abandon();
    this.#ports.dropResults();
  }

  async finishLoading(): Promise<void> {
    this.#packer = undefined;
    const failure = await this.#context.queue.settle();
    if (failure) throw new TenrecError(failure.code, `${failure.message}.`);
  }

  divert(wishes: RunWishes): DivertedRun | undefined {
    return divert(this.device, this.#ports, wishes);
  }

  begin(isTimed: boolean): void {
    this.#ports.diversions = undefined;
    this.#context.queue.time(isTimed);
  }

  withTimes(steps: ProfileStep[]): ProfileStep[] {
    const times = this.#context.queue.times.filter(({ origin }) => origin !== 0).values();
    return steps.map((step) => (step.onGpu ? { ...step, milliseconds: times.next().value?.milliseconds ?? 0 } : step));
  }

  dispose(): void {
    this.#context.queue.dispose();
    this.#ports.dropResults();
    this.#context.memory.freeAll();
  }
}
