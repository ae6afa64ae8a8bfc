import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';

function addScan(graph, x, itemType) {
  const body = graph.subgraph();
  body.output('negated', body.add('Neg', [body.input('item', itemType, [])]).outputs[0]);
  return graph.add('Scan', [x], { body, num_scan_inputs: 1 }, { name: 'scan' });
}

test('a branch takes no inputs', async () => {
  const graph = await Graph.create();
  const flag = graph.input('flag', 'bool', []);
  const branch = graph.subgraph();
  branch.output('result', flag);
  const choice = graph.add('If', [flag], { then_branch: branch, else_branch: branch }, { name: 'choice' });
  const before = graph.toOnnx();
  assert.throws(
    () => choice.attributes.get('then_branch').input('extra', 'float32', [1]),
    tenrecError('invalid-graph', /then_branch of node "choice".*"extra"/),
  );
  assert.deepEqual(graph.toOnnx(), before);
});

test("a body's inputs must have the element types of its node's", async () => {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', [3]);
  assert.throws(() => addScan(graph, x, 'int32'), tenrecError('invalid-graph', /"item".*"scan" is int32.*float32/));
  assert.equal(graph.nodes.length, 0);
});

test("a body follows a change of its node's element types", async () => {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', [3]);
  const body = addScan(graph, x, 'float32').attributes.get('body');
  x.setType('int32', [3]);
  assert.deepEqual([body.inputs[0].type, body.outputs[0].type], ['int32', 'int32']);
});

test('a node takes only the subgraphs that its operator has', async () => {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', [3]);
  const scan = addScan(graph, x, 'float32');
  for (const node of [scan, graph.add('Neg', [x])]) {
    assert.throws(
      () => node.attributes.set('then_branch', scan.attributes.get('body')),
      tenrecError('invalid-graph', /takes no subgraph "then_branch"/),
    );
    assert.equal(node.attributes.has('then_branch'), false);
  }
});
