import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Graph } from 'tenrec/graph';
import { offsetModel } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const opsets = { acme: 2, local: 1 };
const named = (name, ...args) => ({ ...node(...args), name });
const branch = (op) => ({ nodes: [node(op, 'x', `from ${op}`)], outputs: [`from ${op}`] });
const localFunction = (name, nodes) => ({
  domain: 'local',
  name,
  inputs: ['a'],
  outputs: ['c'],
  nodes,
  opsets: { '': 21, ...opsets },
});

/** Also checks that asking changes nothing. */
async function listed(description) {
  const inputs = { x: ['float32', [2]], flag: ['bool', []] };
  const graph = await Graph.load(buildModel({ opsets, inputs, outputs: ['y'], ...description }));
  const before = graph.toOnnx();
  const found = graph.unsupportedOperators();
  assert.deepEqual(graph.toOnnx(), before);
  return found.map(({ domain, op, version, nodes }) => `${domain}.${op} ${version}: ${nodes.map(({ name }) => name)}`);
}

test('a model that loads lacks nothing', async () => {
  assert.deepEqual((await Graph.load(offsetModel)).unsupportedOperators(), []);
});

test('each operator is listed once, with its nodes, unless no output needs it', async () => {
  const nodes = [
    named('first', 'acme.Warp', 'x', 'a'),
    named('second', 'Frobnicate', 'a', 'b'),
    named('third', 'acme.Warp', 'b', 'y'),
    named('dead', 'acme.Unused', 'x', 'unused'),
  ];
  assert.deepEqual(await listed({ nodes }), ['acme.Warp 2: first,third', '.Frobnicate 21: second']);
});

test('what a subgraph lacks is listed, and its owner only if that is unknown too', async () => {
  const nodes = [
    named('choice', 'If', 'flag', 'a', { then_branch: branch('acme.Warp'), else_branch: branch('Neg') }),
    named('search', 'acme.Search', 'a', 'y', { body: branch('acme.Step') }),
  ];
  assert.deepEqual(await listed({ nodes }), ['acme.Warp 2: choice', 'acme.Search 2: search', 'acme.Step 2: search']);
});

test('what a function lacks is listed in place of the function', async () => {
  const functions = [
    localFunction('Inner', [node('acme.Warp', 'a', 'b'), node('acme.Weft', 'b', 'c')]),
    localFunction('Fine', [node('Neg', 'a', 'c')]),
    localFunction('Outer', [node('local.Fine', 'a', 'b'), node('local.Inner', 'b', 'c')]),
  ];
  const nodes = [named('outer', 'local.Outer', 'x', 'a'), named('inner', 'local.Inner', 'a', 'y')];
  assert.deepEqual(await listed({ nodes, functions }), ['acme.Warp 2: outer,inner', 'acme.Weft 2: outer,inner']);
});

test('a function that calls itself is opened once', async () => {
  const functions = [localFunction('Again', [node('acme.Warp', 'a', 'b'), node('local.Again', 'b', 'c')])];
  assert.deepEqual(await listed({ nodes: [named('call', 'local.Again', 'x', 'y')], functions }), ['acme.Warp 2: call']);
});
