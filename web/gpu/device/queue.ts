// Takes work in order and at once, and sends it to the GPU as its shaders become ready. A *batch* is all the work from one
// wait to the next.
import type { Bound } from './binding.js';
import { Failure, toFailure } from './failure.js';
import type { Allocation, Memory, Place } from './memory.js';
import { type Read, Readback } from './readback.js';
import { Submission, slicesOf } from './submission.js';
import { Timer } from './timer.js';

interface Write {
  to: Place;
  bytes: Uint8Array;
}

interface Work {
  bound: readonly Bound[];
  origin: number;
}

/** Not every host takes a view of shared memory or of more than 2 GiB, so the heap's bytes pass through this. */
let bounce: Uint8Array<ArrayBuffer> | undefined;

export class Queue {
  /** Of the steps since `abandon`, if they are being timed. */
  times: { origin: number; milliseconds: number }[] = [];
  readonly #memory: Memory;
  readonly #submission: Submission;
  readonly #readback: Readback;
  #timer: Timer | undefined;
  #batch = 1;
  #commands: (Write | Work)[] = [];
  /** How many of them have been passed on. */
  #sent = 0;
  #reads: Read[] = [];
  #toFree: Allocation[] = [];
  #checks: Promise<Failure | undefined>[] = [];
  #failure: Failure | undefined;
  /** While the batch is on its way. */
  #sending: Promise<void> | undefined;
  #hasArrived = false;

  constructor(memory: Memory) {
    this.#memory = memory;
    this.#submission = new Submission(memory);
    this.#readback = new Readback(memory);
  }

  /** Resolves when `poll` has something new to say. */
  get arrival(): Promise<void> | undefined {
    return this.#sending;
  }

