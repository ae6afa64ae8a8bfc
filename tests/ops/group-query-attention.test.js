// ONNX Runtime's attention for decoders, against ONNX Runtime.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { load, tensor } from 'tenrec';
import { outputsMismatch } from '../support/compare.js';
import { runModel } from '../support/graphs.js';
import { checkAgainstPeer, operator, peerResults, refuses, tolerance } from '../support/like-peer.js';
import { buildModel, node } from '../support/model-builder.js';
import { count, ints, noise } from '../support/tensors.js';
import { i32 } from '../support/typed-values.js';

describe('GroupQueryAttention', () => {
  const tables = { cos: noise([48, 8], 6), sin: noise([48, 8], 7) };
  const absent = { cos: undefined, sin: undefined, positions: undefined, extra: undefined, sinks: undefined };

  /** Six heads of 16 that share two. A past holds zeros after each sequence's own tokens, as the peer's present does. */
  function attention(
    { tokens, past, lengths = [past + tokens], total = Math.max(...lengths), ...more },
    attributes,
    outputs = ['y', 'keys', 'values'],
  ) {
    const batch = lengths.length;
    const cache = (seed) => {
      const { data, dims } = noise([batch, 2, past, 16], seed);
      const isUsed = (at) => Math.floor(at / 16) % past < lengths[Math.floor(at / (32 * past))] - tokens;
      return tensor(
        data.map((value, at) => (isUsed(at) ? value : 0)),
        dims,
      );
    };
    const operands = {
      q: noise([batch, tokens, 96], 1),
      k: noise([batch, tokens, 32], 2),
      v: noise([batch, tokens, 32], 3),
      pastK: cache(4),
      pastV: cache(5),
      last: i32(lengths.map((length) => length - 1)),
      total: i32([total], []),
      ...absent,
      ...more,
    };
    return operator('GroupQueryAttention', operands, { num_heads: 6, kv_num_heads: 2, ...attributes }, outputs);
  }

  const stages = [
    { tokens: 7, past: 0 },
    { tokens: 5, past: 7 },
    { tokens: 2, past: 19 },
    { tokens: 1, past: 37 },
    { tokens: 1, past: 20, lengths: [21, 4, 1] },
  ];
  for (const [name, operands, attributes] of [
    ['nothing else', () => ({})],
    ['rotation', () => tables, { do_rotary: 1 }],
    ['interleaved rotation', () => tables, { do_rotary: 1, rotary_interleaved: 1, scale: 0.4 }],
    [
      'given positions',
      (batch, tokens) => ({
        ...tables,
        positions: ints(
          Array.from({ length: batch * tokens }, (_, at) => 3 + 2 * at),
          [batch, tokens],
        ),
      }),
      { do_rotary: 1 },
    ],
    [
      'packed operands',
      (batch, tokens) => ({ ...tables, q: noise([batch, tokens, 160]), k: undefined, v: undefined }),
      { do_rotary: 1 },
    ],
    ['a window', () => ({}), { local_window_size: 3 }],
    ['a cap and a bias', (batch, tokens, total) => ({ extra: noise([batch, 1, tokens, total]) }), { softcap: 0.5 }],
    ['a smooth softmax', () => ({}), { smooth_softmax: 1 }],
    ['sinks', () => ({ sinks: noise([6]) })],
  ]) {
    test(`reads prompts, later chunks and single tokens with ${name}`, async () => {
      for (const stage of stages) {
        const more = operands(stage.lengths?.length ?? 1, stage.tokens, stage.past + stage.tokens);
        await checkAgainstPeer(attention({ ...stage, ...more }, attributes));
      }
    });
  }

  test('needs no past', () => checkAgainstPeer(attention({ tokens: 4, past: 0, pastK: undefined, pastV: undefined })));

  test('writes into a past that has room to spare', async () => {
    await checkAgainstPeer(attention({ tokens: 5, past: 12, lengths: [5], ...tables }, { do_rotary: 1 }));
    await checkAgainstPeer(attention({ tokens: 1, past: 12, lengths: [6, 3], extra: noise([1, 6, 1, 6]) }));
  });

  test('gives the real tokens of a padded prompt the same results', async () => {
    const subject = attention({ tokens: 6, past: 0, lengths: [6, 2], ...tables }, { do_rotary: 1 });
    const [actual, expected] = [await runModel(subject.symbolic, subject.feeds), await peerResults(subject)];
    assert.ok(actual.y.data.every(Number.isFinite));
    for (const { y } of [actual, expected]) y.data.fill(0, 8 * 96);
    assert.ifError(outputsMismatch(actual, expected, tolerance));
  });

  test('works in float16', async () => {
    const half = (values, dims) => tensor(Uint16Array.from(values), dims, 'float16');
    const [one, two, three] = [0x3c00, 0x4000, 0x4200];
    const row = (bits, dims = [1, 1, 1]) => half([bits], dims);
    const operands = {
      q: row(0),
      k: row(one),
      v: row(three),
      pastK: row(two, [1, 1, 1, 1]),
      pastV: row(one, [1, 1, 1, 1]),
      last: i32([1]),
      total: i32([2]),
    };
    const { fixed, feeds } = operator('GroupQueryAttention', operands, { num_heads: 1, kv_num_heads: 1 }, [
      'y',
      'keys',
      'values',
    ]);
    assert.ifError(
      outputsMismatch(await runModel(fixed, feeds), { y: row(two), values: half([one, three], [1, 1, 2, 1]) }),
    );
  });

  test('refuses lengths and positions that reach outside its operands', async () => {
    const stage = { tokens: 1, past: 4 };
    await refuses(attention({ ...stage, lengths: [9], total: 5 }), 'invalid-input', /9 long/);
    await refuses(attention({ ...stage, lengths: [9] }), 'invalid-input', /9 long/);
    await refuses(attention({ ...stage, lengths: [-3], total: 5 }), 'invalid-input', /-3 long/);
    await refuses(attention({ ...stage, last: i32([4, 4]) }), 'invalid-input', /lengths/);
    await refuses(attention({ ...stage, extra: noise([1, 1, 1, 3]) }), 'invalid-input', /cover 3/);
    await refuses(attention({ ...stage, sinks: noise([5]) }), 'invalid-input', /sinks/);
    await refuses(attention({ tokens: 1, past: 48, ...tables }, { do_rotary: 1 }), 'invalid-input', /position 48/);
    await refuses(attention(stage, { k_quant_type: 'PER_TENSOR' }), 'invalid-model', /kv_cache_bit_width/);
  });

  test('reads a shared cache when it has no new keys', async () => {
    for (const [tokens, attributes] of [
      [9, {}],
      [1, { local_window_size: 4 }],
      [3, {}],
    ]) {
      const none = {
        k: noise([1, 0, 32]),
        v: noise([1, 0, 32]),
        pastK: noise([1, 2, 9, 16], 4),
        pastV: noise([1, 2, 9, 16], 5),
      };
      await checkAgainstPeer(
        attention({ tokens, past: 9, lengths: [9], ...none, ...tables }, { do_rotary: 1, ...attributes }),
      );
    }
  });

  test("reads another layer's cache where that grows", async (t) => {
    const { pastK, pastV, ...feeds } = attention({ tokens: 2, past: 0 }).feeds;
    const layer = (rows, past, outputs) =>
      node('com.microsoft.GroupQueryAttention', ['q', ...rows, ...past, 'last', 'total'], outputs, {
        num_heads: 6,
        kv_num_heads: 2,
      });
    const cache = ['float32', [1, 2, 'past', 16]];
    const bytes = buildModel({
      opsets: { 'com.microsoft': 1 },
      inputs: {
        ...Object.fromEntries(Object.entries(feeds).map(([name, { type, dims }]) => [name, [type, dims]])),
        pastK: cache,
        pastV: cache,
      },
      initializers: { none: noise([1, 0, 32]) },
      nodes: [
        layer(['k', 'v'], ['pastK', 'pastV'], ['y', 'keys', 'values']),
        layer(['none', 'none'], ['keys', 'values'], ['again']),
      ],
      outputs: ['y', 'again', 'keys', 'values'],
    });
    const model = await load(bytes, { state: { keys: 'pastK', values: 'pastV' } });
    t.after(() => model.dispose());
    model.runSync(feeds);
    const later = { ...feeds, k: noise([1, 2, 32], 9), last: i32([3]), total: i32([4], []) };
    const copies = (await model.profile(later)).filter(
      ({ op, shapes }) => op !== 'Attention' && /->.*\b4, /.test(shapes),
    );
    assert.deepEqual(
      copies.map(({ op }) => op),
      ['WriteCache', 'WriteCache'],
    );
    const { y, again } = model.runSync(later);
    assert.deepEqual(again, y);
  });

  test('normalises each head of queries and keys before it rotates them', async () => {
    const [queryNorm, keyNorm] = [noise([16], 8), noise([16], 9)];
    const normalized = ({ data, dims }, weights) => {
      const spread = (at) =>
        Math.sqrt(Math.hypot(...data.subarray(at - (at % 16), at - (at % 16) + 16)) ** 2 / 16 + 0.25);
      return tensor(
        data.map((value, at) => (value / spread(at)) * weights.data[at % 16]),
        dims,
      );
    };
    const stage = { tokens: 3, past: 4, ...tables };
    const { q, k } = attention(stage).feeds;
    await checkAgainstPeer(
      attention(
        { ...stage, keyScale: undefined, valueScale: undefined, queryNorm, keyNorm },
        { do_rotary: 1, qk_norm_epsilon: 0.25 },
      ),
      attention({ ...stage, q: normalized(q, queryNorm), k: normalized(k, keyNorm) }, { do_rotary: 1 }),
    );
  });

  test('gives its scores before or after the softmax', async () => {
    const outputs = ['y', 'keys', 'values', 'scores'];
    for (const qk_output of [1, 2]) {
      const more = { extra: noise([1, 1, 3, 7]), sinks: noise([6]) };
      await checkAgainstPeer(
        attention({ tokens: 3, past: 4, ...more }, { qk_output, local_window_size: 3, softcap: 0.5 }, outputs),
      );
      await checkAgainstPeer(attention({ tokens: 1, past: 9, lengths: [5] }, { qk_output }, outputs));
      await checkAgainstPeer(attention({ tokens: 4, past: 0 }, { qk_output, causal: 0 }, outputs));
    }
  });

  test('keeps a cache of 8 or 4 bits', async () => {
    for (const [bits, Bytes, kind, scales] of [
      [8, Int8Array, 'PER_TENSOR', [1]],
      [8, Int8Array, 'PER_CHANNEL', [1, 2, 1, 16]],
      [4, Uint8Array, 'PER_CHANNEL', [32]],
    ]) {
      const cache = (seed) =>
        tensor(
          Bytes.from(noise([2 * 5 * 2 * bits], seed).data, (value) => value * 128),
          [1, 2, 5, 2 * bits],
        );
      const scale = (seed) =>
        tensor(
          noise(scales, seed).data.map((value) => (2 + value) / 2 ** bits),
          scales,
        );
      const operands = { pastK: cache(4), pastV: cache(5), keyScale: scale(6), valueScale: scale(7) };
      await checkAgainstPeer(
        attention(
          { tokens: 3, past: 5, ...operands },
          { kv_cache_bit_width: bits, k_quant_type: kind, v_quant_type: kind },
        ),
      );
    }
  });

  describe('with a sliding cache', () => {
    const sliding = { do_rotary: 1, local_window_size: 3, sliding_window_cache: 1 };
    const chunks = [2, 1, 1, 1, 1, 1, 7, 2, 1, 1];
    const noPast = (capacity) => ({
      pastK: tensor(new Float32Array(32 * capacity), [1, 2, capacity, 16]),
      pastV: tensor(new Float32Array(32 * capacity), [1, 2, capacity, 16]),
    });

    /** Feeds each chunk with the cache that `runStep` last gave, and returns all its results. */
    async function decode(capacity, attributes, runStep) {
      const results = [];
      let [cache, past] = [noPast(capacity), 0];
      for (const tokens of chunks) {
        const [k, v] = [2, 3].map((seed) => noise([1, tokens, 32], seed + 2 * past));
        const extra = noise([1, 6, tokens, past + tokens]);
        results.push(await runStep(attention({ tokens, past, k, v, ...cache, ...tables, extra }, attributes)));
        cache = { pastK: results.at(-1).keys, pastV: results.at(-1).values };
        past += tokens;
      }
      return results;
    }
    const onTenrec = ({ symbolic, feeds }) => runModel(symbolic, feeds);
    const onlyY = (results) => results.map(({ y }) => y);
    const withFullCache = async () => onlyY(await decode(0, { ...sliding, sliding_window_cache: 0 }, peerResults));

    test('takes turns with ONNX Runtime at one cache', async () => {
      const expected = await withFullCache();
      for (const capacity of [3, 5]) {
        let turn = capacity >> 1;
        const results = await decode(capacity, sliding, (subject) => (turn++ % 2 ? peerResults : onTenrec)(subject));
        assert.ifError(outputsMismatch(onlyY(results), expected, tolerance));
        assert.ok(results.every(({ keys }) => keys.dims[2] === capacity));
      }
    });

    test('starts from an empty cache, which grows until it holds the window', async () => {
      const results = await decode(0, sliding, onTenrec);
      assert.ifError(outputsMismatch(onlyY(results), await withFullCache(), tolerance));
      assert.deepEqual(
        results.map(({ keys }) => keys.dims[2]),
        [2, 3, 3, 3, 3, 3, 3, 3, 3, 3],
      );
    });

    test('grows in place as state', async (t) => {
      const bytes = attention({ tokens: 1, past: 0, ...tables, extra: noise([1, 6, 1, 1]) }, sliding).open;
      const model = await load(bytes, { state: { keys: 'pastK', values: 'pastV' } });
      t.after(() => model.dispose());
      const state = model.createState(noPast(0));
      const results = await decode(0, sliding, ({ feeds: { pastK, pastV, ...feeds } }) =>
        model.runSync(feeds, { state }),
      );
      assert.ifError(outputsMismatch(onlyY(results), await withFullCache(), tolerance));
      assert.deepEqual(state.read().pastK.dims, [1, 2, 18, 16]);
    });

    test('slides each sequence of a batch by its own length', () => {
      const cache = { pastK: noise([3, 2, 5, 16], 4), pastV: noise([3, 2, 5, 16], 5) };
      const subject = attention(
        { tokens: 1, past: 5, lengths: [2, 6, 13], ...cache, ...tables, extra: noise([1, 1, 1, 13]) },
        sliding,
      );
      return checkAgainstPeer(subject, subject, ['y']);
    });

    test('refuses a cache that has lost part of the window', async () => {
      await refuses(attention({ tokens: 1, past: 2, lengths: [7], ...tables }, sliding), 'invalid-input', /7 long/);
      await refuses(attention({ tokens: 1, past: 2 }, { sliding_window_cache: 1 }), 'invalid-model', /needs a window/);
    });
  });

  test('is what SparseAttention does, with a bias that hides blocks', async () => {
    const [size, blocks] = [16, 3];
    const layouts = [
      [[0], [1], [0, 2]],
      [[0], [0, 1], [0, 1, 2]],
    ];
    const rowStarts = i32([0, 1, 2, 4, 0, 1, 3, 6], [2, blocks + 1]);
    const columns = i32([0, 1, 0, 2, -1, -1, 0, 0, 1, 0, 1, 2], [2, 6]);
    for (const [tokens, total] of [
      [40, 40],
      [1, 35],
    ]) {
      const dims = [1, 6, tokens, total];
      const bias = Float32Array.from({ length: count(dims) }, (_, at) => {
        const [head, place] = [Math.floor(at / total / tokens), total - tokens + (Math.floor(at / total) % tokens)];
        return layouts[head % 2][Math.floor(place / size)].includes(Math.floor((at % total) / size)) ? 0 : -1e30;
      });
      const equivalent = attention(
        { tokens, past: 48, lengths: [total], ...tables, extra: tensor(bias, dims) },
        { do_rotary: 1 },
      );
      const { q, k, v, pastK, pastV } = equivalent.feeds;
      const operands = {
        q,
        k,
        v,
        pastK,
        pastV,
        rowStarts,
        columns,
        total: i32([total], []),
        lengths: i32([total]),
        ...tables,
      };
      const attributes = { num_heads: 6, kv_num_heads: 2, sparse_block_size: size, do_rotary: 1 };
      await checkAgainstPeer(operator('SparseAttention', operands, attributes, ['y', 'keys', 'values']), equivalent);
    }
  });
});
