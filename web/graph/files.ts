// Reads from ONNX's files what needs no graph.

import { loadOptionNames } from '../base/load-option-names.js';
import { checkOptionNames } from '../base/option-names.js';
import type { EngineOptions } from '../engine/engine-module.js';
import { type Bytes, openBytes } from '../files/memory-files.js';
import type { ModelReader } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import { readAnyModel } from '../formats/any-format.js';
import { toTensor, type Value, type ValueMap } from '../running/values.js';
import { Document } from './document.js';
import type { StoredValue, ValueType } from './native.js';
import type { GraphLoadOptions } from './reading.js';

/** In the order of their numbers in the engine. */
const kinds = ['tensor', 'sequence', 'map', 'optional'];

async function withDocument<Result>(
  options: EngineOptions | undefined,
  use: (document: Document) => Result | Promise<Result>,
): Promise<Result> {
  checkOptionNames(options, loadOptionNames);
  const document = await Document.create(options);
  try {
    return await use(document);
  } finally {
    document.dispose();
  }
}

/** The files of external data that a model names, relative to its folder and with forward slashes. It opens none. */
export function externalFilesOf(source: Source, options?: GraphLoadOptions): Promise<string[]> {
  return withDocument(options, (document) => {
    let locations: string[];
    const reader: ModelReader<string[]> = {
      read(file) {
        locations = document.read('externalFiles', file);
        return [];
      },
      attach() {},
      finish: () => locations,
    };
    return readAnyModel(source, options ?? {}, async () => reader);
  });
}

const elementsOf = ({ tensor }: StoredValue) => (tensor ? [...toTensor(tensor).data] : []);

function toValue(stored: StoredValue): Value {
  const { kind, tensor, items } = stored;
  if (kinds[kind] === 'map') {
    const values = items.filter((item) => kinds[item.kind] === 'tensor').flatMap(elementsOf);
    return new Map(elementsOf(stored).map((key, index) => [key, values[index]])) as ValueMap;
  }
  if (tensor) return toTensor(tensor);
  return kinds[kind] === 'sequence' ? items.map(toValue) : (items.map(toValue)[0] ?? null);
}

/**
 * Decodes a .pb file of ONNX's test layout. A file doesn't say which message it holds: that is a TensorProto, unless
 * `type`, as a model's input or output has it, is a container's.
 */
export function readValue(bytes: Bytes, type?: ValueType, options?: EngineOptions): Promise<Value> {
  const kind = Math.max(0, kinds.indexOf(type ?? 'tensor'));
  return withDocument(options, (document) => toValue(document.read('readValue', openBytes(bytes, 'the value'), kind)));
}

/** The name that a TensorProto carries. Its elements aren't checked. */
export function readTensorName(bytes: Bytes, options?: EngineOptions): Promise<string | undefined> {
  return withDocument(
    options,
    (document) => document.read('readTensorName', openBytes(bytes, 'the value')) || undefined,
  );
}
