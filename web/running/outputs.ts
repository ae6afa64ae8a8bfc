import { refuseOption, TenrecError } from '../base/error.js';
import { classOf, describe, formatDims, formatNames } from '../base/wording.js';
import type { Described, NativeValueInfo } from '../engine/bindings.js';
import type { Engine } from '../engine/engine.js';
import type { TypedArray } from '../tensors/element-types.js';
import type { Tensor } from '../tensors/tensor.js';
import { checkTensor, fitsDims } from '../tensors/tensor-check.js';
import { HeapTensor } from './heap-tensor.js';
import { isNumbers, readValue, type Value } from './values.js';

/** Tensors to be filled, by the names of the model's outputs. */
export type Targets = Readonly<Record<string, Tensor>>;

/** Gives an output in its own way, or leaves it to be copied out. */
export type Take = (name: string) => Value | undefined;

interface Slot {
  readonly index: number;
  readonly info: NativeValueInfo;
  /** Where the output lies, if it is a numeric tensor and has been asked for since it last moved. */
  place: HeapTensor | undefined;
}

/** The outputs that a run returns. */
export interface Selection {
  readonly slots: readonly Slot[];
  /** Results start as copies of this, because assigning to `__proto__` would not make a property. */
  readonly blank: Record<string, Value>;
}

function toSelection(slots: Slot[]): Selection {
  return { slots, blank: Object.fromEntries(slots.map(({ info }) => [info.name, null])) };
}

/** Throws unless the target can take an output. */
export function checkTarget(
  target: unknown,
  name: string,
  { type, dims }: Pick<NativeValueInfo, 'type' | 'dims'>,
): void {
  const subject = `the tensor given in "into" for output "${name}"`;
  checkTensor(target, subject);
  if (target.type === 'string') throw new TenrecError('invalid-input', `${subject} must be numeric.`);
  if (target.type === type && fitsDims(target.dims, dims)) return;
  const expected = dims ? `${type} ${formatDims(dims)}` : type;
  const message = `${subject} is ${target.type} ${formatDims(target.dims)}, but the output is ${expected}.`;
  throw new TenrecError('invalid-input', message);
}

/** A model's outputs in its engine. While they stay where they are, reading them needs no call of the engine. */
export class Outputs {
  readonly infos: readonly NativeValueInfo[];
  readonly #engine: Engine;
  readonly #slots: Slot[];
  readonly #slotsByName: Map<string, Slot>;
  readonly #usual: Selection;
  /** A loop names the same outputs in each run. */
  #lastNamed: Selection | undefined;

  /** Outputs that feed the state are returned only if `named` has them, or a run names them. */
  constructor(engine: Engine, named: readonly string[]) {
    this.#engine = engine;
    this.infos = engine.call((model) => model.outputs());
    this.#slots = this.infos.map((info, index) => ({ index, info, place: undefined }));
    this.#slotsByName = new Map(this.#slots.map((slot) => [slot.info.name, slot]));
    this.#usual = toSelection(this.#slots.filter(({ info }) => !info.state || named.includes(info.name)));
  }

  select(names: readonly string[] | undefined): Selection {
    if (names === undefined) return this.#usual;
    if (!Array.isArray(names)) refuseOption('outputs', `an array of names, not ${describe(names)}`);
    const last = this.#lastNamed;
    if (last?.slots.length === names.length && last.slots.every(({ info }, index) => info.name === names[index]))
      return last;
    this.#lastNamed = toSelection(Array.from(names, (name) => this.#find(name)));
    return this.#lastNamed;
  }

  /** Finds what can be found before the run. */
  checkTargets(selection: Selection, targets: Targets): void {
    const names = Object.keys(targets);
    if (names.length === 0 && classOf(targets) !== 'Object') {
      refuseOption('into', `an object of tensors by name, not ${describe(targets)}`);
    }
    for (const name of names) {
      const { info, place } = this.#find(name);
      if (!Object.hasOwn(selection.blank, name)) {
        throw new TenrecError('invalid-input', `"into" has output "${name}", which this run does not return.`);
      }
      if (!place?.fits(targets[name])) checkTarget(targets[name], name, info);
    }
  }

  forgetPlaces(): void {
    for (const slot of this.#slots) slot.place = undefined;
  }

  /** Asks for the state that is selected, which may be on the GPU. Returns whether all of it is here. */
  fetch({ slots }: Selection): boolean {
    return slots.every((slot) => {
      if (!slot.info.state || slot.place) return true;
      const described = this.#engine.call((model) => model.output(slot.index));
      if (described && isNumbers(described)) slot.place = new HeapTensor(this.#engine, described);
      return described !== undefined;
    });
  }

  read({ slots, blank }: Selection, targets: Targets | undefined, take?: Take): Record<string, Value> {
    const results = { ...blank };
    for (const slot of slots) {
      const { name } = slot.info;
      results[name] =
        take?.(name) ?? this.#readOne(slot, targets && Object.hasOwn(targets, name) ? targets[name] : undefined);
    }
    return results;
  }

  #readOne(slot: Slot, target: Tensor | undefined): Value {
    if (!slot.place) {
      const described = this.#describe(slot.index);
      if (!isNumbers(described)) return readValue(this.#engine, described);
      slot.place = new HeapTensor(this.#engine, described);
    }
    if (!target) return slot.place.read();
    if (!slot.place.fits(target)) checkTarget(target, slot.info.name, slot.place);
    slot.place.readInto(target.data as TypedArray);
    return target;
  }

  #describe(index: number) {
    return this.#engine.call((model) => model.output(index)) as Described;
  }

  #find(name: string): Slot {
    const slot = this.#slotsByName.get(name);
    if (slot) return slot;
    const message = `the model has no output "${String(name)}". Its outputs are: ${formatNames(this.infos)}.`;
    throw new TenrecError('invalid-input', message);
  }
}
