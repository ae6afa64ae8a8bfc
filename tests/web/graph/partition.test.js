// RANDOM_GRAPHS=5000 tries more graphs. A failure names its seed.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { outputsMismatch } from '../../support/compare.js';
import { namesOf, opsOf, tenrecDevice } from '../../support/devices.js';
import { tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';
import { RandomGraph } from '../../support/random/graph.js';
import { moves } from '../../support/random/moves.js';
import { range } from '../../support/random/random.js';

const seeds = range(Number(process.env.RANDOM_GRAPHS ?? 100)).map((index) => index + 1);
const open = (nodes, outputs = ['y'], more = {}) =>
  Graph.load(buildModel({ inputs: { x: ['float32', [2]] }, nodes, outputs, ...more }));
const outline = (parts) => parts.map((part) => `${part.device?.name ?? 'cpu'}: ${opsOf(part).join(' ')}`);

test('a path through the CPU splits a part, and each node goes to the first device that supports it', async () => {
  const graph = await open([node('Abs', 'x', 'a'), node('Neg', 'a', 'b'), node('Add', ['a', 'b'], 'y')]);
  const before = String(graph);
  const parts = graph.partition([tenrecDevice('one', ['Abs', 'Add']), tenrecDevice('two', ['Add'])]);
  assert.deepEqual(outline(parts), ['one: Abs', 'cpu: Neg', 'one: Add']);
  assert.deepEqual([namesOf(parts[2].inputs), namesOf(parts[2].outputs)], [['a', 'b'], ['y']]);
  assert.deepEqual(outline(graph.partition([])), ['cpu: Abs Neg Add']);
  assert.equal(String(graph), before);
});

test('control edges split and order parts', async () => {
  const graph = await open([node('Abs', 'x', 'a'), node('Neg', 'x', 'b'), node('Exp', 'x', 'y')], ['a', 'b', 'y']);
  const [abs, neg, exp] = graph.nodes;
  const devices = [tenrecDevice('one', ['Abs', 'Exp'])];
  assert.equal(graph.partition(devices).length, 2);
  graph.addControlEdge(exp, neg);
  graph.addControlEdge(neg, abs);
  assert.deepEqual(outline(graph.partition(devices)), ['one: Exp', 'cpu: Neg', 'one: Abs']);
});

test('constants go with each part that reads them', async () => {
  const nodes = [
    node('Constant', [], 'c', { value: tensor([1, 2]) }),
    node('Sum', ['x', 'c', 'w'], 'a'),
    node('Mul', ['a', 'c'], 'y'),
  ];
  for (const outputs of [['y'], ['y', 'c']]) {
    const graph = await open(nodes, outputs, { initializers: { w: tensor([3, 4]) } });
    const parts = graph.partition([tenrecDevice('one', ['Sum'])]);
    assert.deepEqual(outline(parts), ['one: Constant Sum', 'cpu: Constant Mul']);
    assert.deepEqual(
      parts.map(({ inputs }) => namesOf(inputs)),
      [['x'], ['a']],
    );
  }
});

test('partition refuses what is no device, and one that answers later', async () => {
  const graph = await open([node('Abs', 'x', 'y')]);
  assert.throws(() => graph.partition([{ name: 'one' }]), tenrecError('invalid-input', /supports and compile/));
  assert.throws(() => graph.partition([tenrecDevice('one', async () => true)]), tenrecError('unsupported', /"one"/));
});

function addControlEdges(random, graph, count) {
  const nodes = graph.nodes.filter(({ op }) => op !== 'Constant');
  for (let left = count; left > 0; left--) {
    try {
      graph.addControlEdge(random.pick(nodes), random.pick(nodes));
    } catch (error) {
      assert.match(error.message, /cycle/);
    }
  }
}

function randomDevices(random, graph) {
  const count = 1 + random.below(3);
  const owners = new Map(graph.nodes.map(({ name }) => [name, random.below(count + 1)]));
  return range(count).map((index) =>
    tenrecDevice(`d${index}`, ({ name }) => owners.get(name) === index, { threads: 1 }),
  );
}

function assertAcyclicAndMaximal(graph, devices) {
  const parts = graph.partition(devices);
  const computing = ({ nodes }) => nodes.filter(({ op }) => op !== 'Constant');
  const places = new Map(parts.flatMap((part, place) => computing(part).map((each) => [each, place])));
  assert.equal(parts.flatMap(computing).length, computing(graph).length);
  const earlier = [];
  for (const [place, part] of parts.entries()) {
    const direct = new Set();
    for (const each of computing(part)) {
      assert.equal(part.device, devices.find((device) => device.supports(each)) ?? null);
      const sources = [...[...each.inputs, ...each.captures].map((input) => input?.producer), ...each.runsAfter];
      for (const source of sources)
        if (places.has(source) && places.get(source) !== place) direct.add(places.get(source));
    }
    assert.ok(Math.max(-1, ...direct) < place, 'a part comes before one that it needs');
    const indirect = new Set([...direct].flatMap((other) => [...earlier[other]]));
    for (const other of range(place))
      assert.ok(parts[other].device !== part.device || indirect.has(other), 'two parts could merge');
    earlier.push(new Set([...direct, ...indirect]));
  }
}

async function forEachSeed(check, share = 1) {
  const failures = [];
  for (const seed of seeds.slice(0, Math.ceil(share * seeds.length)))
    await check(new RandomGraph(seed)).catch((error) => failures.push(`seed ${seed}: ${error.message}`));
  assert.deepEqual(failures, []);
}

test('wide random graphs split into acyclic parts, of which no two could merge', () =>
  forEachSeed(async (random) => {
    const graph = await Graph.create();
    const values = [graph.input('x', 'float32', [1])];
    const operand = () => (random.chance(0.4) ? values[0] : random.pick(values));
    for (let left = 3 + random.below(30); left > 0; left--)
      values.push(graph.add('Add', [operand(), operand()]).outputs[0]);
    addControlEdges(random, graph, random.below(8));
    assertAcyclicAndMaximal(graph, randomDevices(random, graph));
    graph.dispose();
  }));

// Each part is an instance of the engine, which makes these dearer.
test('random graphs give the same results on random devices', () =>
  forEachSeed(async (random) => {
    const bytes = buildModel(random.grow(moves));
    const graph = await Graph.load(bytes);
    addControlEdges(random, graph, random.below(4));
    const devices = randomDevices(random, graph);
    assertAcyclicAndMaximal(graph, devices);
    const whole = await load(bytes, { threads: 1 });
    const split = await graph.compile({ devices, threads: 1 });
    for (const feeds of random.feeds) {
      assert.ifError(
        outputsMismatch(split.runSync(feeds), whole.runSync(feeds), { rtol: 2e-4, atol: 1e-4, ofPeak: true }),
      );
    }
    for (const each of [whole, split, graph, ...devices.flatMap(({ parts }) => parts)]) each.dispose();
  }, 0.3));
