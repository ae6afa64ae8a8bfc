import assert from 'node:assert/strict';
import { test } from 'node:test';
import { valueMismatch } from '../support/compare.js';
import { tenrecError } from '../support/fixtures.js';
import { optimizedSteps, runGraph } from '../support/graphs.js';
import { float, node, typeNumber } from '../support/model-builder.js';
import { count, ints, noise } from '../support/tensors.js';
import { applyOperator, bool, checkOperator, f32, f64, i32 } from '../support/typed-values.js';

const zeros = (dims, make = f32) => make(new Array(count(dims)).fill(0), dims);

/** With equal scores, each query gets the mean of the values that it may see. A float64 softmax forces the plain path. */
async function checkMeans({ queries, values, more = [], attributes = {}, op = 'Attention-25' }, means) {
  const operands = [
    zeros([1, 1, queries, 2]),
    zeros([1, 1, values.length, 2]),
    f32(values, [1, 1, values.length, 1]),
    ...more,
  ];
  for (const path of [{}, { softcap: float(5) }, { softmax_precision: typeNumber('float64') }]) {
    const modes = ['inputs', 'constants', 'unranked'];
    await checkOperator(op, operands, { ...attributes, ...path }, f32(means, [1, 1, queries, 1]), modes);
  }
}

const values = [2, 4, 12, 30];
const causal = { is_causal: 1 };

test('the causal mask starts after the past keys, or ends at the last one in use', async () => {
  await checkMeans({ queries: 4, values, attributes: causal }, [2, 3, 6, 12]);
  await checkMeans({ queries: 2, values, attributes: causal }, [2, 3]);
  const past = [null, zeros([1, 1, 1, 2]), f32([6], [1, 1, 1, 1])];
  await checkMeans({ queries: 2, values: [2, 4], more: past, attributes: causal }, [4, 4]);
  await checkMeans({ queries: 1, values: [2, 10], more: past, attributes: causal }, [4]);
  await checkMeans({ queries: 4, values, more: [null, null, null, ints([3])], attributes: causal }, [0, 2, 3, 6]);
});

test('a window limits the keys on either side', async () => {
  await checkMeans({ queries: 4, values, attributes: { ...causal, left_window_size: 1 } }, [2, 3, 8, 21]);
  await checkMeans(
    { queries: 2, values, attributes: { left_window_size: 2n ** 63n - 1n, right_window_size: 1 } },
    [3, 6],
  );
});

test('a short mask hides the last keys, and a query that sees none gives zeros', async () => {
  await checkMeans({ queries: 2, values, more: [bool([1, 1, 0, 0], [2, 2])] }, [3, 0]);
  await checkMeans({ queries: 2, values, more: [f32([0, -Infinity], [2, 1])], op: 'Attention-23' }, [12, 0]);
  await checkMeans({ queries: 1, values: [] }, [0]);
});

test('attention works in float64, and refuses heads that cannot be shared', async () => {
  const [q, k] = [zeros([1, 2, 1, 1], f64), zeros([1, 1, 2, 1], f64)];
  await checkOperator(
    'Attention',
    [q, k, f64([1e-300, 3e-300], [1, 1, 2, 1])],
    {},
    f64([2e-300, 2e-300], [1, 2, 1, 1]),
  );
  const uneven = applyOperator('Attention', [noise([1, 3, 1, 2]), noise([1, 2, 1, 2]), noise([1, 2, 1, 2])]);
  await assert.rejects(uneven, tenrecError('invalid-model', /heads/));
});

test('causal attention over packed heads of any length is one step', async () => {
  const nodes = [node('Attention', ['x', 'x', 'x'], 'y', { ...causal, q_num_heads: 2, kv_num_heads: 2 })];
  const inputs = { x: ['float32', ['batch', 'length', 8]] };
  assert.deepEqual(await optimizedSteps({ opset: 23, nodes, inputs }, { x: noise([2, 5, 8]) }), ['Attention']);
});

