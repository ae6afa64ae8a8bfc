// Engram's operators, against ONNX Runtime.
import { test } from 'node:test';
import { checkAgainstPeer, operator, refuses } from '../support/like-peer.js';
import { ints, noise } from '../support/tensors.js';
import { i32 } from '../support/typed-values.js';

test('NGramHashMapping hashes each n-gram for each head, in integers that wrap', async () => {
  const attributes = { max_ngram_size: 3, n_head_per_ngram: 2, pad_id: 9 };
  for (const [make, large] of [
    [ints, 2 ** 52 + 1],
    [i32, 2 ** 30 + 1],
  ]) {
    const operands = {
      ids: make([3, 50000, -5, 7, 0, 81], [2, 3]),
      multipliers: make([large, -7, 11]),
      sizes: make([101, 103, 107, 109]),
    };
    for (const past of [undefined, make([1, 2, 3, 4], [2, 2])]) {
      await checkAgainstPeer(operator('NGramHashMapping', { ...operands, past }, attributes, ['y', 'present']));
    }
  }
});

test('NGramHashMapping has a limit on the length of its n-grams', () => {
  const operands = { ids: ints([1], [1, 1]), multipliers: ints([1]), sizes: ints([1]) };
  const attributes = { max_ngram_size: 65, n_head_per_ngram: 1, pad_id: 0 };
  return refuses(operator('NGramHashMapping', operands, attributes), 'limit', /max_ngram_size is over 64/);
});

test('EngramGate lets a value in as far as its key matches the query', () => {
  const operands = {
    key: noise([2, 3, 4, 5], 1),
    query: noise([2, 3, 4, 5], 2),
    value: noise([2, 3, 5], 3),
    keyScale: noise([4, 5], 4),
    queryScale: noise([4, 5], 5),
  };
  return checkAgainstPeer(operator('EngramGate', operands, { epsilon: 0.1 }));
});
