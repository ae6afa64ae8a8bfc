// ONNX Runtime's decoder operators, against ONNX Runtime.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { load, tensor } from 'tenrec';
import { loadPeer, toPeerFeeds } from '../../bench/peer.js';
import { outputsMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { buildModel, float, node } from '../support/model-builder.js';
import { ints, noise } from '../support/tensors.js';
import { i32 } from '../support/typed-values.js';

const tolerance = { rtol: 1e-4, atol: 1e-5 };

/** `operands` has the operator's inputs in order, with undefined for those left out. */
function operator(op, operands, attributes, outputs = ['y']) {
  const feeds = Object.fromEntries(Object.entries(operands).filter(([, value]) => value));
  const names = Object.keys(operands).map((name) => (name in feeds ? name : ''));
  const nodes = [node(`com.microsoft.${op}`, names, outputs, attributes)];
  const build = (declare) => {
    const inputs = Object.entries(feeds).map(([name, { type, dims }]) => [name, [type, dims.map(declare)]]);
    return buildModel({ opsets: { 'com.microsoft': 1 }, inputs: Object.fromEntries(inputs), outputs, nodes });
  };
  return { feeds, fixed: build((size) => size), symbolic: build((size) => `size${size}`) };
}

async function run(bytes, feeds, options) {
  const model = await load(bytes, options);
  try {
    return model.runSync(feeds);
  } finally {
    model.dispose();
  }
}

async function peerResults({ feeds, fixed }) {
  const peer = await loadPeer(fixed, 1);
  const results = await peer.run(toPeerFeeds(feeds));
  await peer.release();
  return Object.fromEntries(Object.entries(results).map(([name, { data, dims }]) => [name, tensor(data, dims)]));
}

/** `twin` is what the peer runs instead, for a form that it has only on a GPU. */
async function checkAgainstPeer(subject, twin = subject) {
  const expected = await peerResults(twin);
  for (const [bytes, optimize] of [
    [subject.fixed, true],
    [subject.symbolic, true],
    [subject.fixed, false],
  ]) {
    assert.ifError(outputsMismatch(await run(bytes, subject.feeds, { optimize }), expected, tolerance));
  }
}

const refuses = ({ symbolic, feeds }, code, message) =>
  assert.rejects(run(symbolic, feeds), tenrecError(code, message));

describe('RotaryEmbedding', () => {
  const rotary = (dims, positions, attributes = {}, pairs = 6) =>
    operator(
      'RotaryEmbedding',
      { x: noise(dims), positions, cos: noise([9, pairs], 2), sin: noise([9, pairs], 3) },
      attributes,
    );
  const each = ints([3, 0, 8, 1, 1, 5], [2, 3]);

  test('counts on from an offset, or takes a position for each token', async () => {
    for (const positions of [ints([4]), each]) {
      await checkAgainstPeer(rotary([2, 3, 24], positions));
      await checkAgainstPeer(rotary([2, 4, 3, 12], positions, { interleaved: 1 }));
    }
  });

  test('turns only part of a head', async () => {
    for (const interleaved of [0, 1]) {
      await checkAgainstPeer(rotary([2, 3, 24], each, { num_heads: 2, rotary_embedding_dim: 6, interleaved }, 3));
    }
  });

  test('refuses positions beyond its tables, and tables that do not fit', async () => {
    await refuses(rotary([2, 3, 24], ints([7])), 'invalid-input', /position 9/);
    await refuses(rotary([2, 4, 3, 8], each), 'invalid-input', /don't fit/);
    await refuses(rotary([2, 4, 5, 12], each), 'invalid-input', /don't fit/);
  });
});

describe('MultiHeadAttention', () => {
  const [q, k, v] = [noise([2, 3, 8], 1), noise([2, 5, 8], 2), noise([2, 5, 12], 3)];
  const absent = { bias: undefined, mask: undefined, extra: undefined, pastK: undefined, pastV: undefined };
  const attention = (operands, attributes, outputs) =>
    operator('MultiHeadAttention', { q, k, v, ...absent, ...operands }, { num_heads: 2, ...attributes }, outputs);

  for (const [name, operands, attributes] of [
    ['a bias and a scale', { bias: noise([28]) }, { scale: 0.2 }],
    ['lengths of keys', { mask: i32([5, 2]) }],
    ['a flag for each key', { mask: i32([0, 1, 1, 0, 1, 0, 0, 0, 0, 1], [2, 5]) }, { mask_filter_value: float(-2) }],
    [
      'a flag for each pair',
      {
        mask: i32(
          Array.from({ length: 30 }, (_, at) => at % 2),
          [2, 3, 5],
        ),
      },
    ],
    ['an attention bias', { extra: noise([1, 2, 3, 5]), mask: i32([4, 3]) }],
    ['keys with their heads first', { k: noise([2, 2, 5, 4], 2), v: noise([2, 2, 5, 4], 3), bias: noise([24]) }],
    ['a causal mask over more keys than queries', {}, { unidirectional: 1 }],
    ['a causal mask and a lone query', { q: noise([2, 1, 8]) }, { unidirectional: 1 }],
  ]) {
    test(`takes ${name}`, () => checkAgainstPeer(attention(operands, attributes)));
  }

  test('adds to a past, which may be empty', async () => {
    for (const [past, tokens] of [
      [0, 5],
      [6, 1],
      [6, 3],
    ]) {
      const [q, k, v] = [1, 2, 3].map((seed) => noise([2, tokens, 8], seed));
      const operands = { q, k, v, pastK: noise([2, 2, past, 4], 4), pastV: noise([2, 2, past, 4], 5) };
      await checkAgainstPeer(attention(operands, { unidirectional: 1 }, ['y', 'keys', 'values']));
    }
  });

  test('finds the lengths in the long form of a mask', () =>
    checkAgainstPeer(attention({ mask: i32([5, 2, 0, 3, 6, 0, 5, 7]) }), attention({ mask: i32([5, 2]) })));

  test('unpacks keys and values, and queries too', async () => {
    const part = ({ data, dims }, index) =>
      tensor(
        data.filter((_, at) => Math.floor(at / 4) % dims[3] === index),
        [2, 5, 8],
      );
    const [two, three] = [noise([2, 5, 2, 2, 4]), noise([2, 5, 2, 3, 4])];
    await checkAgainstPeer(attention({ k: two, v: undefined }), attention({ k: part(two, 0), v: part(two, 1) }));
    await checkAgainstPeer(
      attention({ q: three, k: undefined, v: undefined }),
      attention({ q: part(three, 0), k: part(three, 1), v: part(three, 2) }),
    );
  });
});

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
    const [actual, expected] = [await run(subject.symbolic, subject.feeds), await peerResults(subject)];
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
    assert.ifError(outputsMismatch(await run(fixed, feeds), { y: row(two), values: half([one, three], [1, 1, 2, 1]) }));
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
    await refuses(attention(stage, { k_quant_type: 'PER_TENSOR' }), 'unsupported', /k_quant_type/);
  });
});
