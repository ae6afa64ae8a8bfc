import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { Random } from '../../support/random/random.js';
import { ints, noise } from '../../support/tensors.js';

const seeds = Number(process.env.RANDOM_GRAPHS ?? 30);
const firstSeed = Number(process.env.FIRST_SEED ?? 1);
const editsPerSeed = 150;

const shapes = [[2, 3], [2, 3], [2, 3], [3, 2], [3, 3], [3], []];
const names = ['a', 'b', '__proto__', 'say "hi"\n', '🦔', 'Add', 'Add_output_1'];

/** Nothing can check a shape that is declared where none is inferred, so a random one would be a false promise. */
const wouldBeBelieved = ({ producer, dims }) => producer && !dims?.every(Number.isInteger);

/** Picks the parts that edits work on. Now and then one is removed, of another scope, or of another graph. */
class Editor {
  nodes = [];
  values = [];

  constructor(random, main, stranger) {
    Object.assign(this, { random, main, stranger });
  }

  pick = (items) => this.random.pick(items);
  name = () => (this.random.chance(0.3) ? this.pick(names) : undefined);

  /** The main graph, or a subgraph at any depth. */
  scope(graph = this.main) {
    const branching = graph.nodes.filter(({ op }) => op === 'If');
    if (branching.length === 0 || this.random.chance(0.7)) return graph;
    return this.scope(this.pick(branching).attributes.get(this.pick(['then_branch', 'else_branch'])));
  }

  value(graph) {
    if (this.random.chance(0.02)) return this.pick([this.stranger, ...this.values]);
    const owner = this.random.chance(0.5) ? graph : this.main;
    const all = [...owner.inputs, ...owner.constants, ...owner.nodes.flatMap(({ outputs }) => outputs)];
    const value = this.pick([this.main.inputs[0] ?? this.stranger, ...all]);
    this.values.push(value);
    return value;
  }

  node(graph) {
    const isStray = graph.nodes.length === 0 || this.random.chance(0.03);
    const node = this.pick(isStray ? [this.stranger.producer, ...this.nodes] : graph.nodes);
    this.nodes.push(node);
    return node;
  }

  branch(graph) {
    const draft = graph.subgraph();
    draft.output(draft.add(this.pick(['Neg', 'Abs']), [this.value(graph)]).outputs[0]);
    return draft;
  }

  condition = (graph) => this.main.value('flag') ?? graph.constant(tensor([true], []));
}

/** Each returns the edit to make, so that choosing its arguments is no part of it. */
const edits = [
  (e, g, [v, w] = [e.value(g), e.value(g)]) =>
    () =>
      g.add(e.pick(['Add', 'Mul', 'MatMul']), [v, w], {}, { name: e.name() }),
  (e, g, v = e.value(g)) =>
    () =>
      g.add(
        e.pick(['Relu', 'Transpose', 'Identity']),
        [v],
        {},
        { outputs: e.random.chance(0.2) ? [e.pick(names)] : 1 },
      ),
  (e, g, [v, w] = [e.value(g), e.value(g)]) =>
    () =>
      g.add('Concat', [v, w], { axis: e.pick([0, 1, 2]) }),
  (e, g, v = e.value(g)) =>
    () =>
      g.add('Split', [v], { num_outputs: 2 }),
  (e, g, v = e.value(g)) =>
    () =>
      g.insert(e.pick(['Neg', 'Transpose', 'Softmax']), [v]),
  (e, g) => () => g.constant(e.random.chance(0.9) ? noise(e.pick(shapes)) : ints([3, 2]), e.name()),
  (e, g) => () => g.input(e.pick(names), 'float32', e.pick(shapes)),
  (e, g, flag = e.condition(g), [a, b] = [e.branch(g), e.branch(g)]) =>
    () =>
      g.add('If', [flag], { then_branch: a, else_branch: b }),
  (e, g, n = e.node(g), draft = e.branch(g)) =>
    () =>
      n.attributes.set('then_branch', draft),
  (e, g, n = e.node(g), v = e.value(g)) =>
    () =>
      n.setInput(e.pick([0, 0, 1]), v),
  (e, g, [v, w] = [e.value(g), e.value(g)]) =>
    () =>
      g.replaceUses(v, w),
  (e, g, parts = [e.node(g), e.node(g)].slice(e.pick([0, 1, 1]))) =>
    () =>
      g.remove(parts),
  (e, g, v = e.value(g)) =>
    () =>
      g.remove(v),
  (e, g, part = e.pick([e.node(g), e.value(g)])) =>
    () =>
      Object.assign(part, { name: e.pick(names) }),
  (e, g, v = e.value(g), shape = e.pick(shapes)) =>
    () =>
      v.setType('float32', wouldBeBelieved(v) ? v.dims : shape),
  (e, g, v = e.value(g)) =>
    () =>
      Object.assign(v, { data: noise(e.pick(shapes)) }),
  (e, g, n = e.node(g)) =>
    () =>
      n.attributes.set(e.pick(['axis', 'axis', 'perm']), e.pick([0, 1, 5, [1, 0], 'x'])),
  (e, g, n = e.node(g)) =>
    () =>
      n.attributes.remove(e.pick(['axis', 'perm', 'else_branch'])),
  (e, g, [a, b] = [e.node(g), e.node(g)]) =>
    () =>
      g.addControlEdge(a, b),
  (e, g, [a, b] = [e.node(g), e.node(g)]) =>
    () =>
      g.removeControlEdge(b.isRemoved ? a : (b.runsAfter[0] ?? a), b),
  (e, g, v = e.value(g)) =>
    () =>
      e.random.chance(0.5) ? g.output(e.pick(names), v) : g.output(v),
  (e, g, v = e.value(g)) =>
    () =>
      Object.assign(g, { outputs: [v] }),
  (_, g) => () => Object.assign(g, { inputs: [...g.inputs].reverse() }),
  (e, g, v = e.value(g)) =>
    () =>
      Object.assign(v, { quantization: e.pick([null, { type: 'int8', scale: 0.25, zeroPoint: 1 }]) }),
  (e, g, v = e.value(g)) =>
    () =>
      g.append(e.stranger.graph, { connect: { other: v } }),
  (e) => () => e.random.chance(0.2) && e.main.optimize(),
];

