// What must compile with the signatures that types.test.js writes, and what must not.
import {
  type AnyTensor,
  type GpuFeed,
  type GpuTensor,
  load,
  loadSync,
  type Model,
  type Tensor,
  tensor,
  type ValueMap,
  type WorkerModel,
} from 'tenrec';
import { Graph } from 'tenrec/graph';
import { fromImage } from 'tenrec/image';
import type { Signature as Containers } from './containers.js';
import type { Signature as Custom } from './custom.js';
import type { Signature as Odd } from './odd.js';
import { oddNames } from './odd-names.js';
import type { Signature } from './plain.js';
import type { Stream } from './stream.js';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function assertType<Wanted>(): <Found>(
  value: Found,
  ...proof: Same<Found, Wanted> extends true ? [] : [never]
) => void;

const ids = tensor(new BigInt64Array(2));
const x = tensor([1, 2]);
assertType<Tensor<'int64'>>()(ids);
assertType<Tensor<'int64'>>()(tensor([[1n]]));
assertType<Tensor<'uint8'>>()(tensor(new Uint8ClampedArray(1)));
assertType<Tensor<'float64'>>()(tensor(new Float64Array(1), [1]));
assertType<Tensor<'bool'>>()(tensor(true));
assertType<Tensor<'string'>>()(tensor(['a']));
// @ts-expect-error
assertType<Tensor<'int32'>>()(ids);

const model = await load<Signature>('model.onnx', { threads: 1 });
const results = await model.run({ ids, x });
assertType<Float32Array>()(results.y.data);
assertType<BigInt64Array>()(model.runSync({ ids, x: fromImage(new ImageData(1, 1)) }).next.data);
// @ts-expect-error A misspelt feed.
model.run({ idz: ids, x });
// @ts-expect-error One too many.
model.runSync({ ids, x, z: x });
// @ts-expect-error One too few.
model.profile({ ids });
// @ts-expect-error Another element type.
model.run({ ids: tensor(new Int32Array(2)), x });
// @ts-expect-error A misspelt result.
results.z;
// @ts-expect-error A result can't be declared to be something else.
const wrong: { y: Tensor<'int64'> } = await model.run({ ids, x });
// @ts-expect-error A misspelt output.
model.run({ ids, x }, { outputs: ['z'] });
// @ts-expect-error It wasn't asked for.
model.runSync({ ids, x }, { outputs: ['y'] }).next;

declare const onGpu: GpuFeed<'float32'>;
const kept = await model.run({ ids, x: onGpu }, { keepOnGpu: ['y'] });
assertType<GpuTensor<'float32'>>()(kept.y);
assertType<Tensor<'int64'>>()(kept.next);
// @ts-expect-error
model.run({ ids: onGpu, x });

const inWorker: WorkerModel<Signature> = await load<Signature>('model.onnx', { worker: true });
assertType<Tensor<'float32'>>()((await inWorker.run({ ids, x })).y);
// @ts-expect-error
inWorker.run({ ids: x, x });
assertType<Model<Signature>>()(loadSync<Signature>(new Uint8Array(), { module: {} }));
assertType<Model<Signature>>()(await (await Graph.create()).compile<Signature>());
const forAnyModel: [Model, WorkerModel] = [model, inWorker];

const stream = await load<Stream>('model.onnx', { state: { next: 'ids' } });
stream.runSync({ x }, { state: stream.createState({ ids }) });
// @ts-expect-error State stays in the engine.
stream.runSync({ x }).next;

const { y } = await (await load('model.onnx')).run({});
if (y.type === 'int64') assertType<BigInt64Array>()(y.data);
else if (y.type === 'string') assertType<string[]>()(y.data);
// @ts-expect-error It hasn't been checked.
const unchecked: Float32Array = y.data;

const containers = (await load<Containers>('model.onnx')).runSync({ x });
assertType<readonly ValueMap[]>()(containers.scores);
assertType<readonly AnyTensor[]>()(containers.parts);
(await load<Custom>('model.onnx')).runSync({ x }).y;
assertType<keyof Odd['inputs']>()(oddNames[0 as number]);
