// The inputs and outputs of a run that go between buffers on the GPU, and not through the heap. A *port* is the number of one.
import type { TokenChoice } from '../running/backend.js';
import { type NumericType, storageOf } from '../tensors/element-types.js';
import { bufferFor } from '../tensors/gpu-tensor.js';
import type { GpuFeed } from '../tensors/tensor.js';
import { bind } from './device/binding.js';
import { type Dispatch, type Encoding, encodedBits, type Operand } from './device/dispatch.js';
import { toFailure } from './device/failure.js';
import type { Allocation, Place } from './device/memory.js';
import { sampling } from './kernels/sampling.js';
import { divideUp, lanesIf } from './kernels/shapes.js';
import { forEach } from './kernels/step.js';
import type { StepContext } from './prepared-step.js';
import { type Snapshots, Snapshotter } from './snapshots.js';

interface Chosen {
  port: number;
  type: string;
  choice: TokenChoice;
}

export interface Diversions {
  feeds: ReadonlyMap<number, GpuFeed>;
  snapshots: Snapshots | undefined;
  /** The types of the outputs that stay. */
  kept: ReadonlyMap<number, NumericType>;
  /** Logits, of which only the token that is chosen comes back. */
  chosen?: Chosen | undefined;
}

/** How a shader reads and writes the elements as a user's buffer has them, or nothing if it can't. */
function formOf(type: NumericType): Pick<Operand, 'type' | 'encoding'> | undefined {
  const { bits } = storageOf[type];
  if (bits >= 32) return { type: bits === 64 ? 'vec2u' : 'i32' };
  const encoding = type === 'bool' ? 'uint8' : type;
  return encoding in encodedBits ? { type: 'i32', encoding: encoding as Encoding } : undefined;
}

function recoding(x: Operand, y: Operand, isBool: boolean): Dispatch {
  const lanes = lanesIf(y.encoding !== undefined);
  const source = `fn compute(index: i32) { set_y(index, ${isBool && x.encoding ? 'i32(x(index) != 0)' : 'x(index)'}); }`;
  return forEach(x.count, lanes, { source, reads: { x: { ...x, lanes } }, writes: { y: { ...y, lanes } } });
}

export class Ports {
  /** What the run has left for its kept outputs. Those that nobody takes out are destroyed. */
  readonly results = new Map<number, GPUBuffer>();
  readonly snapshotter: Snapshotter;
  token: number | undefined;
  diversions: Diversions | undefined;
  readonly #context: StepContext;
  #sampler: { seen: Allocation; token: Allocation } | undefined;

  constructor(context: StepContext) {
    this.#context = context;
    this.snapshotter = new Snapshotter(context.memory);
  }

  canRead(feed: GpuFeed): boolean {
    return formOf(feed.type) !== undefined && this.snapshotter.canCopy(feed);
  }

  /** Returns whether it has taken the upload's place. */
  upload(port: number, count: number, to: Place): boolean {
    const { feeds, snapshots } = this.diversions ?? {};
    const feed = feeds?.get(port);
    const form = feed && formOf(feed.type);
    if (!feed || !form || !snapshots) return false;
    const place = snapshots.byPort.get(port);
    this.#context.queue.expect(snapshots.checked);
    const y = { place: to.allocation, offset: to.offset, count, type: form.type };
    this.#add(recoding({ ...form, place, count }, y, feed.type === 'bool'));
    return true;
  }

  /** The same for a download. */
  download(port: number, storage: NumericType, count: number, from: Place): boolean {
    const { kept, chosen } = this.diversions ?? {};
    const held = { place: from.allocation, offset: from.offset, count };
    if (chosen?.port === port && storage === 'float32') {
      this.#choose(chosen, { ...held, type: 'f32' });
      return true;
    }
    const { memory, queue } = this.#context;
    const type = kept?.get(port);
    const form = type && formOf(type);
    const bytes = type ? (count * storageOf[type].bits) / 8 : 0;
    if (!form || bytes > memory.pageBytes) return false;
    queue.check(() => this.results.set(port, bufferFor(memory.gpu.device, bytes)));
    const place = memory.borrow(this.results.get(port) as GPUBuffer);
    this.#add(recoding({ ...held, type: form.type }, { ...form, place, count }, false));
    queue.free(place);
    return true;
  }

  dropResults(): void {
    for (const buffer of this.results.values()) buffer.destroy();
    this.results.clear();
    this.token = undefined;
  }

  #choose({ choice, type }: Chosen, logits: Operand): void {
    const { memory, queue } = this.#context;
    const count = divideUp(choice.size, 32);
    this.#sampler ??= { seen: memory.allocate(4 * count), token: memory.allocate(4) };
    const { seen, token } = this.#sampler;
    if (choice.repetitionPenalty !== 1) {
      const bits = new Uint8Array(4 * count);
      for (const earlier of choice.earlier) bits[earlier >> 3] = (bits[earlier >> 3] as number) | (1 << (earlier & 7));
      queue.write({ allocation: seen, offset: 0 }, bits);
    }
    this.#add(
      sampling(choice, type, logits, { place: seen, count, type: 'i32' }, { place: token, count: 1, type: 'i32' }),
    );
    const deliver = (bytes: Uint8Array) => {
      this.token = new DataView(bytes.buffer, bytes.byteOffset).getInt32(0, true);
    };
    queue.read({ from: { allocation: token, offset: 0 }, bytes: 4, deliver });
  }

  #add(dispatch: Dispatch): void {
    const { memory, queue } = this.#context;
    try {
      queue.step(bind(memory, dispatch), 0);
    } catch (error) {
      queue.fail(toFailure(error));
    }
  }
}
