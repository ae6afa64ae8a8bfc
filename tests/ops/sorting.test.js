import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { tenrecError } from '../support/fixtures.js';
import { formula, ints, plain, runGraph } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

const topK = (x, k, attributes) =>
  runGraph({ nodes: [node('TopK', ['x', 'k'], ['y', 'at'], attributes)], outputs: ['y', 'at'] }, { x, k: ints([k]) });

function unique(x, attributes) {
  const outputs = ['y', 'first', 'inverse', 'counts'];
  return runGraph({ nodes: [node('Unique', 'x', outputs, attributes)], outputs }, { x });
}

test('TopK gives ties to the lower index, from either end', async () => {
  const x = tensor([1, 3, 1, 3, 3]);
  assert.deepEqual(await topK(x, 2), { y: tensor([3, 3]), at: ints([1, 3]) });
  assert.deepEqual(await topK(x, 3, { largest: 0 }), { y: tensor([1, 1, 3]), at: ints([0, 2, 1]) });
});

test('TopK takes k as an attribute before opset 10', async () => {
  const { y } = await runGraph(
    { opset: 9, ...formula('TopK(x, k=1, axis=0)') },
    {
      x: tensor([
        [1, 4],
        [2, 3],
      ]),
    },
  );
  assert.deepEqual(y, tensor([[2, 4]]));
});

test('k may be 0, but neither negative nor more than there is', async () => {
  assert.deepEqual((await topK(tensor([1, 2]), 0)).at, ints([]));
  for (const k of [-1, 3, 2 ** 32 + 1])
    await assert.rejects(topK(tensor([1, 2]), k), tenrecError('invalid-input', /TopK/));
});

test('Unique sorts strings by their text, or keeps their order', async () => {
  const x = tensor(['pear', 'apple', 'pear']);
  assert.deepEqual(await unique(x), {
    y: tensor(['apple', 'pear']),
    first: ints([1, 0]),
    inverse: ints([1, 0, 1]),
    counts: ints([1, 2]),
  });
  assert.deepEqual((await unique(x, { sorted: 0 })).y, tensor(['pear', 'apple']));
});

test('Unique compares whole slices along an axis, and takes an empty tensor', async () => {
  assert.deepEqual(
    (
      await unique(
        tensor([
          [2, 2, 2],
          [5, 4, 5],
        ]),
        { axis: -1 },
      )
    ).y,
    tensor([
      [2, 2],
      [4, 5],
    ]),
  );
  assert.deepEqual((await unique(ints([]))).counts, ints([]));
});

test('NonMaxSuppression works class by class, with any limit, and keeps nothing without one', async () => {
  const feeds = {
    boxes: tensor([
      [
        [0, 0, 2, 2],
        [2, 2.1, 0, 0],
        [5, 5, 6, 6],
      ],
    ]),
    scores: tensor([
      [
        [0.9, 0.8, 0.25],
        [0.3, 0.8, 0.9],
      ],
    ]),
  };
  const graph = formula('NonMaxSuppression(boxes, scores, limit, 0.5, 0.25)', { limit: ints([2n ** 63n - 1n]) });
  assert.deepEqual(plain((await runGraph(graph, feeds)).y), { dims: [3, 3], data: [0, 0, 0, 0, 1, 2, 0, 1, 1] });
  assert.deepEqual((await runGraph(formula('NonMaxSuppression(boxes, scores)'), feeds)).y.dims, [0, 3]);
});
