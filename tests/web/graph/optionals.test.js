import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { schema } from '../../support/onnx-schema.js';

const apply = (graph, op, inputs, attributes) => graph.add(op, inputs, attributes).outputs[0];

function savedKinds(graph) {
  const { outputs } = schema.Model.toObject(schema.Model.decode(graph.toOnnx())).graph;
  return outputs.map(({ type }) => Object.keys(type)[0]);
}

test('an optional that holds a value stays an optional, as ONNX has it', async () => {
  const graph = await Graph.create();
  const full = apply(graph, 'Optional', [graph.constant(tensor([1, 2]))]);
  const branch = graph.subgraph();
  branch.output('result', full);
  graph.output('copy', apply(graph, 'Identity', [full]));
  graph.output(
    'chosen',
    apply(graph, 'If', [graph.input('c', 'bool', [])], { then_branch: branch, else_branch: branch }),
  );
  graph.output('element', apply(graph, 'OptionalGetElement', [full]));
  assert.deepEqual(savedKinds(graph), ['maybe', 'maybe', 'tensor']);
  graph.optimize();
  assert.deepEqual(savedKinds(graph), ['maybe', 'maybe', 'tensor']);
});

test("a Loop's result is optional only if its body's is", async () => {
  const graph = await Graph.create();
  const full = apply(graph, 'Optional', [graph.input('x', 'float32', [2])]);
  const body = graph.subgraph();
  body.input('turn', 'int64', []);
  body.output('goes_on', body.input('condition', 'bool', []));
  body.input('carried', 'float32', [2]);
  body.output('next', apply(body, 'OptionalGetElement', [full]));
  graph.output('y', apply(graph, 'Loop', [graph.input('turns', 'int64', []), null, full], { body }));
  assert.deepEqual(savedKinds(graph), ['tensor']);
});
