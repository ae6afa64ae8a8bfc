import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { outputsMismatch } from '../../support/compare.js';
import { tenrecError } from '../../support/fixtures.js';
import { buildModel, float, node, reference } from '../../support/model-builder.js';
import { ints, noise } from '../../support/tensors.js';

const NEWEST = 27;
const floats = (...values) => tensor(Float32Array.from(values));
const image = noise([2, 4, 3, 5]);
const perChannel = { c: floats(1, 2, 3, 4) };

function modelOf(opset, nodes, { x = image, ...rest } = {}) {
  const inputs = { x: [x.type, x.dims] };
  return { bytes: buildModel({ opset, inputs, nodes: [nodes].flat(), outputs: ['y'], ...rest }), feeds: { x } };
}

/** Straight to each of some later opsets, and through all of those in turn. */
async function assertConverts(opset, { bytes, feeds }, first = opset + 1) {
  const expected = (await load(bytes)).runSync(feeds);
  const stepwise = await Graph.load(bytes);
  for (const version of new Set([first, 10, 11, 13, 18, NEWEST].filter((each) => each >= first))) {
    for (const graph of [await Graph.load(bytes), stepwise]) {
      const [y] = graph.outputs;
      const { dims } = y;
      graph.convertOpset(version);
      graph.verify();
      assert.deepEqual([graph.opset, graph.outputs[0] === y, y.dims], [version, true, dims]);
      const model = await load(await graph.toOnnx());
      const mismatch = outputsMismatch(model.runSync(feeds), expected, { rtol: 1e-5, atol: 1e-6 });
      assert.equal(mismatch, undefined, `opset ${version}: ${mismatch}`);
      model.dispose();
    }
  }
}

const scaled = (...scales) => ({ initializers: { s: floats(...scales) } });
const CONVERTED = [
  ['Concat without an axis', 1, node('Concat', ['x', 'x'], 'y')],
  ['Reshape', 1, node('Reshape', 'x', 'y', { shape: [8, -1], consumed_inputs: [0] })],
  ['MeanVarianceNormalization', 7, node('MeanVarianceNormalization', 'x', 'y', { across_channels: 1 })],
  ['Selu', 1, node('Selu', 'x', 'y')],
  ['Add along an axis', 6, node('Add', ['x', 'c'], 'y', { broadcast: 1, axis: 1 }), { initializers: perChannel }],
  ['PRelu', 6, node('PRelu', ['x', 'c'], 'y'), { initializers: perChannel }],
  [
    'BatchNormalization',
    6,
    node('BatchNormalization', ['x', ...'cccc'], 'y', { is_test: 1, spatial: 1 }),
    { initializers: perChannel },
  ],
  ['Upsample', 7, node('Upsample', 'x', 'y', { scales: [1, 1, 1.5, 2.5] })],
  ['linear Upsample', 9, node('Upsample', ['x', 's'], 'y', { mode: 'linear' }), scaled(1, 1, 2, 2)],
  ['Resize that shrinks one axis and grows another', 10, node('Resize', ['x', 's'], 'y'), scaled(1, 1, 1.7, 0.7)],
  [
    'Resize by sizes',
    11,
    node('Resize', ['x', 's', 's', 'n'], 'y'),
    { initializers: { s: floats(), n: ints([2, 4, 5, 5]) } },
  ],
  ['Dropout', 7, node('Dropout', 'x', ['y', 'mask'], { ratio: 0.3 })],
  ['Slice', 7, node('Slice', 'x', 'y', { starts: [1], ends: [3], axes: [3] })],
  ['TopK', 7, node('TopK', 'x', ['y', 'places'], { k: 2 })],
  ['Clip with one bound', 7, node('Clip', 'x', 'y', { max: 0.25 })],
  ['Pad', 7, node('Pad', 'x', 'y', { pads: [0, 0, 1, 0, 0, 0, 0, 2], value: 1.5 })],
  [
    'OneHot of negative indices',
    9,
    node('OneHot', ['x', 'd', 'v'], 'y'),
    { x: ints([1, -1]), initializers: { d: ints([3], []), v: floats(0, 1) } },
  ],
  [
    'Scatter',
    9,
    node('Scatter', ['x', 'i', 'u'], 'y'),
    { x: noise([3]), initializers: { i: ints([1]), u: floats(9) } },
  ],
  ['Softmax over several axes', 7, node('Softmax', 'x', 'y')],
  ['Hardmax over several axes', 11, node('Hardmax', 'x', 'y', { axis: -2 })],
  ['LogSoftmax before axes of one', 7, node('LogSoftmax', 'x', 'y'), { x: noise([2, 3, 1]) }],
  [
    'Unsqueeze and Squeeze',
    7,
    [node('Unsqueeze', 'x', 't', { axes: [0, 1] }), node('Squeeze', 't', 'y', { axes: [0] })],
  ],
  ['reductions', 7, [node('ReduceSum', 'x', 't', { axes: [1] }), node('ReduceL2', 't', 'y', { axes: [2] })]],
  ['Split by sizes', 7, node('Split', 'x', ['t', 'y'], { axis: 1, split: [1, 3] })],
  ['Split in halves', 7, node('Split', 'x', ['t', 'y'])],
  [
    'RoiAlign',
    10,
    node('RoiAlign', ['x', 'r', 'b'], 'y'),
    { initializers: { r: tensor(Float32Array.of(0, 0, 2, 2), [1, 4]), b: ints([1]) } },
  ],
  [
    'GridSample',
    16,
    node('GridSample', ['x', 'g'], 'y', { mode: 'bicubic' }),
    { initializers: { g: noise([2, 2, 2, 2]) } },
  ],
  ['DFT', 17, node('DFT', 'x', 'y'), { x: noise([1, 4, 3, 1]) }],
  ['GroupNormalization', 18, node('GroupNormalization', ['x', 's', 's'], 'y', { num_groups: 2 }), scaled(2, 3)],
  [
    'Attention with a mask of one column',
    23,
    node('Attention', ['x', 'x', 'x', 'm'], 'y'),
    { initializers: { m: noise([3, 1]) } },
  ],
];

