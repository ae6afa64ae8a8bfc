import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor, toFloat32 } from 'tenrec';
import { NoInputsFound, runOnMadeUpInputs } from '../../../dist/cli/made-up-inputs.js';
import { tenrecError } from '../../support/fixtures.js';
import { loadGraph } from '../../support/graphs.js';
import { node } from '../../support/model-builder.js';
import { elementTypes } from '../../support/onnx-schema.js';

/** What is made up for a model that takes anything. */
async function firstGuess(inputs, options) {
  const nodes = Object.keys(inputs).map((name) => node('Identity', name, `${name} out`));
  const model = await loadGraph({ opset: 25, inputs, nodes, outputs: nodes.map(({ outputs }) => outputs[0]) });
  return (await runOnMadeUpInputs(model, options)).feeds;
}

const reshaping = (dims, shape) =>
  loadGraph({
    inputs: { x: ['float32', dims] },
    initializers: { shape: tensor(shape) },
    nodes: [node('Reshape', ['x', 'shape'], 'y')],
  });

const decoder = {
  input_ids: ['int64', ['batch', 'sequence']],
  attention_mask: ['int64', ['batch', 'total_sequence']],
  position_ids: ['int64', ['batch', 'sequence']],
  key: ['float32', ['batch', 2, 'past_sequence', 4]],
};

test('a decoder gets an empty past, a full mask and rising positions', async () => {
  const feeds = await firstGuess(decoder, { dims: { sequence: 3 } });
  assert.deepEqual(feeds.attention_mask, tensor([[1n, 1n, 1n]]));
  assert.deepEqual(feeds.position_ids, tensor([[0n, 1n, 2n]]));
  assert.deepEqual(feeds.key.dims, [1, 2, 0, 4]);
});

test('what is given fixes the dimensions of the rest', async () => {
  const given = { input_ids: tensor([5n, 6n], [2, 1]) };
  const feeds = await firstGuess(decoder, { given, shapes: { key: [2, 2, 7, 4] } });
  assert.equal(feeds.input_ids, given.input_ids);
  assert.deepEqual(feeds.attention_mask.dims, [2, 8]);
});

test('pictures get three channels, state starts at zero, and a sample rate is one', async () => {
  const { pixels, state, sampleRate } = await firstGuess({
    pixels: ['float32', [null, null, null, null]],
    state: ['float32', [2, null, 1]],
    sampleRate: ['int64', []],
  });
  assert.deepEqual(pixels.dims, [1, 3, 64, 64]);
  assert.deepEqual([state, sampleRate], [tensor([0, 0], [2, 1, 1]), tensor(16000n)]);
});

test('every element type gets finite values, the same each time', async () => {
  const inputs = Object.fromEntries([...elementTypes.values()].map(([type]) => [type, [type, [11]]]));
  const feeds = await firstGuess(inputs);
  assert.deepEqual(await firstGuess(inputs), feeds);
  for (const [type, value] of Object.entries(feeds))
    assert.ok(type === 'string' || toFloat32(value).every(Number.isFinite), type);
});

test('other sizes are tried until the model takes one', async () => {
  const { results } = await runOnMadeUpInputs(await reshaping(['batch', 'length'], [-1n, 7n]));
  assert.deepEqual(results.y.dims, [32, 7]);
});

test('indices shrink until they are in range', async () => {
  const model = await loadGraph({
    inputs: { ids: ['int64', [20]] },
    initializers: { table: tensor([7]) },
    nodes: [node('Gather', ['table', 'ids'], 'y')],
  });
  assert.deepEqual([...(await runOnMadeUpInputs(model)).results.y.data], Array(20).fill(7));
});

test('when no guess works, the error has the dimensions that were free', async () => {
  const model = await reshaping(['batch', 'length'], [1n, 1009n]);
  await assert.rejects(runOnMadeUpInputs(model, { dims: { batch: 1 } }), (error) => {
    assert.ok(error instanceof NoInputsFound);
    assert.deepEqual(error.inputs[0].dims, [1, 'length']);
    return true;
  });
});

test('a fault in a given input is reported as it is', async () => {
  const given = { input_ids: tensor([[1.5]]) };
  await assert.rejects(firstGuess(decoder, { given }), tenrecError('invalid-input', /"input_ids".*float32/));
});
