import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { Deviation } from '../../../dist/cli/comparing/deviation.js';
import { visitValues } from '../../../dist/cli/comparing/inner-values.js';
import { errorBetween, sketchOf } from '../../../dist/cli/comparing/sketch.js';
import { assertRefused, enterFolder, jsonOf, tenrec } from '../../support/command-line.js';
import { identityModel } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const wavy = (dims, seed) =>
  tensor(
    new Float32Array(dims.reduce((a, b) => a * b)).map((_, at) => Math.sin(seed * (at + 1) ** 2)),
    dims,
  );
const scaled = ({ data, dims }, by) =>
  tensor(
    data.map((value, at) => value * by(at)),
    dims,
  );
const weights = [1, 2, 3].map((seed) => wavy([4, 4, 1, 1], seed));

/** Three layers over [1, 4, 5, 6]. With `isLast`, every value that has a name of its own has its channels last. */
function layers({ prefix = '', filters = weights, isLast = false } = {}) {
  const nodes = filters.flatMap((_, at) => [
    isLast
      ? node('MatMul', [`${prefix}x${at}`, `w${at}`], `${prefix}sum${at}`)
      : node('Conv', [`${prefix}x${at}`, `w${at}`], `${prefix}sum${at}`),
    node('Tanh', `${prefix}sum${at}`, `${prefix}x${at + 1}`),
  ]);
  const transposed = ({ data }) =>
    tensor(
      data.map((_, at) => data[(at % 4) * 4 + (at >> 2)]),
      [4, 4],
    );
  return buildModel({
    inputs: { [`${prefix}x0`]: ['float32', isLast ? [1, 5, 6, 4] : [1, 4, 5, 6]] },
    initializers: Object.fromEntries(filters.map((filter, at) => [`w${at}`, isLast ? transposed(filter) : filter])),
    nodes,
    outputs: [`${prefix}x3`],
  });
}

const compared = (t, first, second, options = '', status = 0) => {
  enterFolder(t, { 'a.onnx': first, 'b.onnx': second });
  return jsonOf(`compare a.onnx b.onnx --threads 1 ${options}`, [], status);
};

const nudged = weights.with(
  1,
  scaled(weights[1], () => 1.02),
);
const scrambled = weights.with(1, wavy([4, 4, 1, 1], 9));

test('the report has sizes, times and errors, and holds them against the tolerance', async (t) => {
  const scaling = (factor) =>
    buildModel({
      inputs: { x: ['float32', [2]] },
      initializers: { factor: tensor(factor) },
      nodes: [node('Mul', ['x', 'factor'], 'y')],
      outputs: ['y'],
    });
  const { models, error, outputs } = await compared(t, scaling([3, 4]), scaling([3, 4.5]), '[1,1] --tolerance 0.09', 1);
  assert.deepEqual(models.map(({ model, bytes, milliseconds }) => [model, bytes, milliseconds > 0])[0], [
    'a.onnx',
    scaling([3, 4]).length,
    true,
  ]);
  assert.deepEqual([error, outputs[0].largestDifference, outputs[0].cosine.toFixed(4)], [0.1, 0.5, '0.9985']);
  const { status, stdout } = await tenrec('compare a.onnx b.onnx [1,1] --tolerance 0.11');
  assert.equal(status, 0);
  assert.match(stdout, /y +0\.1 +cosine 0\.998.*within the tolerance of 0\.11/s);
});

test('models part at the layer that was changed', async (t) => {
  const { first, growth } = (await compared(t, layers(), layers({ filters: nudged }))).parting;
  assert.deepEqual([first.value, first.op, first.error.toFixed(4), first.errorBefore], ['sum1', 'Conv', '0.0200', 0]);
  assert.equal(growth[0].value, 'sum1');
});

test('a converted copy agrees, whatever its names and its layout', async (t) => {
  const { error, pairs, parting } = await compared(t, layers(), layers({ prefix: 'tf/', isLast: true }));
  assert.ok(error < 1e-5);
  assert.deepEqual(pairs, { inputs: [['x0', 'tf/x0']], outputs: [['x3', 'tf/x3']] });
  assert.equal(parting?.first ?? null, null);
});

for (const [kind, filters, counterpart] of [
  ['slight', nudged, 'tf/sum1'],
  ['gross', scrambled, null],
])
  test(`a ${kind} fault of a converted copy is found by the elements`, async (t) => {
    const { first } = (await compared(t, layers(), layers({ prefix: 'tf/', isLast: true, filters }))).parting;
    assert.deepEqual([first.value, first.counterpart], ['sum1', counterpart]);
  });

test('sizes that only the second model fixes hold for both', async (t) => {
  const models = [
    ['n', 3, 'height', null],
    [1, 5, 6, 3],
  ].map((dims) => identityModel(['float32', dims]));
  const { samples, error } = await compared(t, ...models);
  assert.deepEqual([samples.inputs[0].dims, error], [[1, 3, 5, 6], 0]);
});

