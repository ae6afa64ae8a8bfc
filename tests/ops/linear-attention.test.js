// ONNX Runtime's layers whose state has a fixed size, and their gates, against ONNX Runtime.
import { describe, test } from 'node:test';
import { checkAgainstPeer, operator, refuses } from '../support/like-peer.js';
import { noise } from '../support/tensors.js';

describe('LinearAttention', () => {
  const attention = ([queryHeads, keyHeads, heads], update_rule, more = {}, attributes = {}) =>
    operator(
      'LinearAttention',
      {
        q: noise([2, 3, queryHeads * 4], 1),
        k: noise([2, 3, keyHeads * 4], 2),
        v: noise([2, 3, heads * 22], 3),
        past: noise([2, heads, 4, 22], 4),
        decay: noise([2, 3, heads], 5),
        beta: noise([2, 3, heads], 6),
        ...more,
      },
      { q_num_heads: queryHeads, kv_num_heads: heads, update_rule, ...attributes },
      ['y', 'present'],
    );

  test('follows each update rule', async () => {
    for (const rule of ['linear', 'gated', 'delta', 'gated_delta']) await checkAgainstPeer(attention([2, 2, 2], rule));
    await checkAgainstPeer(
      attention(
        [2, 2, 2],
        'gated_delta',
        { past: undefined, decay: noise([2, 3, 8]), beta: noise([2, 3, 1]) },
        { scale: 0.3 },
      ),
    );
  });

  test('shares heads of queries, keys or values', async () => {
    for (const heads of [
      [6, 2, 2],
      [2, 2, 4],
      [3, 2, 6],
      [4, 1, 2],
    ])
      await checkAgainstPeer(attention(heads, 'gated_delta'));
  });

  test('refuses heads that cannot be shared, and a window of states', async () => {
    await refuses(attention([3, 2, 2], 'linear'), 'invalid-model', /can't share/);
    await refuses(attention([4, 3, 4], 'linear'), 'invalid-input', /3/);
    await refuses(attention([2, 2, 2], 'linear', {}, { state_window: 2 }), 'unsupported', /state_window/);
  });
});

describe('CausalConvWithState', () => {
  const convolution = (x, past, attributes, bias = noise([6], 3)) =>
    operator(
      'CausalConvWithState',
      { x: noise(x), weights: noise([6, 1, 3], 2), bias, past: past && noise(past, 4) },
      attributes,
      ['y', 'present'],
    );

  test('carries on from its state, or from zeros', async () => {
    await checkAgainstPeer(convolution([2, 6, 5], [2, 6, 2], { activation: 'silu', ndim: 1, state_window: 0 }));
    await checkAgainstPeer(convolution([2, 6, 1], undefined, {}, null));
  });

  test('spaces its taps, and takes channels last', async () => {
    await checkAgainstPeer(convolution([2, 6, 3], [2, 6, 4], { dilation: 2 }));
    await checkAgainstPeer(convolution([2, 5, 3, 2], [2, 4, 3, 2], { dilation: 2, channels_last: 1 }));
    await checkAgainstPeer(convolution([2, 1, 6], undefined, { channels_last: 1 }));
  });
});

test('LinearAttentionGate gives a decay, and a rate if it has one', async () => {
  const operands = { a: noise([2, 3, 4], 1), bias: noise([4], 2), scale: noise([4], 3) };
  await checkAgainstPeer(operator('LinearAttentionGate', operands, {}, ['decay']));
  await checkAgainstPeer(
    operator('LinearAttentionGate', { ...operands, b: noise([2, 3, 4], 4) }, {}, ['decay', 'beta']),
  );
});

test('GatedRMSNorm normalises each head by itself', () =>
  checkAgainstPeer(
    operator(
      'GatedRMSNorm',
      { x: noise([2, 3, 15], 1), scale: noise([5], 2), gate: noise([2, 3, 15], 3) },
      { epsilon: 0.1 },
    ),
  ));

test('GatedAdd scales each row that it adds', () =>
  checkAgainstPeer(
    operator('GatedAdd', { a: noise([2, 3, 5], 1), b: noise([2, 3, 5], 2), gate: noise([2, 3, 1], 3) }),
  ));
