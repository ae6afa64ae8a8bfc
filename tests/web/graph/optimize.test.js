import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { outputsMismatch } from '../../support/compare.js';
import { buildModel, node } from '../../support/model-builder.js';
import { ints, noise, scalar } from '../../support/tensors.js';

const x = noise([2, 3]);
const yes = tensor(Uint8Array.of(1), [], 'bool');
const ops = (graph) => graph.nodes.map(({ op }) => op).join(' ');
const interfaceOf = (graph) => [...graph.inputs, ...graph.outputs].map(({ name, type }) => [name, type]);
const modelOf = (nodes, initializers, rest) =>
  buildModel({ inputs: { x: ['float32', x.dims] }, outputs: ['y'], nodes, initializers, ...rest });

/** Checks the operators that remain, and that the results are as they were. */
async function assertLeaves(expected, nodes, initializers = {}, { feeds = { x }, ...rest } = {}) {
  const bytes = modelOf(nodes, initializers, rest);
  const graph = await Graph.load(bytes);
  const before = interfaceOf(graph);
  const report = graph.optimize();
  graph.verify();
  assert.deepEqual([ops(graph), interfaceOf(graph)], [expected, before]);
  const [original, optimized] = [await load(bytes), await load(await graph.toOnnx())];
  assert.equal(
    outputsMismatch(optimized.runSync(feeds), original.runSync(feeds), { rtol: 1e-4, atol: 1e-5 }),
    undefined,
  );
  return { graph, report };
}

const thenRelu = (op, inputs, attributes) => [node(op, inputs, 't', attributes), node('Relu', 't', 'y')];

test('constants fold, dead parts go, and the report says so', async () => {
  const nodes = [
    node('Constant', [], 'c', { value: noise([3]) }),
    node('Neg', 'c', 'd'),
    node('Add', ['x', 'd'], 'y'),
    node('Abs', 'x', 'unread'),
  ];
  const { graph, report } = await assertLeaves('Add', nodes, { spare: scalar(1) });
  assert.deepEqual([report.nodesBefore, report.nodesAfter, graph.constants.map(({ name }) => name)], [4, 1, ['d']]);
  assert.deepEqual(Object.fromEntries(Object.entries(report.rewrites).filter(([, count]) => count > 0)), {
    constantNodes: 1,
    foldedConstants: 1,
    deadNodes: 1,
    unusedConstants: 1,
  });
});

test('an output that folds keeps a node', () => assertLeaves('Identity', [node('Neg', 'c', 'y')], { c: noise([3]) }));

test('folding never swells the file', async () => {
  const bytes = tensor(new Int8Array(3000).fill(3), [3, 1000]);
  const product = node('MatMul', ['x', 'w'], 'y');
  await assertLeaves('Cast MatMul', [node('Cast', 'q', 'w', { to: 1 }), product], { q: bytes });
  await assertLeaves('ConstantOfShape MatMul', [node('ConstantOfShape', 's', 'w'), product], { s: ints([3, 1000]) });
  const transposed = [node('Transpose', 'v', 'w'), product];
  await assertLeaves('MatMul', transposed, { v: noise([2000, 3]) });
  await assertLeaves(
    'Transpose MatMul Neg',
    [...transposed, node('Neg', 'v', 'z')],
    { v: noise([2000, 3]) },
    { outputs: ['y', 'z'] },
  );
});

test('a DequantizeLinear stays, however small, and so does its twin', () => {
  const twins = ['a', 'b'].map((name) => node('DequantizeLinear', ['q', 's'], name));
  return assertLeaves('DequantizeLinear DequantizeLinear Sum', [...twins, node('Sum', ['x', 'a', 'b'], 'y')], {
    q: tensor(Int8Array.of(1, 2, 3)),
    s: scalar(0.5),
  });
});

test('narrow floats fold only where nothing is rounded', async () => {
  const nodes = [
    node('Cast', 'c', 'h', { to: 10 }),
    node('Sqrt', 'h', 'r'),
    node('Cast', 'r', 'f', { to: 1 }),
    node('Add', ['x', 'f'], 'y'),
  ];
  await assertLeaves('Add', nodes, { c: scalar(4) });
  await assertLeaves('Sqrt Cast Add', nodes, { c: scalar(2) });
});

test('random numbers are neither folded nor merged', async () => {
  const draws = ['a', 'b'].map((name) => node('RandomUniformLike', 'c', name));
  const graph = await Graph.load(modelOf([...draws, node('Sub', ['a', 'b'], 'y')], { c: noise([3]) }));
  graph.optimize();
  assert.equal(ops(graph), 'RandomUniformLike RandomUniformLike Sub');
});

