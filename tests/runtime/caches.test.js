import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { ints, loadGraph, plain } from '../support/graphs.js';
import { node } from '../support/model-builder.js';
import { noise } from '../support/tensors.js';
import { toyMergedDecoder } from '../support/toy-decoders.js';

const state = { present: 'past' };
const flag = (value) => tensor(Uint8Array.of(value), [], 'bool');

/** Appends rows to a cache of two heads, and returns the sum of each head's rows. */
const cached = {
  inputs: { rows: ['float32', ['batch', 2, 'count', 3]], past: ['float32', ['batch', 2, 'past', 3]] },
  initializers: { axes: ints([2]) },
  nodes: [
    node('Concat', ['past', 'rows'], 'present', { axis: 2 }),
    node('ReduceSum', ['present', 'axes'], 'y', { keepdims: 0 }),
  ],
  outputs: ['y', 'present'],
};

/** Rows that tell their place: 100 times the head, plus the position, plus a quarter for each column. */
function rowsAt(start, count, batch = 2) {
  const valueAt = (_, index) =>
    100 * Math.floor(index / 3 / count) + start + (Math.floor(index / 3) % count) + (index % 3) / 4;
  return tensor(Float32Array.from({ length: batch * 2 * count * 3 }, valueAt), [batch, 2, count, 3]);
}

test('a cache that grows in place has the values of one that is copied', async () => {
  const [model, copying] = await Promise.all(
    [true, false].map((optimize) => loadGraph(cached, {}, { state, optimize })),
  );
  let length = 0;
  for (const count of [0, 3, 1, 1, 0, 700, ...Array(300).fill(1), 2]) {
    const rows = rowsAt(length, count);
    length += count;
    assert.deepEqual(model.runSync({ rows }), copying.runSync({ rows }));
  }
  assert.deepEqual(model.runSync({ rows: rowsAt(length, 1) }, { outputs: ['present'] }).present, rowsAt(0, length + 1));
});

test('a cache is read, given and fed in the order that the model declares', async () => {
  const model = await loadGraph(cached, {}, { state });
  const stream = model.createState({ past: rowsAt(0, 4) });
  model.runSync({ rows: rowsAt(4, 1) }, { state: stream });
  assert.deepEqual(stream.read(), { past: rowsAt(0, 5) });
  model.runSync({ rows: rowsAt(2, 1), past: rowsAt(0, 2) }, { state: stream });
  assert.deepEqual(stream.read(), { past: rowsAt(0, 3) });
});

test('clones of a cache, profiles and failed runs never write over the rows of another', async () => {
  const failing = {
    ...cached,
    inputs: { ...cached.inputs, index: ['int64', [1]] },
    nodes: [cached.nodes[0], node('Gather', ['present', 'index'], 'y', { axis: 2 })],
  };
  const model = await loadGraph(failing, {}, { state });
  const append = (stream, start, index = 0) =>
    model.runSync({ rows: rowsAt(start, 1, 1), index: ints([index]) }, { state: stream });
  const firstColumn = (stream) => plain(stream.read().past).data.filter((value) => value < 100 && value % 1 === 0);
  const stream = model.createState();
  for (const start of [0, 1, 2]) append(stream, start);
  const clone = stream.clone();
  append(stream, 3);
  append(clone, 30);
  assert.throws(() => append(stream, 40, 99), /99/);
  await model.profile({ rows: rowsAt(50, 1, 1), index: ints([0]) }, { state: clone });
  append(stream, 4);
  append(clone, 31);
  assert.deepEqual(firstColumn(stream), [0, 1, 2, 3, 4]);
  assert.deepEqual(firstColumn(clone), [0, 1, 2, 30, 31]);
});

test('a cache is found through nodes that do nothing', async () => {
  const nodes = [
    node('Identity', 'past', 'same'),
    node('Concat', 'same', 'before', { axis: 0 }),
    node('Concat', ['before', 'rows'], 'joined', { axis: 2 }),
    node('Concat', 'joined', 'after', { axis: 2 }),
    node('Identity', 'after', 'present'),
    cached.nodes[1],
  ];
  const model = await loadGraph({ ...cached, nodes }, {}, { state });
  model.runSync({ rows: rowsAt(0, 4) });
  const feeds = { rows: rowsAt(4, 1) };
  const append = (await model.profile(feeds)).find(({ op }) => op === 'Concat');
  assert.equal(append.shapes, '[4, 2, 2, 3], [1, 2, 2, 3] -> [5, 2, 2, 3]');
  assert.deepEqual(model.runSync(feeds, { outputs: ['present'] }).present, rowsAt(0, 5));
});

const lastRow = (from, to) => node('Gather', [from, 'last'], to, { axis: 2 });

test("a merged decoder's cache is appended to inside its branch", async () => {
  const branch = (nodes, outputs) => ({ nodes, outputs });
  const merged = {
    inputs: { ...cached.inputs, use_cache_branch: ['bool', []] },
    initializers: { last: ints([-1]) },
    nodes: [
      node('If', 'use_cache_branch', ['y', 'present'], {
        then_branch: branch([node('Concat', ['past', 'rows'], 'all', { axis: 2 }), lastRow('all', 'a')], ['a', 'all']),
        else_branch: branch([node('Identity', 'rows', 'first'), lastRow('first', 'b')], ['b', 'first']),
      }),
    ],
    outputs: ['y', 'present'],
  };
  const model = await loadGraph(merged, {}, { state });
  const stream = model.createState();
  model.runSync({ rows: rowsAt(0, 3), use_cache_branch: flag(0) }, { state: stream });
  for (const start of [3, 4]) {
    const { y } = model.runSync({ rows: rowsAt(start, 1), use_cache_branch: flag(1) }, { state: stream });
    assert.deepEqual(y, rowsAt(start, 1));
  }
  assert.deepEqual(stream.read(), { past: rowsAt(0, 5) });
  const steps = await model.profile({ rows: rowsAt(5, 1), use_cache_branch: flag(1) }, { state: stream });
  assert.deepEqual(
    steps.map(({ op, shapes }) => (op === 'Concat' ? shapes : op)),
    ['[5, 2, 2, 3], [1, 2, 2, 3] -> [6, 2, 2, 3]'],
  );
});

test("a merged decoder's cross-attention cache outlasts the placeholder of its cached branch", async () => {
  const pairs = { 'present.0.key': 'past_key_values.0.key', 'present.0.encoder.key': 'past_key_values.0.encoder.key' };
  const encoded = { encoder_hidden_states: noise([1, 3, 8]), encoder_attention_mask: ints([1, 1, 1], [1, 3]) };
  const bytes = toyMergedDecoder({ hasEncoder: true });
  const feedsOf = (ids, isCached) => ({
    ...encoded,
    input_ids: ints(ids, [1, ids.length]),
    use_cache_branch: tensor([isCached]),
  });
  for (const options of [{}, { dims: { batch_size: 1 } }, { optimize: false }]) {
    const model = await load(bytes, { state: pairs, ...options });
    const whole = model.runSync(feedsOf([1, 2, 3], false), { state: model.createState() }).logits;
    const [, , last] = [1, 2, 3].map((id) => model.runSync(feedsOf([id], id > 1)).logits);
    assert.ok(last.data.every((logit, id) => Math.abs(logit - whole.data.at(id - last.data.length)) < 1e-5));
    model.dispose();
  }
});
