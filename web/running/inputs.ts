import { TenrecError } from '../base/error.js';
import { describe, formatDims, formatNames } from '../base/wording.js';
import type { NativeValueInfo } from '../engine/bindings.js';
import type { Engine } from '../engine/engine.js';
import type { NumericType } from '../tensors/element-types.js';
import type { GpuFeed } from '../tensors/tensor.js';
import type { HeapTensor } from './heap-tensor.js';
import { type Value, writeValue } from './values.js';

/** Values by the names of the model's inputs. */
export type Feeds = Readonly<Record<string, Value | undefined>>;

/** A model on the GPU takes GPU tensors too. */
export type GpuFeeds = Readonly<Record<string, Value | GpuFeed | undefined>>;

/** A feed that the engine may still have from an earlier run. */
export class RetainedFeed {
  /** Called as the run begins. It gives the number under which the engine has the value, or else the value. */
  readonly resolve: () => number | Value;

  constructor(resolve: () => number | Value) {
    this.resolve = resolve;
  }
}

/** A feed whose elements the GPU has, and the engine never reads. */
export class ShapeOnlyFeed {
  readonly described: { type: NumericType; dims: readonly number[] };

  constructor(type: NumericType, dims: readonly number[]) {
    this.described = { type, dims };
  }
}

interface Slot {
  readonly index: number;
  readonly info: NativeValueInfo;
  isBound: boolean;
  /** Where the last value went, if it was a numeric tensor. */
  place: HeapTensor | undefined;
  /** The last call of `write` that gave this input a value. */
  fedInRound: number;
}

/** A model's inputs in its engine. A tensor with the type and shape of the last one needs no call of the engine. */
export class Inputs {
  readonly infos: readonly NativeValueInfo[];
  readonly #engine: Engine;
  readonly #slots: Slot[];
  readonly #slotsByName: Map<string, Slot>;
  #round = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.infos = engine.call((model) => model.inputs());
    this.#slots = this.infos.map((info, index) => ({ index, info, isBound: false, place: undefined, fedInRound: 0 }));
    this.#slotsByName = new Map(this.#slots.map((slot) => [slot.info.name, slot]));
  }

  write(feeds: Feeds): void {
    if (typeof feeds !== 'object' || feeds === null) this.#refuseFeeds(feeds);
    const round = ++this.#round;
    for (const name of Object.keys(feeds)) {
      const slot = this.#slotsByName.get(name) ?? this.#refuseName(name, feeds);
      const value = feeds[name];
      if (value === undefined) continue;
      if (slot.place?.fits(value)) slot.place.write(value.data);
      else this.#bind(slot, value);
      slot.fedInRound = round;
    }
    for (const slot of this.#slots) if (slot.fedInRound !== round) this.#leaveOut(slot, feeds);
  }

  /** Frees the room of the numeric tensors. Returns what binds them again, if they are to be `kept`. */
  takeOut(kept: boolean): () => void {
    const slots = this.#slots.filter((slot) => (kept ? slot.place : slot.isBound));
    const copies = kept ? slots.map((slot) => [slot, slot.place?.read()] as [Slot, Value]) : [];
    for (const slot of slots) this.#unbind(slot);
    return () => {
      for (const [slot, copy] of copies) this.#bind(slot, copy);
    };
  }

  #bind(slot: Slot, value: Value): void {
    // A binding that fails may have released the last one, or taken its place.
    slot.place = undefined;
    slot.isBound = true;
    if (value instanceof ShapeOnlyFeed) {
      this.#engine.call((model) => model.bindInput(slot.index, value.described));
      return;
    }
    const resolved = value instanceof RetainedFeed ? value.resolve() : value;
    if (value instanceof RetainedFeed && typeof resolved === 'number') {
      this.#engine.call((model) => model.bindRetained(resolved, slot.index));
      return;
    }
    slot.place = writeValue(this.#engine, resolved, slot.info, (model, described) =>
      model.bindInput(slot.index, described),
    );
  }

  #leaveOut(slot: Slot, feeds: Feeds): void {
    if (!slot.info.optional) this.#refuseMissing(slot.info, feeds);
    if (slot.isBound) this.#unbind(slot);
  }

  #unbind(slot: Slot): void {
    slot.place = undefined;
    this.#engine.call((model) => model.bindInput(slot.index, undefined));
    slot.isBound = false;
  }

  #refuseFeeds(feeds: unknown, came = describe(feeds)): never {
    const message = `the feeds must be an object with a value for each input (${formatNames(this.infos)}), not ${came}.`;
    throw new TenrecError('invalid-input', message);
  }

  #refuseName(input: string, feeds: Feeds): never {
    if (Symbol.iterator in feeds) this.#refuseFeeds(feeds);
    if (typeof feeds.type === 'string' && 'data' in feeds) this.#refuseFeeds(feeds, 'a bare tensor');
    const message = `the model has no input "${input}". Its inputs are: ${formatNames(this.infos)}.`;
    throw new TenrecError('invalid-input', message, { input });
  }

  #refuseMissing({ name, type, dims }: NativeValueInfo, feeds: Feeds): never {
    if (Symbol.iterator in feeds) this.#refuseFeeds(feeds);
    const expected = dims ? `${type} ${formatDims(dims)}` : type;
    const given = formatNames(this.#slots.filter((slot) => slot.fedInRound === this.#round).map(({ info }) => info));
    const message = `input "${name}" (${expected}) is missing. The inputs given are: ${given}.`;
    throw new TenrecError('invalid-input', message, { input: name });
  }
}