for (const [title, opset, nodes, options] of CONVERTED) {
  test(`${title} of opset ${opset} means the same in later ones`, () =>
    assertConverts(opset, modelOf(opset, nodes, options)));
}

test('attributes that later opsets forbid go, though the importers would accept them', async () => {
  const nodes = [
    node('BatchNormalization', ['x', ...'cccc'], 'a', { spatial: 1 }),
    node('ReduceMean', 'a', 'b', { axes: [1] }),
    node('Dropout', 'b', 'y', { ratio: 0.5 }),
  ];
  const graph = await Graph.load(modelOf(7, nodes, { initializers: perChannel }).bytes);
  graph.convertOpset(18);
  assert.deepEqual(
    graph.nodes.flatMap(({ attributes }) => [...attributes.keys()]),
    [],
  );
});

test("an experimental operator can't go past the opset that dropped it", async () => {
  const graph = await Graph.load(modelOf(7, node('Affine', 'x', 'y')).bytes);
  graph.convertOpset(9);
  assert.throws(() => graph.convertOpset(10), tenrecError('unsupported', /opset 10/));
});

test('subgraphs are converted', () => {
  const branch = (op) => ({ nodes: [node(op, 'x', 'z')], outputs: ['z'] });
  const choice = node('If', 'c', 'y', { then_branch: branch('Softmax'), else_branch: branch('LogSoftmax') });
  return assertConverts(11, modelOf(11, choice, { initializers: { c: tensor(Uint8Array.of(1), [], 'bool') } }));
});

const calling = (opset, nodes, attributes) =>
  modelOf(opset, node('local.F', 'x', 'y', attributes), {
    opsets: { local: 1 },
    functions: [{ domain: 'local', name: 'F', inputs: ['a'], outputs: ['b'], nodes, opsets: { '': opset } }],
  });

test('functions are converted, though their values have no types', () => {
  const body = [
    node('Softmax', 'a', 's'),
    node('ReduceMax', 's', 'r', { axes: [1] }),
    node('Clip', 'r', 'b', { min: float(0.02) }),
  ];
  return assertConverts(10, calling(10, body), 15);
});

