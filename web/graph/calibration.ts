// Runs a model on samples, and watches the inputs of its products.
import { refuseOption, TenrecError } from '../base/error.js';
import { loadDirectlySync } from '../loading/load.js';
import type { HostOp } from '../running/custom-ops.js';
import type { Feeds } from '../running/inputs.js';
import type { Model } from '../running/model.js';
import type { Tensor } from '../tensors/tensor.js';
import { ActivationStatistics } from './activation-statistics.js';
import type { Document } from './document.js';
import { saveForLoading } from './saving.js';

/** What samples have shown of one value. */
export interface Observation {
  /** The range that 8 bits are to cover, which has 0 in it. It may leave out rare extremes. */
  readonly min: number;
  readonly max: number;
  /** For each place along the last axis. Empty if that varies in length. */
  readonly meanSquares: readonly number[];
}

/** By the names of the values. It is plain data, and can be kept as JSON. */
export type Calibration = Readonly<Record<string, Observation>>;

function observerOf(seen: Map<string, ActivationStatistics>): HostOp {
  return {
    domain: 'tenrec.calibration',
    name: 'Observe',
    infer: (inputs) => inputs,
    run(inputs, attributes) {
      const { type, dims, data } = inputs[0] as Tensor;
      const name = attributes.value as string;
      if (type !== 'float32' || data.length === 0) return inputs;
      if (!seen.has(name)) seen.set(name, new ActivationStatistics());
      seen.get(name)?.add(data as Float32Array, dims.at(-1) ?? 1);
      return inputs;
    },
  };
}

function loadObserved(document: Document, observer: HostOp, precision: number): Model {
  const copy = document.createSibling();
  try {
    copy.edit('openObserved', document.editorFor(copy), precision);
    const { model, externalData } = saveForLoading(copy, 0, {});
    return loadDirectlySync(model, { module: document.module, externalData, ops: [observer], threads: 1 });
  } finally {
    copy.dispose();
  }
}

/** What runs is a copy whose weights have the precision of that number, since the original takes far more memory. */
export function calibrate(document: Document, samples: Iterable<Feeds>, precision: number): Calibration {
  const seen = new Map<string, ActivationStatistics>();
  const model = loadObserved(document, observerOf(seen), precision);
  let count = 0;
  try {
    for (const feeds of samples) {
      try {
        model.runSync(feeds);
      } catch (error) {
        if (error instanceof TenrecError) error.message = `sample ${count}: ${error.message}`;
        throw error;
      }
      count++;
    }
  } finally {
    model.dispose();
  }
  if (count === 0) refuseOption('samples', 'one set of feeds or more');
  return Object.fromEntries(
    [...seen].map(([name, statistics]) => [name, { ...statistics.range(), meanSquares: statistics.meanSquares() }]),
  );
}
