import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const names = (parts) => parts.map(({ name }) => name);
const ops = (graph) => graph.nodes.map(({ op }) => op);
const halves = { type: 'uint8', scale: 0.5, zeroPoint: 128 };

/** y = x + w */
async function sum(options) {
  const graph = await Graph.create(options);
  const x = graph.input('x', 'float32', [2, 3]);
  const w = graph.constant(tensor([0.3, 1.1, -2, 4, 5.2, 300], [2, 3]), 'w');
  return { graph, x, w, y: graph.output('y', graph.add('Add', [x, w]).outputs[0]) };
}

async function run(graph) {
  graph.verify();
  return [...(await (await graph.compile()).run({ x: tensor(new Float32Array(6), [2, 3]) })).y.data];
}

test('a pair is inserted, read from all three of its values, and removed, and an output keeps its name', async () => {
  const { graph, y } = await sum();
  assert.equal(y.quantization, null);
  y.quantization = halves;
  assert.deepEqual(ops(graph), ['Add', 'QuantizeLinear', 'DequantizeLinear']);
  for (const { outputs } of graph.nodes) assert.deepEqual(outputs[0].quantization, halves);
  assert.deepEqual(await run(graph), [0.5, 1, -2, 4, 5, 63.5]);
  graph.value('y').quantization = null;
  assert.deepEqual([ops(graph), names(graph.constants), graph.outputs[0] === y, y.name], [['Add'], ['w'], true, 'y']);
});

test('what is set reads back the same, each time in place of the last', async () => {
  const { graph, x, w } = await sum();
  for (const quantization of [
    { type: 'int8', scale: [0.5, 0.25, 4], zeroPoint: [-128, 0, 127], axis: -1 },
    { type: 'int4', scale: [1, 2, 3, 4], zeroPoint: [-8, 7, 0, 1], axis: 1, blockSize: 2 },
    { type: 'uint16', scale: [1, 2], zeroPoint: [0, 65535], axis: 0 },
    { type: 'float8e4m3fn', scale: 2, zeroPoint: 0 },
    halves,
  ]) {
    for (const value of [x, w]) {
      value.quantization = quantization;
      assert.deepEqual(value.quantization, quantization);
    }
    assert.deepEqual([graph.nodes.length, graph.constants.length], [4, 5]);
    await run(graph);
  }
});

test('a constant is quantised, quantised anew, and made real again', async () => {
  const { graph, w } = await sum();
  w.quantization = { type: 'int8', scale: [0.5, 4], axis: 0 };
  assert.deepEqual([ops(graph), w.data], [['DequantizeLinear', 'Add'], tensor([1, 2, -4, 1, 1, 75], [2, 3], 'int8')]);
  assert.deepEqual(await run(graph), [0.5, 1, -2, 4, 4, 300]);
  w.quantization = { type: 'int32', scale: 0.25 };
  assert.deepEqual([...w.data.data], [2, 4, -8, 16, 16, 1200]);
  w.quantization = null;
  assert.deepEqual(
    [ops(graph), names(graph.constants), w.data],
    [['Add'], ['w'], tensor([0.5, 1, -2, 4, 4, 300], [2, 3])],
  );
});

test('large weights go there and back', async () => {
  const graph = await Graph.create();
  const data = tensor(
    Float32Array.from({ length: 1 << 20 }, (_, index) => index % 100),
    [1024, 1024],
  );
  const weights = graph.constant(data);
  weights.quantization = { type: 'int8', scale: 1 };
  weights.quantization = null;
  assert.deepEqual(weights.data, data);
});

const sharing = () =>
  Graph.load(
    buildModel({
      inputs: { x: ['float32', [2]], bytes: ['uint8', [2]] },
      initializers: { scale: tensor(0.5), w: tensor([2, 4], [2], 'uint8') },
      nodes: [
        node('QuantizeLinear', ['x', 'scale'], 'q'),
        node('DequantizeLinear', ['q', 'scale'], 'a'),
        node('DequantizeLinear', ['w', 'scale'], 'b'),
        node('DequantizeLinear', ['w', 'scale'], 'c'),
        node('DequantizeLinear', ['bytes', 'scale'], 'd'),
      ],
      outputs: ['a', 'b', 'c', 'd'],
    }),
  );

test('constants that others share stay as they are', async () => {
  const graph = await sharing();
  const changed = { type: 'int8', scale: 0.25, zeroPoint: 1 };
  graph.value('a').quantization = changed;
  graph.value('b').quantization = changed;
  const unchanged = { type: 'uint8', scale: 0.5, zeroPoint: 0 };
  assert.deepEqual(
    [...'xqabcw'].map((name) => graph.value(name).quantization),
    [changed, changed, changed, changed, unchanged, unchanged],
  );
  graph.value('c').quantization = null;
  assert.equal(graph.value('w'), undefined);
  const { b, c } = await (await graph.compile()).run({ x: tensor([0, 0]), bytes: tensor([0, 0], [2], 'uint8') });
  assert.deepEqual([b, c], [tensor([1, 2]), tensor([1, 2])]);
});

function assertRefused(value, quantization, message, code = 'invalid-graph') {
  const before = String(value.graph);
  assert.throws(() => Object.assign(value, { quantization }), tenrecError(code, message));
  assert.equal(String(value.graph), before);
  value.graph.verify();
}

test('integers that others depend on are left alone', async () => {
  const graph = await sharing();
  graph.add('Identity', [graph.value('q')], {}, { name: 'reader' });
  assertRefused(graph.value('a'), halves, /while node "reader" reads its integers/);
  assertRefused(graph.value('d'), { type: 'int8', scale: 1 }, /"bytes" is uint8, not int8/);
  assertRefused(graph.value('d'), null, /nothing else has the real numbers of "d"/);
  assertRefused(graph.input('count', 'int64', [1]), halves, /"count" can't be quantised from int64/);
});

test('wrong parameters are refused', async () => {
  const { x, w } = await sum();
  for (const [changes, message] of [
    ...[0, -1, Number.NaN, Infinity, 1e-60].map((scale) => [{ scale }, /must be positive and finite/]),
    ...[-1, 256, 0.5].map((zeroPoint) => [{ zeroPoint }, /from 0 to 255/]),
    [{ scale: '1' }, /must be numbers/],
    [{ scale: [1, 2] }, /need an axis/],
    [{ scale: [1, 2], axis: 1 }, /shape \[3\], but 2 are given/],
    [{ scale: [1, 2], axis: 2 }, /no axis 2/],
    [{ scale: [1, 2], axis: 0, zeroPoint: [1] }, /2 scales, but 1 zero points/],
    [{ axis: 0, blockSize: 0 }, /block size/],
    [{ type: 'float32' }, /can't be quantised as float32/],
  ]) {
    for (const value of [x, w]) assertRefused(value, { ...halves, ...changes }, message);
  }
  assertRefused(x, { type: 'int32', scale: 1 }, /not a constant/);
  assertRefused(x, undefined, /an object or null/);
  const old = await sum({ opset: 11 });
  assertRefused(old.x, { ...halves, scale: [1, 2], axis: 0 }, /along an axis needs opset 13/, 'unsupported');
  assertRefused(old.x, { type: 'int4', scale: 1 }, /as int4 needs opset 21/, 'unsupported');
});