test('a declared shape is not what decides how Softmax is converted', async () => {
  const nodes = [node('other.Op', 'x', 't'), node('Softmax', 't', 'y')];
  const graph = await Graph.load(modelOf(11, nodes, { opsets: { other: 1 } }).bytes);
  graph.value('t').setType('float32', [2, 3]);
  graph.convertOpset(13);
  assert.deepEqual(
    graph.nodes.map(({ op }) => op),
    ['Op', 'Flatten', 'Softmax', 'Shape', 'Reshape'],
  );
});

test('what cannot be converted is refused by name, and nothing changes', async () => {
  const refused = [
    [9, node('Mystery', 'b', 'y')],
    [9, node('Dropout', 'b', ['t', 'y'])],
    [7, node('BatchNormalization', ['b', ...'cccc'], 'y', { spatial: 0 })],
    [9, node('BatchNormalization', ['b', ...'cccc'], [...'ytuvw'])],
    [11, node('Resize', ['b', 'c', 'c'], 'y', { coordinate_transformation_mode: 'tf_half_pixel_for_nn' })],
  ];
  for (const [opset, last] of refused) {
    const nodes = [node('Softmax', 'x', 'a'), node('ReduceSum', 'a', 'b', { axes: [0] }), { ...last, name: 'last' }];
    const graph = await Graph.load(modelOf(opset, nodes, { initializers: perChannel }).bytes);
    const before = [String(graph), await graph.toOnnx()];
    assert.throws(
      () => graph.convertOpset(21),
      tenrecError('unsupported', new RegExp(`"last" \\(${last.op}\\).*opset 21`)),
    );
    graph.verify();
    assert.deepEqual([String(graph), await graph.toOnnx()], before);
  }
});

test("an attribute that a function's caller supplies cannot become an input", async () => {
  const graph = await Graph.load(
    calling(17, [node('ReduceMax', 'a', 'b', { axes: reference('along') })], { along: [1] }).bytes,
  );
  assert.throws(() => graph.convertOpset(18), tenrecError('unsupported', /ReduceMax.*"axes"/));
  assert.equal(graph.opset, 17);
});

test('an opset is neither lowered nor raised past the newest', async () => {
  const graph = await Graph.create({ opset: 13 });
  assert.throws(() => graph.convertOpset(12), tenrecError('unsupported', /lowered/));
  assert.throws(() => graph.convertOpset(NEWEST + 1), tenrecError('unsupported', /newest/));
  assert.throws(() => graph.convertOpset('21'), tenrecError('invalid-graph', /whole number/));
});

test('wherever an importer tells two versions apart, there is a step or a refusal', () => {
  const source = new URL('../../../src/', import.meta.url);
  const read = (path) => readFileSync(new URL(path, source), 'utf8');
  const steps = [...read('editing/opsets/opset_steps.cpp').matchAll(/^ {4}\{"([\w ]+)", (\d+),/gm)].flatMap(
    ([, ops, version]) => ops.split(' ').map((op) => `${op} ${version}`),
  );
  let changes = 0;
  for (const file of readdirSync(new URL('onnx/import/operators/', source))) {
    const text = read(`onnx/import/operators/${file}`);
    const table = text.slice(text.indexOf('Importer kImporters[]'));
    const rows = [...table.matchAll(/\{"(\w+)", (\d+), [^{}"]*(?:\{[^{}]*\})?\}/g)].filter(
      ([row]) => !/Domain\}/.test(row),
    );
    for (const [index, [, op, since]] of rows.entries()) {
      if (rows.findIndex((row) => row[1] === op) === index) continue;
      assert.ok(steps.includes(`${op} ${since}`), `${op} has no step to opset ${since}`);
      changes++;
    }
    for (const [use, version] of text.matchAll(/\bnode_?\.version(?: (?:<|>=) (\d+))?/g)) {
      assert.ok(
        rows.some(([, op]) => steps.includes(`${op} ${version}`)),
        `no step goes with ${use} in ${file}`,
      );
      changes++;
    }
  }
  assert.ok(changes > 30, `only ${changes} changes were found in the importers' source`);
});
