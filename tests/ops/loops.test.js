import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { counting, formula, ints, loadGraph, plain, runGraph, scalar } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

const integer = (value) => ints([value], []);
const truth = (value) => tensor(Uint8Array.of(value), [], 'bool');
const body = (inputs, source, outputs, constants) => ({ inputs, outputs, ...formula(source, constants) });
const loop = (inputs, outputs, graph) => ({ nodes: [node('Loop', inputs, outputs, { body: graph })], outputs });

describe('Loop', () => {
  const doubling = body(['i', 'go', 'a'], 'b = Add(a, a); more = Less(i, two)', ['more', 'b', 'a'], {
    two: integer(2),
  });

  test('stops at its limit or on its condition, which the body gives even if the node has none', async () => {
    const count = async (inputs, feeds) =>
      (await runGraph(loop([...inputs, 'x'], ['y', 'all'], doubling), { x: scalar(1), ...feeds })).all.dims[0];
    assert.equal(await count(['n', 'c'], { n: integer(2), c: truth(1) }), 2);
    assert.equal(await count(['n', 'c'], { n: integer(2n ** 62n), c: truth(1) }), 3);
    assert.equal(await count(['', 'c'], { c: truth(1) }), 3);
    assert.equal(await count(['n', ''], { n: integer(5) }), 3);
    assert.equal(await count(['n', ''], { n: integer(2) }), 2);
    assert.equal(await count(['n', 'c'], { n: integer(5), c: truth(0) }), 0);
  });

  test('without an iteration, gives its initial values and scan outputs of the right shape', async () => {
    const graph = { ...loop(['n', '', 'x'], ['y', 'all'], doubling), inputs: { x: ['float32', ['rows', 2]] } };
    for (const n of [0, -1]) {
      const { y, all } = await runGraph(graph, { n: integer(n), x: counting([3, 2]) });
      assert.deepEqual([plain(y), all.dims], [plain(counting([3, 2])), [0, 3, 2]]);
    }
  });

  test('a carried value may grow, and keeps the dimensions that do not', async () => {
    const growing = body(['i', 'go', 'a'], 'b = Concat(a, x, axis=0); s = Shape(a)', ['go', 'b', 's']);
    const feeds = { n: integer(3), x: counting([1, 2]) };
    const model = await loadGraph(loop(['n', '', 'x'], ['y', 'shapes'], growing), feeds);
    const { y, shapes } = model.runSync(feeds);
    assert.deepEqual(
      [y.dims, plain(shapes).data],
      [
        [4, 2],
        [1, 2, 2, 2, 3, 2],
      ],
    );
    assert.notEqual(typeof model.outputs[0].dims[0], 'number');
    assert.equal(model.outputs[0].dims[1], 2);
    model.dispose();
  });

  test('a carried value may change its rank', async () => {
    const deepening = body(['i', 'go', 'a'], 'b = Unsqueeze(a, zero); r = Size(Shape(a))', ['go', 'b', 'r'], {
      zero: ints([0]),
    });
    const { y, ranks } = await runGraph(loop(['n', '', 'x'], ['y', 'ranks'], deepening), {
      n: integer(3),
      x: counting([2]),
    });
    assert.deepEqual(
      [y.dims, plain(ranks).data],
      [
        [1, 1, 1, 2],
        [1, 2, 3],
      ],
    );
  });

  test('a shape that takes two iterations to reach a value is not assumed to stay', async () => {
    const shifting = body(['i', 'go', 'a', 'b'], 'c = Concat(b, b, axis=0); s = Size(a)', ['go', 'b', 'c', 's']);
    const { sizes } = await runGraph(loop(['n', '', 'x', 'x'], ['p', 'q', 'sizes'], shifting), {
      n: integer(4),
      x: counting([1]),
    });
    assert.deepEqual(plain(sizes).data, [1, 1, 2, 4]);
  });

  test('a carried value may become an empty optional', async () => {
    const emptying = body(['i', 'go', 'a'], 'has = OptionalHasElement(a)', ['go', 'nothing', 'has']);
    const feeds = { n: integer(2), x: scalar(1), nothing: null };
    const graph = {
      ...loop(['n', '', 'x'], ['y', 'seen'], emptying),
      inputs: { nothing: { optional: ['float32', []] } },
    };
    const model = await loadGraph(graph, { n: feeds.n, x: feeds.x });
    const { y, seen } = model.runSync(feeds);
    assert.deepEqual([y, plain(seen).data], [null, [1, 0]]);
    model.dispose();
  });

  test('an inner loop reads values of both graphs around it', async () => {
    const inner = body(['j', 'on', 'b'], 'c = Add(b, Mul(x, Cast(i, to=1)))', ['on', 'c']);
    const outer = { inputs: ['i', 'go', 'a'], ...loop(['i', '', 'a'], ['sum'], inner), outputs: ['go', 'sum'] };
    const { y } = await runGraph(loop(['n', '', 'x'], ['y'], outer), { n: integer(4), x: scalar(2) });
    assert.equal(y.data[0], 2 + 2 * (1 + 4 + 9));
  });

  test('a scan output that changes shape is an error that names the loop', async () => {
    const growing = body(['i', 'go', 'a'], 'b = Concat(a, a, axis=0)', ['go', 'b', 'a']);
    const run = runGraph(loop(['n', '', 'x'], ['y', 'all'], growing), { n: integer(2), x: counting([1]) });
    await assert.rejects(run, { code: 'invalid-input', node: 'Loop_0', message: /can't be joined/ });
  });

  test('a loop over constants does not run at load', async () => {
    const initializers = { n: integer(2n ** 62n), x: scalar(1) };
    const model = await loadGraph({ ...loop(['n', '', 'x'], ['y'], doubling), initializers });
    assert.deepEqual(model.outputs[0].dims, []);
    model.dispose();
  });

  test('appending to a sequence and to a scan output takes linear time', async () => {
    const appending = body(['i', 'go', 'list'], 'longer = SequenceInsert(list, i)', ['go', 'longer', 'i']);
    const nodes = [
      node('SequenceEmpty', [], 'empty', { dtype: 7 }),
      node('Loop', ['n', '', 'empty'], ['full', 'all'], { body: appending }),
      node('ConcatFromSequence', 'full', 'y', { axis: 0, new_axis: 1 }),
    ];
    const feeds = { n: integer(100_000) };
    const model = await loadGraph({ nodes, outputs: ['y', 'all'] }, feeds);
    assert.equal(model.outputs[0].dims.length, 1);
    const start = performance.now();
    const { y, all } = model.runSync(feeds);
    // Copying the list each time would take minutes.
    assert.ok(performance.now() - start < 20_000);
    assert.ok(y.dims[0] === 100_000 && y.data.every((value, i) => value === BigInt(i) && value === all.data[i]));
    model.dispose();
  });
});

describe('Scan', () => {
  const summing = body(['sum', 'item'], 'next = Add(sum, item)', ['next', 'next']);
  const scan = (inputs, attributes, graph = summing) => ({
    nodes: [node('Scan', inputs, ['y', 'all'], { body: graph, num_scan_inputs: 1, ...attributes })],
    outputs: ['y', 'all'],
  });

  test('follows its axes and directions, whether or not the rank is declared', async () => {
    const graph = scan(['zero', 'x'], {
      scan_input_axes: [-1],
      scan_input_directions: [1],
      scan_output_axes: [1],
      scan_output_directions: [1],
    });
    for (const inputs of [{}, { x: ['float32'] }]) {
      const { y, all } = await runGraph({ ...graph, inputs }, { zero: tensor([0, 0]), x: counting([2, 3]) });
      assert.deepEqual([plain(y).data, plain(all)], [[3, 12], { dims: [2, 3], data: [3, 3, 2, 12, 9, 5] }]);
    }
  });

  test('of an empty input keeps its state', async () => {
    const { y, all } = await runGraph(scan(['s', 'x'], { scan_output_axes: [-1] }), {
      s: tensor([4, 5]),
      x: counting([0, 2]),
    });
    assert.deepEqual(
      [plain(y).data, all.dims],
      [
        [4, 5],
        [2, 0],
      ],
    );
  });

  test('refuses inputs of different lengths', async () => {
    const graph = scan(['a', 'b'], { num_scan_inputs: 2 });
    await assert.rejects(runGraph(graph, { a: counting([2]), b: counting([3]) }), /lengths of 2 and 3/);
  });

  test('in opset 8 scans each row of a batch for its own length, and pads with zeros', async () => {
    const scaled = body(['sum', 'item'], 'next = Add(sum, Mul(item, gain))', ['next', 'next']);
    const graph = { ...scan(['lengths', 's', 'x'], { directions: [1] }, scaled), opset: 8 };
    const feeds = { lengths: ints([3, 2, 0]), s: tensor([0, 0, 7]), x: counting([3, 3]), gain: scalar(2) };
    const { y, all } = await runGraph(graph, feeds);
    assert.deepEqual(
      [plain(y).data, plain(all).data],
      [
        [6, 14, 7],
        [4, 6, 6, 8, 14, 0, 0, 0, 0],
      ],
    );
    await assert.rejects(runGraph(graph, { ...feeds, lengths: ints([4, 0, 0]) }), { code: 'invalid-input' });
  });
});