test("an input's default is no constant, except where the file had to list it", async () => {
  const nodes = [node('Neg', 'c', 'd'), node('Add', ['x', 'd'], 'y')];
  const inputs = { x: ['float32', [2, 3]], c: ['float32', [3]] };
  await assertLeaves('Neg Add', nodes, { c: noise([3]) }, { inputs });
  await assertLeaves('Add', nodes, { c: noise([3]) }, { inputs, irVersion: 3, opset: 8 });
});

test('only the dimensions that are certain fold', async () => {
  const nodes = [
    node('Shape', 'x', 's'),
    node('Gather', ['s', 'i'], 'n'),
    node('Expand', ['c', 'n'], 'e'),
    node('Neg', 'e', 'y'),
  ];
  const inputs = { x: ['float32', ['batch', 3]] };
  await assertLeaves('Identity', nodes, { i: ints([1]), c: scalar(1) }, { inputs });
  await assertLeaves('Shape Gather Expand Neg', nodes, { i: ints([0]), c: scalar(1) }, { inputs });
});

test('neither one name for two dimensions nor a declared shape is proof', async () => {
  const inputs = { x: ['float32', ['n', 'm']], z: ['float32', ['n', 'm']] };
  const like = (source) => [node('Shape', source, 's'), ...thenRelu('Reshape', ['x', 's'])];
  const options = { inputs, feeds: { x, z: noise([3, 2]) } };
  await assertLeaves('Shape Reshape Relu', like('z'), {}, options);
  await assertLeaves('Relu', like('x'), {}, options);

  const graph = await Graph.load(modelOf([node('NonZero', 'x', 't'), node('Shape', 't', 'y')]));
  graph.value('t').setType('int64', [2, 4]);
  graph.optimize();
  assert.equal(ops(graph), 'NonZero Shape');
});

test('what changes nothing goes, and its near miss stays', async () => {
  const constants = {
    zero: scalar(0),
    one: scalar(1),
    ones: tensor(Float32Array.of(1), [1, 1, 1]),
    same: ints([2, 3]),
    other: ints([3, 2]),
    none: ints([0, 0, 0, 0]),
    shift: ints([1, 0, -1, 0]),
    start: ints([0]),
    end: ints([9]),
    back: ints([-1]),
    past: ints([-9]),
  };
  const pairs = [
    [
      ['Cast', 'x', { to: 1 }],
      ['Cast', 'x', { to: 10 }],
    ],
    [
      ['Reshape', ['x', 'same']],
      ['Reshape', ['x', 'other']],
    ],
    [
      ['Mul', ['one', 'x']],
      ['Mul', ['ones', 'x']],
    ],
    [
      ['Div', ['x', 'one']],
      ['Div', ['one', 'x']],
    ],
    [
      ['Sub', ['x', 'zero']],
      ['Sub', ['zero', 'x']],
    ],
    [
      ['Pad', ['x', 'none']],
      ['Pad', ['x', 'shift']],
    ],
    [
      ['Slice', ['x', 'start', 'end']],
      ['Slice', ['x', 'back', 'past', 'start', 'back']],
    ],
    [
      ['Transpose', 'x', { perm: [0, 1] }],
      ['Transpose', 'x'],
    ],
    [
      ['Concat', 'x', { axis: 0 }],
      ['Concat', ['x', 'x'], { axis: 0 }],
    ],
  ];
  for (const [idle, busy] of pairs) {
    await assertLeaves('Relu', thenRelu(...idle), constants);
    await assertLeaves(`${busy[0]} Relu`, thenRelu(...busy), constants);
  }
  await assertLeaves('Relu', thenRelu('Dropout', 'x'));
  await assertLeaves('Dropout Relu', thenRelu('Dropout', ['x', 'zero', 'yes']), { ...constants, yes });
  await assertLeaves('Dropout', [node('Dropout', 'x', ['t', 'y'])]);
});

test('an Identity stays only where an output needs it for its name', async () => {
  await assertLeaves('Relu', [node('Relu', 'x', 't'), node('Identity', 't', 'y')]);
  await assertLeaves('Identity', [node('Identity', 'x', 'y')]);
  await assertLeaves('Relu Identity', [node('Relu', 'x', 'y'), node('Relu', 'x', 'z')], {}, { outputs: ['z', 'y'] });
});