test("ONNX Runtime's Attention reads each form of mask_index", async () => {
  const operands = [f32(values, [1, 4, 1]), f32([0, 0, 1], [1, 3]), f32([0, 0, 1])];
  const check = (mask, attributes, means) =>
    checkOperator(
      'com.microsoft.Attention',
      [...operands, mask],
      { num_heads: 1, ...attributes },
      f32(means, [1, 4, 1]),
    );
  await check(i32([2]), {}, [4, 4, 4, 4]);
  await check(i32([3, 1]), {}, [9, 9, 9, 9]);
  await check(i32([1, 0, 0, 1], [1, 4]), { unidirectional: 1 }, [3, 3, 3, 17]);
  await assert.rejects(check(null, { do_rotary: 1 }, values), tenrecError('unsupported', /do_rotary/));
});

test('LinearAttention follows its recurrence, for values that fill no whole vector', async () => {
  const [tokens, width] = [3, 5];
  const [q, k, v, past, decay, beta] = [
    [1, tokens, 4],
    [1, tokens, 2],
    [1, tokens, width],
    [1, 1, 2, width],
    [1, tokens, 2],
    [1, tokens, 1],
  ].map(noise);
  const expected = new Array(tokens * 2 * width);
  for (let column = 0; column < width; column++) {
    let state = [past.data[column], past.data[width + column]];
    const dot = (vector, at) => vector.data[at] * state[0] + vector.data[at + 1] * state[1];
    for (let token = 0; token < tokens; token++) {
      state = state.map((entry, row) => entry * Math.exp(decay.data[2 * token + row]));
      const update = beta.data[token] * (v.data[token * width + column] - dot(k, 2 * token));
      state = state.map((entry, row) => entry + k.data[2 * token + row] * update);
      for (const head of [2 * token, 2 * token + 1]) expected[head * width + column] = dot(q, 2 * head) / Math.SQRT2;
    }
  }
  const heads = { q_num_heads: 2, kv_num_heads: 1 };
  const y = await applyOperator('LinearAttention-27', [q, k, v, past, decay, beta], heads);
  assert.equal(valueMismatch(y, f32(expected, [1, tokens, 2 * width]), { rtol: 1e-5, atol: 1e-6 }), undefined);
  const short = applyOperator('LinearAttention-27', [q, k, v, past, decay, noise([1, 2, 1])], heads);
  await assert.rejects(short, tenrecError('invalid-model', /input 5/));
});

test('Attention gives zeros for a fully masked query, but lets a NaN in a query through', async () => {
  const { y } = await runGraph(
    { opset: 23, nodes: [node('Attention', ['q', 'k', 'v', 'mask'], 'y')] },
    {
      q: f32([1, Number.NaN, 1], [1, 1, 3, 1]),
      k: f32([1, 1], [1, 1, 2, 1]),
      v: f32([2, 4], [1, 1, 2, 1]),
      mask: bool([0, 0, 1, 1, 1, 1], [3, 2]),
    },
  );
  assert.deepEqual([...y.data], [0, Number.NaN, 3]);
});

test('Attention gives the same result whether or not its scores are asked for', async () => {
  const feeds = {
    q: noise([1, 4, 3, 5], 1),
    k: noise([1, 2, 3, 5], 2),
    v: noise([1, 2, 3, 5], 3),
    mask: bool([0, 1, 1, 1, 1, 1, 1, 0, 1], [3, 3]),
  };
  const nodes = [
    node('Attention', Object.keys(feeds), ['y', '', '', 'weights'], { ...causal, qk_matmul_output_mode: 3 }),
  ];
  const { y, weights } = await runGraph({ opset: 23, nodes, outputs: ['y', 'weights'] }, feeds);
  assert.deepEqual(y, (await runGraph({ opset: 23, nodes, outputs: ['y'] }, feeds)).y);
  const seen = Array.from(weights.data.subarray(0, 9), (weight) => Number(weight > 0));
  assert.deepEqual(seen, [0, 0, 0, 1, 1, 0, 1, 0, 1]);
});
