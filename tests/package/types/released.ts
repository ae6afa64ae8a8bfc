// Code as it is written for version 0.1.0, which must keep compiling.
import {
  type ElementType,
  type Feeds,
  type HostOp,
  type LoadOptions,
  load,
  loadSync,
  type Model,
  type Results,
  type RunOptions,
  type RunSyncOptions,
  type State,
  type Tensor,
  type TensorDataOf,
  type TensorSource,
  tensor,
  toFloat32,
  type Value,
  type ValueMap,
  type WorkerModel,
  type WorkerRunOptions,
} from 'tenrec';
import { Graph } from 'tenrec/graph';

declare const type: ElementType;
declare const data: Tensor['data'];
declare const source: TensorSource;
declare const feeds: Feeds;
declare const options: RunOptions & RunSyncOptions;
declare const names: string[];

interface Named extends Tensor {
  name: string;
}
class Own implements Tensor {
  type = type;
  dims = [1];
  data = data;
}
const loose: Tensor = { type, dims: [1], data };
const named: Named = { ...loose, name: 'x' };
const dataOf = <Type extends ElementType>(value: Tensor<Type>): TensorDataOf[Type] => value.data;
const make = <Type extends ElementType>(of: Type): Tensor<Type> => tensor([1], [1], of);
const wrap = <Data extends Int32Array | Float64Array>(array: Data): Tensor => tensor(array);
const made: Tensor[] = [
  tensor(source),
  tensor(data),
  tensor([]),
  tensor([1, 2n]),
  tensor([1], [1], undefined),
  tensor(new Uint8Array(1)),
];
const parsed: Float32Array = tensor(JSON.parse('[1]')).data;
dataOf(tensor<'int64'>([1], [1], 'int64')).includes(1n);

const model: Model = await load('model.onnx', {} as LoadOptions);
const results = await model.run({ a: loose, b: named, c: new Own(), d: [loose], e: new Map(), f: null, g: undefined });
const floats = results.y.data as Float32Array;
const claimed = results.y as Tensor<'float32'>;
const first: number | bigint | string = dataOf(results.y)[0];
const copy: Tensor = { type: results.y.type, dims: results.y.dims, data: results.y.data };
toFloat32({ ...results.y, dims: [1] });
tensor(results.y.data, results.y.dims, results.y.type);
let carried: Tensor = tensor(new BigInt64Array(1));
carried = results.y;
let fed = { x: loose };
fed = { x: results.y };

const held: Results = await model.run(feeds, options);
held.z = loose;
const own: Results = { y: loose };
await model.run(held, { outputs: names });
await model.run(results);
const inferred: { label: Tensor<'int64'> } = await model.run(feeds);
const { scores } = await model.run<{ scores: ValueMap[] }>(feeds, { outputs: ['scores'] });
const values = model.runSync<Record<string, Value>>(feeds, options);
model.runSync(feeds, { into: own });
const runAs = <Values>(any: Model | WorkerModel): Promise<Values> => any.run<Values>(feeds);
const runEither = (any: Model | WorkerModel) => any.run(feeds, { outputs: names });
const runnable: { run(feeds: Feeds): Promise<Results> } = model;
const pass = (...args: Parameters<Model['run']>) => model.run(...args);
const passSync = (given: Parameters<Model['runSync']>[0]): Feeds => given;

const state: State = model.createState(feeds);
model.createState(state.read());
const inWorker: WorkerModel = await load('model.onnx', { worker: true });
await inWorker.run(feeds, {} as WorkerRunOptions);
const either = await load('model.onnx', { worker: Math.random() > 0.5 });
const fromEither: Tensor = (await either.run(feeds)).y;
const awaited: Awaited<ReturnType<typeof load>> = either;
const atOnce: ReturnType<typeof loadSync> = model;
const all: Model[] = await Promise.all(names.map((name) => load(name)));

const op: HostOp = {
  name: 'Same',
  infer: (inputs) => inputs,
  run: ([x]) => [{ type: x.type, dims: x.dims, data: x.data }],
};
op.run([loose], {});
const graph = await Graph.create();
graph.constant(loose);
const compiled: Model = await graph.compile();
