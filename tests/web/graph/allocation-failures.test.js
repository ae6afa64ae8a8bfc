import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { outputsMismatch } from '../../support/compare.js';
import { tenrecDevice } from '../../support/devices.js';
import { tenrecError } from '../../support/fixtures.js';
import { countShortages, rationGrowth } from '../../support/heaps.js';
import { buildModel } from '../../support/model-builder.js';
import { counting, formula, noise } from '../../support/tensors.js';

const feeds = { x: noise([2, 300]) };
const file = buildModel({
  inputs: { x: ['float32', [2, 300]] },
  ...formula('Relu(Add(Gemm(x, Transpose(Neg(weights))), bias))', { weights: noise([400, 300]), bias: noise([400]) }),
  outputs: ['y'],
});

/** The instance that graphs share goes with the last of them, so each attempt starts from a new heap. */
async function withGraphs(budget, action) {
  budget.left = Infinity;
  const bystander = await Graph.create();
  bystander.output('y', bystander.constant(counting([3])));
  const before = bystander.toOnnx();
  const graphs = [bystander];
  try {
    await action((graph) => graphs.push(graph) && graph);
  } finally {
    budget.left = Infinity;
    bystander.verify();
    assert.deepEqual(bystander.toOnnx(), before);
    for (const graph of graphs) graph.dispose();
  }
}

test('wherever the shared heap stops growing, the call is out-of-memory and other graphs carry on', async (t) => {
  async function edit(keep) {
    const graph = keep(await Graph.load(file));
    let [last] = graph.outputs;
    for (let index = 0; index < 200; index++) {
      [last] = graph.add('Neg', [last], {}, { name: `${index}`.padEnd(2000, '.') }).outputs;
    }
    graph.output('z', last);
    graph.optimize();
    return keep(graph.extract(['x'], ['z'])).toOnnx();
  }
  const budget = rationGrowth(t);
  let expected;
  await withGraphs(budget, async (keep) => {
    expected = await edit(keep);
  });
  const shortages = await countShortages((growths) =>
    withGraphs(budget, async (keep) => {
      budget.left = growths;
      assert.deepEqual(await edit(keep), expected);
    }),
  );
  assert.ok(shortages >= 10);
});

test('a copy that the host refuses is out-of-memory, and the graph carries on', async () => {
  const graph = await Graph.create();
  const constant = graph.constant(counting([3]));
  const refuse = () => {
    throw new RangeError('Array buffer allocation failed');
  };
  Object.defineProperty(Uint8Array.prototype, 'slice', { value: refuse, configurable: true });
  try {
    assert.throws(() => constant.data, tenrecError('out-of-memory', /memory/));
  } finally {
    delete Uint8Array.prototype.slice;
  }
  assert.deepEqual(constant.data, counting([3]));
  graph.dispose();
});

test('a load with a device fails cleanly wherever a heap stops growing', async (t) => {
  const expected = (await load(file)).runSync(feeds);
  const budget = rationGrowth(t);
  const shortages = await countShortages(async (growths) => {
    const device = tenrecDevice('other', ['Gemm']);
    budget.left = growths;
    try {
      const model = await load(file, { devices: [device] }).catch((error) => Promise.reject(error.cause ?? error));
      budget.left = Infinity;
      assert.ifError(outputsMismatch(model.runSync(feeds), expected, { rtol: 1e-5, atol: 1e-6, ofPeak: true }));
      model.dispose();
      assert.equal(device.disposed, 1);
    } finally {
      for (const part of device.parts) part.dispose();
    }
  });
  assert.ok(shortages >= 2);
});
