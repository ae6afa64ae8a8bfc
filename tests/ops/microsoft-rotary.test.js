// ONNX Runtime's rotary embeddings, against ONNX Runtime.
import { describe, test } from 'node:test';
import { checkAgainstPeer, operator, refuses } from '../support/like-peer.js';
import { ints, noise } from '../support/tensors.js';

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

  test('passes over a scale and packed batching', () =>
    checkAgainstPeer(rotary([2, 3, 24], each, { scale: 0.5, is_packed_batching: 1 })));
});

describe('MRotaryEmbedding', () => {
  const streams = ints(
    Array.from({ length: 18 }, (_, at) => (at * at + 2) % 7),
    [3, 2, 3],
  );
  const rotary = (dims, attributes, positions = streams) =>
    operator(
      'MRotaryEmbedding',
      { x: noise(dims), positions, cos: noise([9, 8], 2), sin: noise([9, 8], 3) },
      attributes,
    );

  test('shares the pairs among time, height and width, in sections or in turns', async () => {
    for (const mrope_layout of [0, 1]) {
      await checkAgainstPeer(rotary([2, 3, 32], { mrope_layout, mrope_section: [5, 2, 1], num_heads: 2 }));
      await checkAgainstPeer(rotary([2, 4, 3, 16], { mrope_layout, mrope_section: [1, 0, 7], interleaved: 1 }));
    }
  });

  test('scales the part of a head that it turns', () =>
    checkAgainstPeer(
      rotary([2, 3, 48], { mrope_section: [3, 3, 2], num_heads: 2, rotary_embedding_dim: 16, scale: 0.5 }),
    ));

  test('refuses sections and positions that do not fit', async () => {
    await refuses(rotary([2, 4, 3, 16], { mrope_section: [4, 4] }), 'invalid-model', /mrope_section/);
    await refuses(rotary([2, 4, 3, 16], { mrope_section: [4, 4, 4] }), 'invalid-input', /12/);
    await refuses(
      rotary([1, 4, 1, 16], { mrope_section: [4, 2, 2] }, ints([0, 9, 0], [3, 1, 1])),
      'invalid-input',
      /position 9/,
    );
  });
});