  /** It reads the bytes at once. */
  write(to: Place, bytes: Uint8Array): void {
    if (to.allocation.batch === this.#batch) this.#commands.push({ to, bytes: bytes.slice() });
    else this.#writeNow({ to, bytes });
  }

  /** `origin` stands for the node, if one of its shaders reports a fault. */
  step(bound: readonly Bound[], origin: number): void {
    for (const { pages } of bound) for (const { allocation } of pages) allocation.batch = this.#batch;
    this.#commands.push({ bound, origin });
  }

  /** It reads at the end of the batch. */
  read(read: Read): void {
    read.from.allocation.batch = this.#batch;
    this.#reads.push(read);
  }

  free(allocation: Allocation): void {
    if (allocation.batch === this.#batch) this.#toFree.push(allocation);
    else this.#memory.free(allocation);
  }

  /** Makes calls of WebGPU now, whose failure is the batch's. */
  check(calls: () => void): void {
    this.#checks.push(this.#memory.gpu.check(calls));
  }

  /** For calls that were made before the batch. */
  expect(checked: Promise<Failure | undefined>): void {
    this.#checks.push(checked);
  }

  fail(failure: Failure): void {
    this.#failure ??= failure;
  }

  /** For the next steps. It isn't called in the middle of a batch. */
  time(isWanted: boolean): void {
    if (isWanted) this.#timer ??= new Timer(this.#memory);
    else this.#dropTimer();
  }

  /** Sends the batch, and on a call after its arrival delivers the reads. Returns whether all is done. */
  poll(): boolean | Failure {
    if (this.#sending) return false;
    if (!this.#failure && !this.#hasArrived) {
      if (this.#commands.length + this.#reads.length + this.#checks.length === 0) return true;
      this.#sending = this.#sendAndWait(this.#batch);
      return false;
    }
    try {
      if (!this.#failure) this.#readback.deliver();
    } catch (error) {
      this.fail(toFailure(error));
    }
    const failure = this.#failure;
    this.#endBatch();
    if (failure?.code === 'engine-failed') this.#memory.gpu.isSuspect = true;
    if (failure?.code === 'out-of-memory') this.#readback.shrink();
    return failure ?? true;
  }

  /** Polls until all is done. */
  async settle(): Promise<Failure | undefined> {
    for (let outcome = this.poll(); outcome !== true; outcome = this.poll()) {
      if (outcome) return outcome;
      await this.#sending;
    }
    return undefined;
  }

  /** Drops the steps and reads that haven't been sent. */
  abandon(): void {
    this.times = [];
    // It may be in the middle of a read.
    if (this.#sending) this.#dropTimer();
    if (this.#commands.length + this.#reads.length > 0 || this.#sending || this.#hasArrived || this.#failure)
      this.#endBatch();
  }

  dispose(): void {
    this.#commands = [];
    this.#endBatch();
    this.#dropTimer();
  }

  #dropTimer(): void {
    this.#timer?.dispose();
    this.#timer = undefined;
  }

  #endBatch(): void {
    this.#checks = [];
    for (const command of this.#commands.slice(this.#sent)) if ('to' in command) this.#writeNow(command);
    this.#readback.unmap();
    this.#submission.clear();
    for (const allocation of this.#toFree) this.#memory.free(allocation);
    [this.#commands, this.#reads, this.#toFree] = [[], [], []];
    this.#failure = this.#sending = undefined;
    this.#hasArrived = false;
    this.#sent = 0;
    this.#batch++;
  }

  #writeNow({ to, bytes }: Write): void {
    const { queue } = this.#memory.gpu.device;
    bounce ??= new Uint8Array(2 ** 20);
    const through = bounce;
    this.check(() =>
      this.#memory.forEachPiece(to, bytes.length, (buffer, offset, length, before) => {
        for (let done = 0; done < length; done += through.length) {
          const size = Math.min(length - done, through.length);
          through.set(bytes.subarray(before + done, before + done + size));
          queue.writeBuffer(buffer, offset + done, through.buffer, 0, size);
        }
      }),
    );
  }

  /** It drives `#send` by hand, so that after `abandon` none of that runs, whichever wait it is in. */
  async #sendAndWait(batch: number): Promise<void> {
    const steps = this.#send();
    let thrown: Failure | undefined;
    try {
      for (let next = steps.next(); !next.done; ) {
        const outcome = await next.value;
        if (batch !== this.#batch) return;
        next = steps.next(outcome);
      }
    } catch (error) {
      thrown = toFailure(error);
    }
    // A failed allocation or a lost device makes all later calls fail too, for no reason of their own.
    const [shortage, ...failures] = await Promise.all([this.#memory.shortage(), ...this.#checks]);
    if (batch !== this.#batch) return;
    const failure = failures.find(Boolean) ?? thrown;
    this.#failure ??= this.#memory.gpu.loss ?? (failure && (shortage ?? failure));
    this.#hasArrived = true;
    this.#sending = undefined;
  }

  *#send(): Generator<Promise<unknown> | undefined, void, unknown> {
    const memory = this.#memory;
    const { gpu } = memory;
    if (gpu.loss) throw gpu.loss;
    const submission = this.#submission;
    const timer = this.#timer;
    const status = { allocation: memory.status, offset: 0 };
    this.#writeNow({ to: status, bytes: new Uint8Array(Uint32Array.of(this.#batch, 0, 0, 0, 0, 0).buffer) });

    const steps: Work[] = [];
    const earlierSteps = this.times.length;
    let earlier: Promise<unknown> | undefined;
    for (; this.#sent < this.#commands.length; this.#sent++) {
      const command = this.#commands[this.#sent] as Write | Work;
      if ('to' in command) {
        yield* this.#submit(earlierSteps);
        this.#writeNow(command);
        continue;
      }
      if (timer) this.times.push({ origin: command.origin, milliseconds: 0 });
      const ticket = steps.push(command) - 1;
      for (const slice of command.bound.flatMap((bound) => slicesOf(memory, bound, ticket))) {
        const { program } = slice.bound;
        const failure = program.pipeline ? undefined : yield program.ready;
        if (failure) throw failure;
        if (submission.isFull || submission.slices.length === timer?.capacity) {
          yield* this.#submit(earlierSteps);
          // One submission runs while the next waits, so the GPU is never idle and yet an abort is soon felt.
          const awaited = earlier;
          earlier = gpu.device.queue.onSubmittedWorkDone().catch(() => {});
          yield awaited;
        }
        submission.add(slice);
      }
    }
    const report: Read = { from: status, bytes: 32, deliver: (bytes) => this.#checkStatus(bytes, steps) };
    yield* this.#submit(earlierSteps, [report, ...this.#reads]);
    let mapping: Promise<unknown> | undefined;
    this.check(() => {
      mapping = this.#readback.map();
    });
    yield mapping;
  }

  *#submit(earlierSteps: number, reads?: readonly Read[]): Generator<Promise<unknown>, void, unknown> {
    const { slices } = this.#submission;
    if (slices.length === 0 && !reads) return;
    const timer = this.#timer;
    this.check(() => this.#submission.submit(timer, reads && ((encoder) => this.#readback.encode(encoder, reads))));
    this.#submission.clear();
    if (!timer || slices.length === 0) return;
    const times = (yield timer.read(slices.length)) as number[];
    for (const [index, { ticket }] of slices.entries()) {
      const step = this.times[earlierSteps + ticket];
      if (step) step.milliseconds += times[index] ?? 0;
    }
  }

  #checkStatus(bytes: Uint8Array, steps: readonly Work[]): void {
    const status = new DataView(bytes.buffer, bytes.byteOffset);
    const word = (index: number) => status.getUint32(4 * index, true);
    // A device that has been lost or reset may yet let a buffer be mapped.
    if (word(0) !== this.#batch >>> 0)
      throw new Failure('engine-failed', 'the GPU did not run the work that it was given');
    if (word(1) === 0) return;
    const { bound, origin } = steps[word(2)] as Work;
    const describe = bound.find(({ dispatch }) => dispatch.fault)?.dispatch.fault;
    throw Object.assign(new Failure('invalid-input', `${describe?.(status.getBigInt64(16, true), word(3))}`), {
      origin,
    });
  }
}
