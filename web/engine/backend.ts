// What the engine asks of a back end in JavaScript; see bindings/backend/script_backend.h. None of these may throw.
// An address is one that `allocate` gave, or some bytes past that. A view of the heap holds only during the call.
import type { NumericType } from '../tensors/element-types.js';

export interface BackendFailure {
  code: 'invalid-input' | 'limit' | 'out-of-memory' | 'engine-failed';
  message: string;
  /** That of the step at fault, or 0. */
  origin: number;
}

export interface NativeStep {
  readonly scratchBytes: number;
  readonly worksInPlace: boolean;
  /** With a `rowStride`, the rows of output 0 are that many elements apart. `origin` stands for the node. */
  enqueue(addresses: Uint32Array, scratch: number, rowStride: number, origin: number): void;
  release(): void;
}

export interface WeightReceiver<Packed> {
  packed: Packed;
  /** Gets the weight's bytes, piece after piece. Without it, they aren't needed. */
  take?(piece: Uint8Array): void;
}

/** `Node` and `Packed` are the back end's own view of what the engine describes, and of what it hands back. */
export interface NativeBackend<Node = never, Packed = unknown> {
  /** These two are Placement in src/passes/placement.h. */
  readonly isThrifty: boolean;
  readonly mustPay: boolean;

  /** Why it can't run the node. */
  refusal(node: Node): string | undefined;
  slotsToPack(node: Node): number[];
  /** Weights with one `identity` have the same bytes, unless it is 0. */
  pack(node: Node, slot: number, identity: number): WeightReceiver<Packed>;
  prepare(node: Node, packed: readonly Packed[]): NativeStep;

  /** 0 if there is no room. */
  allocate(bytes: number): number;
  release(address: number): void;
  /** For `port`, see Transfer in src/graph/backend.h. */
  upload(type: NumericType, elements: Uint8Array, to: number, port: number): void;
  /** `to` is in the heap. */
  download(type: NumericType, count: number, from: number, to: number, port: number): void;
  /** Whether all that was queued is done, and the downloads are in the heap. */
  run(heap: Uint8Array): boolean | BackendFailure;
  abandon(): void;
}
