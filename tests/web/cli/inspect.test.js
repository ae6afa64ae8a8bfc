import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { enterFolder, jsonOf, tenrec } from '../../support/command-line.js';
import { externalModel, externalWeights, offsetModel } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const inputs = { x: ['float32', [2]], flag: ['bool', []] };

test('shapes follow --dim, and the size takes in external data', async (t) => {
  const model = externalModel('weights');
  enterFolder(t, { 'm.onnx': model, weights: externalWeights });
  const { bytes, outputs, weights, loads } = await jsonOf('inspect m.onnx --dim batch=3');
  assert.equal(bytes, model.length + externalWeights.length);
  assert.deepEqual(outputs, [{ name: 'y', type: 'float32', dims: [3, 2] }]);
  assert.deepEqual(weights, [{ type: 'float32', tensors: 1, elements: 2, bytes: 8 }]);
  assert.equal(loads, true);
});

test('subgraphs are counted, and every operator that is lacking is listed', async (t) => {
  const branch = (op) => ({
    nodes: [node('Constant', [], `${op} by`, { value: tensor([1n]) }), node(op, ['x', `${op} by`], op)],
    outputs: [op],
  });
  const nodes = [
    node('If', 'flag', 'a', { then_branch: branch('acme.Warp'), else_branch: branch('Tile') }),
    node('Odd', 'a', 'y'),
  ];
  enterFolder(t, { 'm.onnx': buildModel({ opsets: { acme: 1 }, inputs, nodes, outputs: ['y'] }) });
  const found = await jsonOf('inspect m.onnx', [], 5);
  assert.deepEqual(
    found.operators.map(({ op, count }) => count + op),
    ['2Constant', '1If', '1Odd', '1Tile', '1Warp'],
  );
  assert.deepEqual([found.nodes, found.weights[0].bytes, found.loads], [6, 16, false]);
  assert.match((await tenrec('inspect m.onnx')).stdout, /acme\.Warp +opset 1 .*\n +Odd +opset 21 .*lacks 2 operators/s);
  assert.equal((await tenrec('inspect m.onnx --dot')).status, 0);
});

test('an attribute that is lacking shows too', async (t) => {
  enterFolder(t, { 'm.onnx': buildModel({ inputs, nodes: [node('Relu', 'x', 'y', { leak: 1 })], outputs: ['y'] }) });
  const { status, stdout } = await tenrec('inspect m.onnx');
  assert.match(stdout, /can't load this model: .*attribute "leak"/);
  assert.equal(status, 5);
});

test('--dot prints only the drawing', async (t) => {
  enterFolder(t, { 'm.onnx': offsetModel });
  const { stdout } = await tenrec('inspect m.onnx --dot');
  assert.match(stdout, /^digraph \{\n.*label="Add.*\}\n$/s);
  assert.equal((await jsonOf('inspect m.onnx --dot')).dot, stdout);
});
