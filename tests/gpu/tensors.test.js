import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { tenrecError } from '../support/fixtures.js';
import { countCalls, plainDevice } from '../support/gpu.js';
import { formula, ints, loadGraph, noise, runGraph } from '../support/graphs.js';
import { node, typeNumber } from '../support/model-builder.js';

const webgpu = { backend: 'webgpu', threads: 1 };
const [copyFrom, copyTo, storage] = [4, 8, 128];
const keepOnGpu = ['y'];

async function loaded(t, description, feeds, options = webgpu) {
  const model = await loadGraph(description, feeds, options);
  t.after(() => model.dispose());
  return model;
}

function onGpu(device, { type, dims, data }, usage = storage | copyTo) {
  const buffer = device.createBuffer({ size: Math.ceil(data.byteLength / 4) * 4, usage });
  const bytes = new Uint8Array(buffer.size);
  bytes.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  device.queue.writeBuffer(buffer, 0, bytes);
  return { type, dims, buffer };
}

test('tensors of each type go in and out as a typed array holds them', async (t) => {
  for (const type of ['float32', 'int64', 'uint8', 'int8', 'int16', 'bool', 'float16', 'bfloat16', 'float64']) {
    const source = tensor([
      [0, 1, 200],
      [-3, 70_000, 1e-6],
      [5, 6, 0.1],
    ]);
    const { y: x } = await runGraph(formula(`Cast(x, to=${typeNumber(type)})`), { x: source });
    const description = formula('Transpose(x)');
    const model = await loaded(t, description, { x });
    const { y } = await model.run({ x: onGpu(model.gpu, x, storage | copyTo | copyFrom) }, { keepOnGpu });
    assert.deepEqual(await y.read(), (await runGraph(description, { x })).y, type);
    y.dispose();
  }
});

test("one model's result feeds another without a read of its elements, and outlives it", async (t) => {
  const x = noise([300, 8]);
  const [first, second] = await Promise.all(['Tanh(x)', 'Neg(x)'].map((source) => loaded(t, formula(source), { x })));
  const { y } = await first.run({ x }, { keepOnGpu });
  const expected = (await first.run({ x })).y.data.map((value) => -value);
  first.dispose();
  await second.run({ x: y });
  let results;
  const counts = await countCalls(async () => {
    results = await second.run({ x: y });
  });
  assert.deepEqual([counts.mapAsync, counts.createBuffer, counts.createBindGroup], [1, 0, 0]);
  assert.deepEqual(results.y.data, expected);
  y.dispose();
  await assert.rejects(y.read(), tenrecError('disposed', /disposed/));
  await assert.rejects(second.run({ x: y }), tenrecError('disposed', /disposed/));
});

test('what the CPU reads or makes passes through it, and runs keep their order', async (t) => {
  const description = {
    nodes: [node('CumSum', ['x', 'axis'], 'y'), node('Add', ['total', 'y'], 'next')],
    initializers: { axis: ints([0], []) },
    outputs: ['y', 'next'],
  };
  const x = tensor([1, 2]);
  const model = await loaded(t, description, { x, total: x }, { ...webgpu, state: { next: 'total' } });
  const fed = onGpu(model.gpu, x, storage | copyTo | copyFrom);
  const [first, second] = await Promise.all([
    model.run({ x: fed }, { keepOnGpu }),
    model.run({ x: tensor([10, 0]) }, { outputs: ['next'] }),
  ]);
  assert.deepEqual([await first.y.read(), second.next], [tensor([1, 3]), tensor([11, 13])]);
  await assert.rejects(model.run({ x: onGpu(model.gpu, x) }), tenrecError('invalid-input', /can't be read/));
});

test('bad GPU tensors are refused, and the model carries on', async (t) => {
  const x = noise([4]);
  const model = await loaded(t, formula('Neg(x)'), { x });
  const other = await plainDevice();
  t.after(() => other.destroy());
  const destroyed = onGpu(model.gpu, x);
  destroyed.buffer.destroy();
  const cases = [
    [{ ...onGpu(model.gpu, noise([3])), dims: [4] }, /takes 16 bytes/],
    [onGpu(model.gpu, noise([5])), /shape/],
    [{ ...onGpu(model.gpu, x), type: 'int32' }, /int32/],
    [{ ...x, data: undefined, buffer: new ArrayBuffer(16) }, /no GPUBuffer/],
    [onGpu(other, x), /another device/],
    [destroyed, /destroyed/],
  ];
  for (const [feed, message] of cases) {
    await assert.rejects(model.run({ x: feed }), tenrecError('invalid-input', message));
    assert.deepEqual(
      (await model.run({ x })).y.data,
      x.data.map((value) => -value),
    );
  }
  await assert.rejects(model.run({ x }, { keepOnGpu: ['z'] }), tenrecError('invalid-input', /"z"/));
  const onCpu = await loaded(t, formula('Neg(x)'), { x }, {});
  await assert.rejects(onCpu.run({ x }, { keepOnGpu }), tenrecError('unsupported', /keepOnGpu/));
});

test('a state stays on the GPU, and is read in its turn', async (t) => {
  const description = {
    inputs: { x: ['float32', [1, 2]], past: ['float32', ['length', 2]] },
    nodes: [
      node('Neg', 'x', 'row'),
      node('Concat', ['past', 'row'], 'present', { axis: 0 }),
      node('ReduceSum', 'present', 'y'),
    ],
    outputs: ['y', 'present'],
  };
  const model = await loaded(t, description, {}, { ...webgpu, state: { present: 'past' } });
  const state = model.createState({ past: tensor([[7, 7]]) });
  const step = (value, stream = state) => model.run({ x: tensor([[value, 0]]) }, { state: stream });
  await step(1);
  const clone = state.clone();
  const [, read] = await Promise.all([step(2), state.read(), step(3)]);
  assert.deepEqual(
    read.past,
    tensor([
      [7, 7],
      [-1, -0],
      [-2, -0],
    ]),
  );
  assert.deepEqual((await step(5, clone)).y.data[0], 8);
  await step(4);
  const counts = await countCalls(() => step(6));
  assert.deepEqual([counts.mapAsync, counts.createBuffer, counts.createBindGroup], [1, 0, 0]);
});

test('a buffer that is fed may be written again at once', async (t) => {
  const model = await loaded(t, formula('Sqrt(Abs(x))'), { x: noise([1]) });
  for (const usage of [storage, copyFrom]) {
    const x = onGpu(model.gpu, noise([1]), usage | copyTo);
    const runs = [1, 4, 9].map((value) => {
      model.gpu.queue.writeBuffer(x.buffer, 0, Float32Array.of(value));
      return model.run({ x });
    });
    x.buffer.destroy();
    assert.deepEqual(
      (await Promise.all(runs)).map(({ y }) => y.data[0]),
      [1, 2, 3],
    );
  }
});

test('`clone` and `reset` take their turns after runs that are under way', async (t) => {
  const x = tensor([1]);
  const model = await loaded(
    t,
    formula('Add(total, CumSum(x, axis))', { axis: ints([0], []) }),
    { x, total: x },
    { ...webgpu, state: { y: 'total' } },
  );
  const state = model.createState();
  const runs = [x, onGpu(model.gpu, x, copyTo | copyFrom)].map((feed) => model.run({ x: feed }, { state }));
  const clone = state.clone();
  const second = clone.clone();
  state.reset();
  runs.push(model.run({ x }, { state: clone }));
  const totals = await Promise.all([state, clone, second].map((each) => each.read()));
  assert.deepEqual(
    totals.map(({ total }) => total.data[0]),
    [0, 3, 2],
  );
  await Promise.all(runs);
});
