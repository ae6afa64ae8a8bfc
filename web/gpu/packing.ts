// Weights go from their file to the GPU a piece at a time, and keep the size that they have there.
import type { WeightReceiver } from '../engine/backend.js';
import { storageOf } from '../tensors/element-types.js';
import { toFloat32 } from '../tensors/to-float32.js';
import { bind } from './device/binding.js';
import { bytesOfElement, type Encoding, encodedBits, type Operand } from './device/dispatch.js';
import { toFailure } from './device/failure.js';
import { toWords } from './elements.js';
import type { DeclaredNode, DeclaredValue } from './kernels/nodes.js';
import { operators } from './kernels/operators.js';
import { product, roundUp } from './kernels/shapes.js';
import { type Arrangement, type Packed, type Packing, wordTypeOf } from './kernels/step.js';
import type { StepContext } from './prepared-step.js';

/** In elements. A smaller weight is an ordinary tensor, so that layers which are alike share their steps and their shaders. */
const [leastPacked, leastPackedNarrow] = [2 ** 18, 2 ** 13];

/** As the engine hands it over. */
function encodingOf({ isHalf, storage }: DeclaredValue): Encoding | undefined {
  if (isHalf) return 'float16';
  if (storage === 'bool') return 'uint8';
  return storage in encodedBits ? (storage as Encoding) : undefined;
}

export function packingOf(node: DeclaredNode, slot: number): Packing | undefined {
  const weight = node.inputs[slot];
  if (!weight?.isConstant) return undefined;
  const isLarge = product(weight.declared ?? []) >= (encodingOf(weight) ? leastPackedNarrow : leastPacked);
  return operators.get(node.op)?.packing?.(node, slot) ?? (isLarge ? 'as-stored' : undefined);
}

/** A plan reads these as words. They are few, and so come in one piece. */
function receiveValues({ isHalf, storage, declared = [] }: DeclaredValue): WeightReceiver<Packed> {
  const count = product(declared);
  const values = new Int32Array((count * Math.max(storageOf[storage].bits, 32)) / 32);
  const take = (piece: Uint8Array) => {
    const bytes = piece.slice();
    const halves = isHalf && toFloat32({ type: 'float16', dims: [count], data: new Uint16Array(bytes.buffer) });
    values.set(new Int32Array((halves || toWords(storage, bytes)).buffer));
  };
  return { packed: { values }, take };
}

export class Packer {
  /** Since the last wait. The browser holds a copy of them all. */
  bytesOnTheirWay = 0;
  readonly #context: StepContext;
  /** The weights that several nodes may share, as a table and the output layer that is tied to it do. */
  readonly #shared = new Map<string, Operand>();

  constructor(context: StepContext) {
    this.#context = context;
  }

  pack(node: DeclaredNode, slot: number, identity: number): WeightReceiver<Packed> {
    const weight = node.inputs[slot] as DeclaredValue;
    const packing = packingOf(node, slot);
    if (packing === 'values') return receiveValues(weight);
    const { memory, queue } = this.#context;
    const { isTransposed } = weight;
    const form = { count: product(weight.declared ?? []), type: wordTypeOf(weight), encoding: encodingOf(weight) };
    const key = `${identity} ${Object.values(form)}`;
    const known = packing === 'as-stored' && identity !== 0 ? this.#shared.get(key) : undefined;
    if (known) return { packed: { operand: known, isTransposed } };

    const allocate = (operand: Omit<Operand, 'place'>) => ({
      ...operand,
      place: memory.allocate(operand.count * bytesOfElement(operand)),
    });
    const given = allocate(form);
    if (packing === 'as-stored') this.#shared.set(key, given);
    const arrangement = typeof packing === 'object' ? packing : undefined;
    const ownType = arrangement?.type && { type: arrangement.type, encoding: undefined };
    const operand = arrangement ? allocate({ ...form, count: arrangement.count, ...ownType }) : given;
    let offset = 0;
    const take = (piece: Uint8Array) => {
      // WebGPU writes whole words.
      const whole = piece.length % 4 === 0 ? piece : new Uint8Array(roundUp(piece.length, 4));
      if (whole !== piece) whole.set(piece);
      queue.write({ allocation: given.place, offset }, whole);
      offset += piece.length;
      this.bytesOnTheirWay += piece.length;
      if (!arrangement || offset < form.count * bytesOfElement(form)) return;
      this.#arrange(arrangement, given, operand);
      queue.free(given.place);
    };
    return { packed: { operand, isTransposed, isArranged: arrangement !== undefined }, take };
  }

  #arrange(arrangement: Arrangement, from: Operand, to: Operand): void {
    const { memory, queue } = this.#context;
    try {
      queue.step(bind(memory, arrangement.dispatch(from, to)), 0);
    } catch (error) {
      queue.fail(toFailure(error));
    }
  }
}
