import assert from 'node:assert/strict';
import { test } from 'node:test';
import { instance } from '@viz-js/viz';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';

const graphviz = await instance();

/** What Graphviz makes of it: shapes and clusters by the text that they show, and edges between those. */
function layOut(dot) {
  const { output, errors } = graphviz.render(dot, { format: 'json' });
  assert.deepEqual(
    errors.filter(({ level }) => level === 'error'),
    [],
  );
  const { objects, edges = [] } = JSON.parse(output);
  const textOf = ({ _ldraw_ = [] }) => _ldraw_.flatMap(({ text }) => text ?? []).join('|');
  return {
    shapes: new Map(objects.map((object) => [textOf(object), object])),
    membersOf: ({ nodes }) => nodes.map((index) => textOf(objects[index])),
    edges: edges.map(
      (edge) => `${textOf(objects[edge.tail])} > ${textOf(objects[edge.head])}: ${edge.style ?? textOf(edge)}`,
    ),
  };
}

/** The lines of text in the picture. Graphviz's JSON keeps backslashes escaped. */
function textsIn(dot) {
  const entities = { amp: '&', lt: '<', gt: '>', quot: '"' };
  return Array.from(graphviz.renderString(dot, { format: 'svg' }).matchAll(/<text[^>]*>([^<]*)</g), ([, text]) =>
    text.replace(/&#(\d+);|&(\w+);/g, (_, code, name) => entities[name] ?? String.fromCodePoint(code)),
  );
}

async function example() {
  const graph = await Graph.create();
  const x = graph.input('x', 'float32', ['batch', 2]);
  const add = graph.add('Add', [x, graph.constant(tensor([1, 2]), 'w')], {}, { name: 'add' });
  const neg = graph.add('Neg', [x], {}, { name: 'neg' });
  graph.addControlEdge(neg, add);
  graph.output('y', add.outputs[0]);
  return { graph, x, add, neg };
}

test('edges show shapes, constants are in their readers, and control edges are dashed', async () => {
  assert.deepEqual(layOut((await example()).graph.toDot()).edges.sort(), [
    'Add|add|w: float32[2] > y: float32[batch, 2]',
    'Neg|neg > Add|add|w: float32[2]: dashed',
    'x > Add|add|w: float32[2]: float32[batch, 2]',
    'x > Neg|neg: float32[batch, 2]',
  ]);
});

test('a subgraph is a cluster, and the outer values that it reads stay outside', async () => {
  const { graph, x } = await example();
  const branch = (op) => {
    const inner = graph.subgraph();
    inner.output(`${op} result`, inner.add(op, [x], {}, { name: 'inner' }).outputs[0]);
    return inner;
  };
  const branches = { then_branch: branch('Sin'), else_branch: branch('Cos') };
  const choice = graph.add('If', [graph.input('flag', 'bool', [])], branches, { name: 'if' });
  const { shapes, membersOf, edges } = layOut(graph.toDot());
  assert.deepEqual(membersOf(shapes.get('if: then_branch')), ['Sin|inner', 'Sin result']);
  assert.ok(edges.includes('x > Cos|inner: float32[batch, 2]') && edges.includes('Cos result > If|if: dotted'));
  assert.deepEqual(
    [...layOut(choice.attributes.get('else_branch').toDot()).shapes.keys()],
    ['Cos|inner', 'x', 'Cos result'],
  );
});

test('every name stays text', async () => {
  const plain = ['"]; evil [label="', 'back\\', '\\N\\G\\n\\l', '<b>&amp;&#65;</b>', '{a|b}', '名前 🦔', '__proto__'];
  const shown = new Map([
    ...plain.map((name) => [name, name]),
    ['a\nb\0\x1b\x85\uffff', 'a\\x0ab\\x00\\x1b\\x85\\uffff'],
  ]);
  const graph = await Graph.create();
  for (const name of shown.keys()) graph.input(name, 'float32', [name]);
  assert.deepEqual(textsIn(graph.toDot()), [...shown.values()]);
});

test('a very long name is written in pieces that Graphviz joins', async () => {
  const graph = await Graph.create();
  const { name } = graph.input('\\🦔"'.repeat(700), 'float32');
  assert.ok(textsIn(graph.toDot())[0] === name);
});

test('a partition colours the nodes as the legend has their devices', async () => {
  const { graph, add, neg } = await example();
  const partition = [
    { device: { name: 'the "GPU"' }, nodes: [neg] },
    { device: null, nodes: [add] },
  ];
  const { shapes } = layOut(graph.toDot({ partition }));
  const [gpu, cpu, ...nodes] = ['the "GPU"', 'CPU', 'Neg|neg', 'Add|add|w: float32[2]'].map(
    (text) => shapes.get(text).fillcolor,
  );
  assert.notEqual(gpu, cpu);
  assert.deepEqual(nodes, [gpu, cpu]);
  const other = await example();
  assert.throws(() => other.graph.toDot({ partition }), tenrecError('invalid-graph', /another graph/));
});