test('a name that moved to another value is no parting', async (t) => {
  const model = (nodes, last) =>
    buildModel({
      inputs: { x: ['float32', [8]] },
      initializers: { two: tensor(2), four: tensor(4), last: tensor(last) },
      nodes: [...nodes, node('Exp', 'b', 'c'), node('Add', ['c', 'last'], 'y')],
      outputs: ['y'],
    });
  const first = model([node('Mul', ['x', 'two'], 'a'), node('Mul', ['a', 'two'], 'b')], 1);
  const second = model([node('Mul', ['x', 'four'], 'a'), node('Identity', 'a', 'b')], 2);
  assert.equal((await compared(t, first, second)).parting.first.value, 'y');
});

test('quantised inputs and outputs are converted, and outputs are paired by their values', async (t) => {
  const first = buildModel({
    inputs: { x: ['float32', [64]] },
    nodes: [node('Sin', 'x', 'sine'), node('Cos', 'x', 'cosine')],
    outputs: ['sine', 'cosine'],
  });
  const second = buildModel({
    inputs: { bytes: ['int8', [1, 64]] },
    initializers: { scale: tensor(1 / 250), zero: tensor(-128, [], 'int8') },
    nodes: [
      node('DequantizeLinear', ['bytes', 'scale', 'zero'], 'real'),
      ...['Cos', 'Sin'].flatMap((op, at) => [
        node(op, 'real', op),
        node('QuantizeLinear', [op, 'scale', 'zero'], `Identity_${at}`),
      ]),
    ],
    outputs: ['Identity_0', 'Identity_1'],
  });
  const { error, pairs } = await compared(t, first, second, '--tolerance 0.01');
  assert.ok(error > 0);
  assert.deepEqual(pairs.outputs, [
    ['sine', 'Identity_1'],
    ['cosine', 'Identity_0'],
  ]);
});

test('a lost output, a NaN or another shape is beyond any tolerance', async (t) => {
  const model = (...ops) =>
    buildModel({
      inputs: { x: ['float32', [2]] },
      nodes: ops.map((op, at) => node(op, 'x', `y${at}`)),
      outputs: ops.map((_, at) => `y${at}`),
    });
  enterFolder(t, {
    'two.onnx': model('Abs', 'Neg'),
    'one.onnx': model('Abs'),
    'nan.onnx': model('Sqrt'),
    'size.onnx': model('Size'),
  });
  const failing = (names) => jsonOf(`compare ${names} [-1,1] --tolerance 100`, [], 1);
  assert.equal((await failing('two.onnx one.onnx')).error, 'Infinity');
  const { outputs, parting } = await failing('one.onnx nan.onnx');
  assert.deepEqual([outputs[0].problem, parting.first.error], ['has NaN in place of 1', 'Infinity']);
  assert.equal((await failing('one.onnx size.onnx')).outputs[0].problem, 'is int64 [], not float32 [2]');
});

test('a fault is put down to the model that has it', async (t) => {
  enterFolder(t, {
    'a.onnx': identityModel(['float32', [2]]),
    'b.onnx': identityModel(['float32', [3]]),
    'c.onnx': 'text',
  });
  await assertRefused('compare a.onnx', 2, /needs a second model/);
  await assertRefused('compare a.onnx b.onnx', 6, /the second model: input "x" has shape \[2\]/);
  await assertRefused('compare a.onnx c.onnx', 4, /the second model: /);
});

test('errors add up over samples, and leave masks out', () => {
  const deviation = new Deviation()
    .add(tensor([3, -Infinity, -3e38]), tensor([3, -Infinity, -3e38]))
    .add(tensor([4]), tensor([5]));
  assert.equal(deviation.figures.error, 0.2);
  assert.equal(new Deviation().add(tensor([1n, 2n]), tensor([1, 3], [2], 'int32')).figures.error, 0.5);
});

test('a sketch measures a difference in all elements, in one channel or in one element', () => {
  const value = wavy([200, 512], 1);
  for (const by of [(at) => 1 + Math.sin(at) / 100, (at) => (at % 512 === 7 ? 0 : 1), (at) => (at === 99999 ? 2 : 1)]) {
    const other = scaled(value, by);
    const ratio = errorBetween(sketchOf(value), sketchOf(other)) / new Deviation().add(value, other).figures.error;
    assert.ok(Math.abs(ratio - 1) < 0.1, `${ratio}`);
  }
});

test('inner values that are too large together are visited in several passes', async () => {
  const names = Array.from({ length: 8 }, (_, at) => `x${at + 1}`);
  const nodes = names.map((name, at) => node('Neg', `x${at}`, name));
  const graph = await Graph.load(buildModel({ inputs: { x0: ['float32', ['n']] }, nodes, outputs: ['x8'] }));
  const [shares, signs] = [[], []];
  const probe = {
    feeds: { x0: tensor(new Float32Array(2 ** 20).fill(1)) },
    maxMemory: 2 ** 25,
    show: (share) => shares.push(share),
  };
  await visitValues(graph, names, probe, (_, { data }) => signs.push(data[0]));
  assert.deepEqual(signs, [-1, 1, -1, 1, -1, 1, -1, 1]);
  assert.ok(shares.at(-1) > 0);
});
