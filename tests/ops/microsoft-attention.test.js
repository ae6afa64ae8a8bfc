// ONNX Runtime's multi-head attention operators, against ONNX Runtime.
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { checkAgainstPeer, operator, refuses } from '../support/like-peer.js';
import { float } from '../support/model-builder.js';
import { noise } from '../support/tensors.js';
import { i32 } from '../support/typed-values.js';

const everything = ['y', 'keys', 'values', 'scores'];

/** One token for two batches of three beams, after four tokens in a buffer of six. */
const step = { q: noise([6, 1, 8], 1), k: noise([6, 1, 8], 2), v: noise([6, 1, 8], 3) };
const buffer = { pastK: noise([6, 2, 6, 4], 4), pastV: noise([6, 2, 6, 4], 5), past: i32([4]) };
const origins = i32(
  Array.from({ length: 36 }, (_, at) => ((at * at) % 7) % 3),
  [2, 3, 6],
);
const flags = i32(
  Array.from({ length: 30 }, (_, at) => Number(at % 4 !== 1)),
  [6, 5],
);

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

  test('gives its scores, with masks and biases in them', async () => {
    await checkAgainstPeer(attention({ mask: i32([4, 3]), extra: noise([1, 2, 3, 5]) }, { scale: 0.2 }, everything));
    await checkAgainstPeer(attention({}, { unidirectional: 1 }, everything));
    const past = { pastK: noise([2, 2, 6, 4], 4), pastV: noise([2, 2, 6, 4], 5) };
    await checkAgainstPeer(attention({ q: noise([2, 5, 8]), v: k, ...past }, { unidirectional: 1 }, everything));
    await checkAgainstPeer(attention({ k: past.pastK, v: past.pastV }, {}, ['y', '', '', 'scores']));
  });

  test('writes a token into a shared buffer, and follows beams through it', () =>
    checkAgainstPeer(attention({ ...step, mask: flags, ...buffer, origins }, {}, everything)));

  test('writes a prompt into a shared buffer as it would after an empty past', async () => {
    const prompt = { q: noise([2, 5, 8]), v: noise([2, 5, 8], 3) };
    const room = { pastK: noise([2, 2, 7, 4], 4), pastV: noise([2, 2, 7, 4], 5), past: i32([0]) };
    await checkAgainstPeer(
      attention({ ...prompt, ...room }, { unidirectional: 1 }),
      attention(prompt, { unidirectional: 1 }),
    );
  });

  test('refuses a past or a beam outside its buffer', async () => {
    await refuses(attention({ ...step, ...buffer, past: i32([7]) }), 'invalid-input', /length 7/);
    await refuses(
      attention({ ...step, ...buffer, origins: i32(new Array(36).fill(3), [2, 3, 6]) }),
      'invalid-input',
      /beam 3/,
    );
  });
});

describe('DecoderMaskedMultiHeadAttention', () => {
  const names = ['mask', 'extra', 'pastK', 'pastV', 'past', 'beams', 'origins', 'bias'];
  const absent = Object.fromEntries(names.map((name) => [name, undefined]));
  const attention = (operands, attributes, outputs = everything) =>
    operator(
      'DecoderMaskedMultiHeadAttention',
      { ...step, ...absent, ...operands },
      { num_heads: 2, output_qk: 1, ...attributes },
      outputs,
    );
  const shared = { past_present_share_buffer: 1 };

  test('attends to its own past', () =>
    checkAgainstPeer(attention({ ...buffer, mask: flags, extra: noise([6, 2, 1, 5]), bias: noise([24]) }, shared)));

  test('follows beams', () =>
    checkAgainstPeer(
      attention({ ...buffer, beams: i32([3]), origins, extra: noise([1, 2, 1, 5]) }, { ...shared, scale: 0.3 }),
    ));

  test("attends to an encoder's keys", () =>
    checkAgainstPeer(attention({ k: buffer.pastK, v: buffer.pastV, bias: noise([24]) }, {}, ['y', '', '', 'scores'])));
});

test('Attention takes the long form of a mask, and a flag for a shared buffer that it lacks', () => {
  const operands = {
    x: noise([2, 3, 8]),
    weights: noise([8, 24]),
    bias: noise([24]),
    mask: i32([3, 2, 0, 3, 6, 0, 3, 5]),
  };
  return checkAgainstPeer(
    operator('Attention', operands, { num_heads: 2, past_present_share_buffer: 1 }, ['y', 'present']),
  );
});
