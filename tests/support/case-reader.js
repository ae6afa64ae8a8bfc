// Reads the inputs and expected outputs of a case that case-finder.js found. Works in Node.js and in browsers.
import { elementTypes, schema } from './onnx-schema.js';

const toBigInt = (long) => BigInt(long.toString());

function tensorData(proto, ArrayType) {
  if (ArrayType === Array) return proto.stringData;
  if (proto.rawData.length > 0) return new ArrayType(new Uint8Array(proto.rawData).buffer);
  if (ArrayType === Float32Array) return Float32Array.from(proto.floatData);
  if (ArrayType === Float64Array) return Float64Array.from(proto.doubleData);
  if (ArrayType === BigInt64Array) return BigInt64Array.from(proto.int64Data, toBigInt);
  if (ArrayType === BigUint64Array) return BigUint64Array.from(proto.uint64Data, toBigInt);
  if (ArrayType === Uint32Array) return Uint32Array.from(proto.uint64Data, Number);
  return ArrayType.from(proto.int32Data);
}

function toTensor(proto) {
  if (!elementTypes.has(proto.dataType)) throw new Error(`Element type ${proto.dataType} can't be read.`);
  const [type, ArrayType] = elementTypes.get(proto.dataType);
  return { type, dims: proto.dims.map(Number), data: tensorData(proto, ArrayType) };
}

function toSequence({ tensors, sequences, maps }) {
  return [...tensors.map(toTensor), ...sequences.map(toSequence), ...maps.map(toMap)];
}

function toMap({ keys, stringKeys, values }) {
  const items = toSequence(values).flatMap(({ data }) => [...data]);
  return new Map([...keys.map(toBigInt), ...stringKeys].map((key, index) => [key, items[index]]));
}

function toOptional({ tensor, sequence, map }) {
  if (tensor) return toTensor(tensor);
  if (sequence) return toSequence(sequence);
  return map ? toMap(map) : null;
}

/** A .pb file doesn't say which message it holds, so that comes from the type that the model declares. */
export function decodeValue(bytes, type) {
  if (type?.sequence) return toSequence(schema.Sequence.decode(bytes));
  if (type?.map) return toMap(schema.Map.decode(bytes));
  if (type?.maybe) return toOptional(schema.Optional.decode(bytes));
  return toTensor(schema.Tensor.decode(bytes));
}

async function readBytes(location) {
  if (!location.startsWith('http:')) return (await import('node:fs/promises')).readFile(location);
  const response = await fetch(location);
  if (!response.ok) throw new Error(`${location} answered ${response.status}.`);
  return new Uint8Array(await response.arrayBuffer());
}

/**
 * Returns `{ modelBytes, dataSets: [{ feeds, expected }] }`, with values by name as Tenrec takes and gives them.
 * The case's `folder` is a path or a URL.
 */
export async function readCase({ folder, dataSets }) {
  const modelBytes = await readBytes(`${folder}/model.onnx`);
  const { graph } = schema.Model.decode(modelBytes);
  const initializers = new Set(graph.initializers.map(({ name }) => name));
  const inputs = graph.inputs.filter(({ name }) => !initializers.has(name));

  async function readValues(files, declared) {
    const contents = await Promise.all(files.map((file) => readBytes(`${folder}/${file}`)));
    return Object.fromEntries(
      contents.map((bytes, index) => [declared[index].name, decodeValue(bytes, declared[index].type)]),
    );
  }
  const readDataSet = async (files) => ({
    feeds: await readValues(files.inputs, inputs),
    expected: await readValues(files.outputs, graph.outputs),
  });
  return { modelBytes, dataSets: await Promise.all(dataSets.map(readDataSet)) };
}