test('pairs of transposes and of reshapes merge', async () => {
  const cube = { inputs: { x: ['float32', [2, 3, 4]] }, feeds: { x: noise([2, 3, 4]) } };
  const turns = (perm) => [node('Transpose', 'x', 'a', { perm: [1, 2, 0] }), ...thenRelu('Transpose', 'a', { perm })];
  await assertLeaves('Relu', turns([2, 0, 1]), {}, cube);
  await assertLeaves('Transpose Relu', turns([0, 2, 1]), {}, cube);
  const reshapes = [node('Reshape', ['x', 'first'], 'a'), node('Reshape', ['a', 'second'], 'y')];
  await assertLeaves('Reshape', reshapes, { first: ints([6, 4]), second: ints([8, -1]) }, cube);
  await assertLeaves('Reshape Reshape', reshapes, { first: ints([6, 4]), second: ints([0, 2, 2]) }, cube);
});

test('twins merge unless an attribute differs', async () => {
  const twins = (alpha) => [
    node('Elu', 'x', 'a', { alpha: 0.5 }),
    node('Elu', 'x', 'b', { alpha }),
    node('Mul', ['a', 'b'], 'y'),
  ];
  await assertLeaves('Elu Mul', twins(0.5));
  await assertLeaves('Elu Elu Mul', twins(1.5));
});

test('normalisation, scale and bias along the channels go into a Conv', async () => {
  const image = { inputs: { x: ['float32', [1, 2, 3, 3]] }, feeds: { x: noise([1, 2, 3, 3]) } };
  const constants = { w: noise([3, 2, 1, 1]), p: noise([3], 2), v: tensor([1, 2, 3]), c: noise([3, 1, 1], 3) };
  const conv = node('Conv', ['x', 'w'], 'a');
  const norm = node('BatchNormalization', ['a', 'p', 'p', 'p', 'v'], 'b');
  const { report } = await assertLeaves(
    'Conv',
    [conv, norm, node('Mul', ['c', 'b'], 'd'), node('Add', ['d', 'c'], 'y')],
    constants,
    image,
  );
  assert.equal(report.rewrites.foldedIntoWeights, 3);
  await assertLeaves('Conv Add', [conv, node('Add', ['a', 'p'], 'y')], constants, image);
  await assertLeaves('Conv BatchNormalization Add', [conv, norm, node('Add', ['a', 'b'], 'y')], constants, image);
  await assertLeaves(
    'Conv Conv Add',
    [conv, norm, node('Conv', ['x', 'w'], 'twin'), node('Add', ['twin', 'b'], 'y')],
    constants,
    image,
  );
});

test('scale and bias along the columns go into a Gemm', async () => {
  const constants = { w: noise([3, 3]), p: noise([3], 2), rows: noise([2, 1]) };
  const after = (attributes, by) => [node('Gemm', ['x', 'w', 'p'], 'a', attributes), node('Mul', ['a', by], 'y')];
  for (const transB of [0, 1]) await assertLeaves('Gemm', after({ transB, alpha: 0.5 }, 'p'), constants);
  await assertLeaves('Gemm Mul', after({}, 'rows'), constants);
});

const branches = {
  then_branch: {
    nodes: [node('Identity', 'x', 'i'), node('Neg', 'c', 'n'), node('Add', ['i', 'n'], 'z')],
    outputs: ['z'],
  },
  else_branch: { nodes: [node('Abs', 'x', 'z')], outputs: ['z'] },
};

test('an If with a constant condition gives way to its branch', async () => {
  await assertLeaves('Add', [node('If', 'yes', 'y', branches)], { yes, c: noise([3]) });
  await assertLeaves('Abs', [node('Not', 'yes', 'no'), node('If', 'no', 'y', branches)], { yes, c: noise([3]) });
});

test('subgraphs are optimised, with the constants around them', async () => {
  const options = { inputs: { x: ['float32', [2, 3]], yes: ['bool', []] }, feeds: { x, yes } };
  const { graph } = await assertLeaves('If', [node('If', 'yes', 'y', branches)], { c: noise([3]) }, options);
  assert.deepEqual([ops(graph.nodes[0].attributes.get('then_branch')), graph.constants], ['Add', []]);
});

test('control edges, their sources and unknown operators stay, and handles stay good', async () => {
  const nodes = [
    node('Identity', 'x', 'a'),
    node('other.Log', 'x', 'b'),
    node('Relu', 'x', 'r'),
    node('Shape', 'r', 'y'),
  ];
  const graph = await Graph.load(modelOf(nodes, {}, { opsets: { other: 1 } }));
  const [source, , target] = graph.nodes;
  graph.addControlEdge(source, target);
  graph.optimize();
  assert.deepEqual([ops(graph), target.outputs[0].dims], ['Identity Log Relu Shape', [2, 3]]);
  assert.equal(graph.removeControlEdge(source, target), true);
});
