// A converted TFLite model has its state and its scales in its metadata.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { InferenceSession, Tensor } from 'tenrec/ort';
import { tenrecDevice } from '../../support/devices.js';
import { buildModel, node } from '../../support/model-builder.js';
import { noise } from '../../support/tensors.js';

const one = ['float32', [1]];
const adder = (initializers) =>
  buildModel({
    properties: { 'tenrec.state:next': 'sum' },
    inputs: { x: one, sum: one },
    initializers,
    nodes: [node('Add', ['x', 'sum'], 'next'), node('Neg', 'next', 'y')],
    outputs: { y: one, next: one },
  });
const fromTen = adder({ sum: tensor([10]) });

async function twoRuns(loading) {
  const model = await loading;
  const results = [await model.run({ x: tensor([1]) }), await model.run({ x: tensor([1]) })];
  model.dispose();
  assert.deepEqual(Object.keys(results[0]), ['y']);
  return results.map(({ y }) => y.data[0]);
}

test("a model's own state starts as its initializer, or as zeros", async () => {
  assert.deepEqual(await twoRuns(load(adder())), [-1, -2]);
  assert.deepEqual(await twoRuns(load(fromTen)), [-11, -12]);
});

test('it holds under every option', async () => {
  const devices = [tenrecDevice('other', ['Add'])];
  const choices = [
    { worker: true },
    { outputs: ['y'] },
    { state: { next: 'sum' } },
    { devices },
    { devices, outputs: ['y'] },
  ];
  for (const options of choices) assert.deepEqual(await twoRuns(load(fromTen, options)), [-11, -12]);
});

test('it outlasts optimising, and goes when its output does', async () => {
  const graph = await Graph.load(fromTen);
  graph.optimize();
  assert.deepEqual(await twoRuns(graph.compile()), [-11, -12]);
  graph.outputs = [graph.value('y')];
  assert.deepEqual(await twoRuns(graph.compile()), [-11, -11]);
});

test('quantising does not take it for a weight', async () => {
  const square = ['float32', [128, 128]];
  const graph = await Graph.load(
    buildModel({
      properties: { 'tenrec.state:next': 'memory' },
      inputs: { x: square, memory: square },
      initializers: { memory: noise(square[1]) },
      nodes: [node('MatMul', ['x', 'memory'], 'y'), node('Identity', 'x', 'next')],
      outputs: { y: square, next: square },
    }),
  );
  graph.quantize({ mode: 'int8' });
  assert.deepEqual(
    graph.nodes.map(({ op }) => op),
    ['MatMul', 'Identity'],
  );
});

test('a session of tenrec/ort keeps it, and does not ask for it', async () => {
  const session = await InferenceSession.create(fromTen);
  assert.deepEqual(session.inputNames, ['x']);
  const feeds = { x: new Tensor('float32', [1], [1]) };
  await session.run(feeds);
  assert.equal((await session.run(feeds)).y.data[0], -12);
});

test('scales and zero points show on inputs and outputs, unless they make no sense', async () => {
  const codes = ['int8', [2]];
  const model = await load(
    buildModel({
      properties: {
        'tenrec.quantization:x': '{"scale": [0.100000001], "zeroPoint": [-3], "axis": 0}',
        'tenrec.quantization:y': '{"scale": [1, 2], "zeroPoint": [0, 5], "axis": 0}',
        'tenrec.quantization:z': 'null',
      },
      inputs: { x: codes },
      nodes: [node('Identity', 'x', 'y'), node('Identity', 'x', 'z')],
      outputs: { y: codes, z: codes },
    }),
  );
  assert.deepEqual(
    [...model.inputs, ...model.outputs].map(({ quantization }) => quantization),
    [{ scale: [Math.fround(0.1)], zeroPoint: [-3] }, { scale: [1, 2], zeroPoint: [0, 5], axis: 0 }, undefined],
  );
});
