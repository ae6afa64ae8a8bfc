import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { rationGrowth } from '../../support/heaps.js';
import { buildModel, node } from '../../support/model-builder.js';
import { ints, noise } from '../../support/tensors.js';

const blocks = 40;

/** Each block has something for every kind of rewrite. */
function block(index) {
  const [x, n] = [index === 0 ? 'x' : `y${index - 1}`, (name) => `${name}${index}`];
  const branch = (op, ...inputs) => ({
    nodes: [
      node('Abs', n('dead'), n(`${op}Dead`)),
      node(op, inputs, n(`${op}Step`)),
      node('Relu', n(`${op}Step`), n(op)),
    ],
    outputs: [n(op)],
  });
  return [
    node('Constant', [], n('bias'), { value: noise([32], index) }),
    node(index % 4 === 3 ? 'Neg' : 'Transpose', n('weights'), n('negated')),
    node('Gemm', [x, n('negated')], n('product')),
    node('Mul', [n('product'), n('bias')], n('scaled')),
    node('Add', [n('scaled'), n('bias')], n('sum')),
    node('Transpose', n('sum'), n('turned'), { perm: [1, 0] }),
    node('Transpose', n('turned'), n('back'), { perm: [1, 0] }),
    node('Flatten', n('back'), n('flat')),
    node('Reshape', [n('flat'), 'shape'], n('shaped')),
    node('Tanh', n('shaped'), n('one')),
    node('Tanh', n('shaped'), n('twin')),
    node('Exp', n('one'), n('dead')),
    node('If', 'always', n('taken'), {
      then_branch: branch('Sub', n('one'), n('twin')),
      else_branch: branch('Neg', x),
    }),
    node('If', 'flag', n('chosen'), { then_branch: branch('Identity', n('taken')), else_branch: branch('Sin', x) }),
    node('Identity', n('chosen'), n('y')),
  ];
}

const indices = Array.from({ length: blocks }, (_, index) => index);
const file = buildModel({
  opset: 12,
  inputs: { x: ['float32', [2, 32]], flag: ['bool', []] },
  initializers: {
    shape: ints([2, 32]),
    always: tensor([true], []),
    ...Object.fromEntries(indices.map((index) => [`weights${index}`, noise([32, 32], index)])),
  },
  nodes: indices.flatMap(block).concat(node('Softmax', `y${blocks - 1}`, 'z', { axis: 0 })),
  outputs: ['z', 'y0', 'twin1'],
});

const long = 'long'.repeat(20_000);
const edits = {
  optimize: (graph) => graph.optimize(),
  convertOpset: (graph) => graph.convertOpset(21),
  append: (graph) => graph.append(graph, { prefix: 'again/' }),
  setType: (graph) => graph.value('x').setType('float32', ['rows', 32]),
  quantization: (graph) => Object.assign(graph.value('weights3'), { quantization: { type: 'int8', scale: 0.1 } }),
  quantize: (graph) => graph.quantize({ mode: 'dynamic', overrides: { weights1: 'int4', weights2: 'int8' } }),
  insert: (graph) => graph.insert('Relu', [graph.value('y0')], {}, { name: long }),
  rename: (graph) => Object.assign(graph.value('sum2'), { name: long }),
  setMetadata: (graph) => graph.setMetadata({ domain: 'new', properties: { a: long, b: long } }),
};

async function open() {
  const graph = await Graph.load(file);
  const producer = (name) => graph.value(name).producer;
  graph.addControlEdge(producer('one0'), producer('dead1'));
  return graph;
}

/** A file labels control edges by the numbers of nodes, which failed edits use up. */
async function renumbered(graph) {
  const copy = await Graph.load(graph.toOnnx());
  const saved = copy.toOnnx();
  copy.dispose();
  return saved;
}

/** Fills the heap with constants of these sizes, and lets it grow no more. */
function fill(ballast, budget, sizes) {
  budget.left = 0;
  for (const size of sizes) {
    try {
      for (;;) ballast.constant(tensor(new Uint8Array(size)));
    } catch (error) {
      assert.equal(error.code, 'out-of-memory');
    }
  }
}

for (const [name, edit] of Object.entries(edits)) {
  test(`wherever ${name} runs out of memory, the graph is as it was and can try again`, async (t) => {
    const budget = rationGrowth(t);
    const [reference, graph] = [await open(), await open()];
    t.after(() => [reference, graph].map((each) => each.dispose()));
    const [before, text, nodes] = [graph.toOnnx(), String(graph), [...graph.nodes]];
    const names = nodes.map((node) => node.name);
    edit(reference);
    let shortages = 0;
    for (let room = 0; ; room += 2 ** 14 + room / 8) {
      const [spare, ballast] = [await Graph.create(), await Graph.create()];
      spare.constant(tensor(new Uint8Array(Math.ceil(room))));
      fill(ballast, budget, [2 ** 20, 2 ** 15, 2 ** 10]);
      spare.dispose();
      try {
        edit(graph);
        break;
      } catch (error) {
        assert.equal(error.code, 'out-of-memory', error.stack);
        shortages++;
      } finally {
        ballast.dispose();
        budget.left = Infinity;
      }
      graph.verify();
      assert.equal(String(graph), text);
      assert.deepEqual(graph.toOnnx(), before);
      assert.ok(graph.nodes.every((node, index) => node === nodes[index] && node.name === names[index]));
    }
    graph.verify();
    assert.deepEqual(await renumbered(graph), await renumbered(reference));
    assert.ok(shortages > 0);
    t.diagnostic(`It ran out ${shortages} times.`);
  });
}
