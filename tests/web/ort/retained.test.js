// A decoder's cache stays in the engine between runs, and yet each tensor must be as if it had been copied out.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'tenrec';
import { InferenceSession, Tensor } from 'tenrec/ort';
import { buildModel, node } from '../../support/model-builder.js';
import { ints, noise, plain } from '../../support/tensors.js';
import { toyMergedDecoder } from '../../support/toy-decoders.js';

const [past, present] = ['past_key_values.0.key', 'present.0.key'];
const cacheType = (length, width) => ['float32', [1, 2, length, width]];
const appender = (width) =>
  buildModel({
    inputs: { rows: cacheType('length', width), [past]: cacheType('before', width) },
    nodes: [node('Concat', [past, 'rows'], present, { axis: 2 }), node('ReduceSum', present, 'sum', { keepdims: 0 })],
    outputs: [present, 'sum'],
  });

const toOrt = ({ type, data, dims }) => new Tensor(type, data, dims);
/** A row of `value` for the first head, and of its negative for the second. */
const rowOf = (value, width = 1) =>
  new Tensor('float32', new Float32Array(2 * width).fill(value).fill(-2 * value, width), [1, 2, 1, width]);
const empty = (width = 1) => new Tensor('float32', [], [1, 2, 0, width]);
const cacheOf = (...values) => ({
  dims: [1, 2, values.length, 1],
  data: [...values, ...values.map((value) => -2 * value)],
});

async function start(t, width = 1) {
  const session = await InferenceSession.create(appender(width));
  t.after(() => session.release());
  const append = async (cache, value) => (await session.run({ rows: rowOf(value, width), [past]: cache }))[present];
  const grow = async (...values) => {
    const caches = [empty(width)];
    for (const value of values) caches.push(await append(caches.at(-1), value));
    return caches;
  };
  return { session, append, grow };
}

test('a cache that is only fed back is not copied out', async (t) => {
  const width = 2 ** 14;
  const { grow } = await start(t, width);
  const before = process.memoryUsage().arrayBuffers;
  const caches = await grow(...Array(100).fill(1));
  const bytesOfLast = 100 * 2 * width * 4;
  assert.ok(process.memoryUsage().arrayBuffers - before < 10 * bytesOfLast);
  assert.equal(caches.at(-1).data.length, bytesOfLast / 4);
});

test("asking for the class of a cache's cpuData copies nothing, and any other use of it finds the elements", async (t) => {
  const width = 2 ** 14;
  const { grow } = await start(t, width);
  const caches = await grow(...Array(100).fill(1));
  const before = process.memoryUsage().arrayBuffers;
  assert.ok(caches.every(({ cpuData }) => cpuData instanceof Float32Array));
  assert.ok(process.memoryUsage().arrayBuffers - before < 100 * 2 * width * 4);

  const { cpuData } = caches[1];
  cpuData[1] = 5;
  assert.deepEqual([cpuData.length, ...cpuData.subarray(0, 3)], [2 * width, 1, 5, 1]);
  assert.equal(caches[1].data[1], 5);
});

test('every earlier cache keeps its elements, and can be continued', async (t) => {
  const { append, grow } = await start(t);
  const caches = await grow(1, 2, 3, 4);
  const branches = await Promise.all([append(caches[4], 5), append(caches[4], 6), append(caches[2], 7)]);
  assert.deepEqual(branches.map(plain), [cacheOf(1, 2, 3, 4, 5), cacheOf(1, 2, 3, 4, 6), cacheOf(1, 2, 7)]);
  assert.deepEqual(caches.slice(1).map(plain), [cacheOf(1), cacheOf(1, 2), cacheOf(1, 2, 3), cacheOf(1, 2, 3, 4)]);
});

test('a change to a cache reaches the next run, and no other tensor', async (t) => {
  const { append, grow } = await start(t);
  const [, first, second] = await grow(1, 2);
  second.data.set([9, 2, -18]);
  assert.deepEqual(plain(await append(second, 3)), cacheOf(9, 2, 3));
  assert.deepEqual(plain(first), cacheOf(1));
  const [, replaced] = await grow(1);
  replaced.data = Float32Array.of(4, -8);
  assert.deepEqual(plain(await append(replaced, 3)), cacheOf(4, 3));
});

test('caches outlive other conversations and their session, and survive being copied', async (t) => {
  const { session, grow } = await start(t);
  const conversations = [];
  for (const value of [1, 2, 3, 4]) conversations.push(await grow(value, 5));
  const [, cloned, spread] = await grow(7, 8);
  assert.deepEqual(structuredClone(cloned).cpuData, Float32Array.from(cacheOf(7).data));
  assert.deepEqual(plain({ ...spread }), cacheOf(7, 8));
  const [, last] = await grow(6);
  await session.release();
  assert.deepEqual(
    conversations.map((caches) => caches.slice(1).map(plain)),
    [1, 2, 3, 4].map((value) => [cacheOf(value), cacheOf(value, 5)]),
  );
  assert.deepEqual([last.size, last.location, plain(last.reshape([2]))], [2, 'cpu', { dims: [2], data: [6, -12] }]);
});

test('a cache may go to another session, or be disposed of while its run waits', async (t) => {
  const [one, other] = [await start(t), await start(t)];
  const [, cache] = await one.grow(1);
  assert.deepEqual(plain(await other.append(cache, 2)), cacheOf(1, 2));
  const [, doomed] = await one.grow(3);
  const pending = one.append(doomed, 4);
  doomed.dispose();
  assert.deepEqual(plain(await pending), cacheOf(3, 4));
  assert.throws(() => doomed.data, { code: 'disposed' });
});

test("a merged decoder gives what it gives when every cache is copied, with the first run's cross-attention cache", async (t) => {
  const bytes = toyMergedDecoder({ hasEncoder: true });
  const [session, model] = await Promise.all([InferenceSession.create(bytes), load(bytes)]);
  t.after(() => Promise.all([session.release(), model.dispose()]));
  async function decode(run, wrap) {
    const cross = 'past_key_values.0.encoder.key';
    const none = { type: 'float32', data: new Float32Array(0), dims: [1, 1, 0, 8] };
    const feeds = {
      encoder_hidden_states: wrap(noise([1, 3, 8])),
      encoder_attention_mask: wrap(ints([1, 1, 1], [1, 3])),
      [past]: wrap(none),
      [cross]: wrap(none),
    };
    const all = [];
    for (const id of [1, 2, 3, 4]) {
      const flag = { type: 'bool', data: Uint8Array.of(id > 1), dims: [1] };
      const results = await run({ ...feeds, input_ids: wrap(ints([id], [1, 1])), use_cache_branch: wrap(flag) });
      feeds[past] = results[present];
      if (id === 1) feeds[cross] = results['present.0.encoder.key'];
      all.push(results);
    }
    return all.map((results) => Object.values(results).map(plain));
  }
  assert.deepEqual(
    await decode((feeds) => session.run(feeds), toOrt),
    await decode(
      (feeds) => model.run(feeds),
      (value) => value,
    ),
  );
});