const isRefusal = (error) => error.code === 'invalid-graph' || error.code === 'unsupported';

/** What editing has inferred bit by bit is what the saved model then computes. */
async function checkTypes(graph) {
  const computed = graph.nodes.flatMap(({ outputs }) => outputs);
  if (computed.length === 0) return;
  graph.outputs = computed;
  const model = await graph.compile({ threads: 1 });
  const feeds = graph.inputs.map(({ name, type, dims }) => [name, type === 'bool' ? tensor([true], []) : noise(dims)]);
  let results;
  try {
    results = model.runSync(Object.fromEntries(feeds));
  } catch (error) {
    // Only running tells whether the branch that an If takes has a shape that suits what follows.
    if (error.code === 'invalid-input' && graph.nodes.some(({ op }) => op === 'If')) return;
    throw error;
  }
  for (const { name, type, dims } of computed) {
    const result = results[name];
    const known = dims?.map((dim, axis) => (typeof dim === 'number' ? dim : result.dims[axis])) ?? result.dims;
    assert.deepEqual([name, type, known], [name, result.type, result.dims]);
  }
}

test('random edits keep a graph sound, and one that is refused changes nothing', async () => {
  const counts = { made: 0, refused: 0 };
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    const [main, other] = await Promise.all([Graph.create(), Graph.create()]);
    const stranger = other.output('result', other.add('Neg', [other.input('other', 'float32', [2, 3])]).outputs[0]);
    main.input('x', 'float32', [2, 3]);
    main.input('flag', 'bool', []);
    const editor = new Editor(new Random(seed), main, stranger);
    for (let step = 0; step < editsPerSeed; step++) {
      const choice = editor.pick(edits);
      let before;
      try {
        const edit = choice(editor, editor.scope());
        before = String(main);
        edit();
        counts.made++;
      } catch (error) {
        assert.ok(isRefusal(error), `seed ${seed}, ${choice}: ${error.stack}`);
        if (before !== undefined) assert.equal(String(main), before, `seed ${seed}, ${choice}: ${error.message}`);
        counts.refused++;
      }
      assert.doesNotThrow(() => main.verify(), `seed ${seed}, ${choice}`);
    }
    await checkTypes(main).catch((error) => assert.fail(`seed ${seed}: ${error.stack}\n${main}`));
    for (const graph of [main, other]) graph.dispose();
  }
  assert.ok(Math.min(counts.made, counts.refused) > (seeds * editsPerSeed) / 5, JSON.stringify(counts));
});
