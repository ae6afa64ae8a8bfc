// The elements of tensors, whatever their type. It imports nothing of Node.js, so that a page can use it too.
import { type ElementType, TenrecError, type Tensor, tensor, toFloat32, type Value } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { isRaw } from './element-types.js';
import { formatShape } from './terminal/quantities.js';

export type Scalar = number | bigint | boolean | string;

export const isTensor = (value: Value | undefined): value is Tensor => value !== null && 'dims' in Object(value);

/** One item for each element. */
export const elementsOf = (value: Tensor): Tensor['data'] => (isRaw(value.type) ? toFloat32(value) : value.data);

export function outline(value: Value): string {
  if (value === null) return 'an empty optional';
  if (isTensor(value)) return `${value.type} ${formatShape(value.dims)}`;
  return value instanceof Map
    ? `a map with the keys ${formatShape([...value.keys()].map(String).sort())}`
    : `a sequence of ${value.length}`;
}

async function cast(value: Tensor, to: ElementType): Promise<Tensor> {
  const graph = await Graph.create({ opset: 25 });
  graph.output('y', graph.add('Cast', [graph.input('x', value.type, value.dims)], { to }).outputs[0]);
  const model = await graph.compile({ threads: 1 });
  try {
    return model.runSync({ x: value }).y as Tensor;
  } finally {
    model.dispose();
    graph.dispose();
  }
}

/** Floats are rounded. An integer type takes only what it holds exactly. */
export async function tensorOf(items: Scalar[], dims: readonly number[], type: ElementType): Promise<Tensor> {
  if (!isRaw(type)) return tensor(items, dims, type);
  const result = await cast(tensor(items, dims, 'float64'), type);
  const lost = type.includes('float')
    ? -1
    : toFloat32(result).findIndex((kept, index) => kept !== Number(items[index]));
  if (lost < 0) return result;
  throw new TenrecError('invalid-input', `a tensor of type ${type} can't hold ${items[lost]}.`);
}

/** As `tensorOf` does it. Text and numbers don't become each other. */
export async function convert(value: Tensor, type: ElementType): Promise<Tensor> {
  if (value.type === type || value.type === 'string' || type === 'string') return value;
  // NumPy's default, and often too large to take apart into plain values.
  if (value.type === 'float64' && type === 'float32') return tensor(toFloat32(value), value.dims);
  return tensorOf(Array.from<Scalar>(elementsOf(value)), value.dims, type);
}
