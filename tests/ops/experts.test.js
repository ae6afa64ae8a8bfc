import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { valueMismatch } from '../support/compare.js';
import { loadGraph, noise } from '../support/graphs.js';
import { applyInPeer, checkLikePeer, checkRefusal } from '../support/like-peer.js';
import { float, node } from '../support/model-builder.js';
import { applyOperator } from '../support/typed-values.js';

const mapped = ({ data, dims }, change) => tensor(data.map(change), dims);
const reshaped = ({ data }, dims) => tensor(data, dims);
const bytes = (dims, seed) =>
  tensor(
    Uint8Array.from(noise(dims, seed).data, (x) => (x + 1) * 128),
    dims,
  );
const replaced = (operands, changes) => Object.assign([...operands], changes);

const swiglu = { activation_type: 'swiglu', swiglu_fusion: 1 };
const gptOss = { ...swiglu, activation_alpha: 1.702, activation_beta: float(1), swiglu_limit: 1.5 };
const activations = [
  {},
  ...['gelu', 'silu', 'identity'].map((activation_type) => ({ activation_type })),
  swiglu,
  gptOss,
];

/** The sizes of each layer's matrices. */
function layers({ hidden = 32, inner = 48 }, { activation_type }) {
  return [
    [activation_type === 'swiglu' ? 2 * inner : inner, hidden],
    [hidden, inner],
  ];
}

function tokensAndLogits({ tokens = [2, 3], hidden = 32, experts = 4 }) {
  return [noise([...tokens, hidden]), mapped(noise([tokens.reduce((a, b) => a * b), experts], 2), (x) => 3 * x)];
}

function floatOperands(attributes = {}, sizes = {}) {
  const { experts = 4, biased = true } = sizes;
  const layer = ([rows, depth], seed) => [
    noise([experts, rows, depth], seed),
    biased ? noise([experts, rows], seed) : null,
  ];
  return [...tokensAndLogits(sizes), ...layers(sizes, attributes).flatMap(layer)];
}

function quantizedOperands(attributes = {}, sizes = {}) {
  const { expert_weight_bits: bits = 4, block_size } = attributes;
  const { experts = 4, biased = true, hasZeroPoints } = sizes;
  const scaleDims = ([rows, depth]) => [experts, rows, ...(block_size ? [Math.ceil(depth / block_size)] : [])];
  const packed = (dims) => dims.with(-1, Math.ceil((dims.at(-1) * bits) / 8));
  const layer = (matrix, seed) => [
    bytes(packed([experts, ...matrix]), seed),
    mapped(noise(scaleDims(matrix), seed), (x) => (x + 1.5) / 2 ** (bits + 1)),
    biased ? noise([experts, matrix[0]], seed) : null,
  ];
  const matrices = layers(sizes, attributes);
  const zeroPoints = matrices.map((matrix, seed) => (hasZeroPoints ? bytes(packed(scaleDims(matrix)), seed) : null));
  return [...tokensAndLogits(sizes), ...matrices.flatMap(layer), null, null, null, ...zeroPoints];
}

const checkMoe = (attributes, operands = floatOperands(attributes), options = {}) =>
  checkLikePeer('com.microsoft.MoE', operands, attributes, { fed: 2, ...options });
const checkQmoe = (attributes, operands = quantizedOperands(attributes), options = {}) =>
  checkLikePeer('com.microsoft.QMoE', operands, attributes, { fed: 2, ...options });

test('MoE and QMoE take every activation', async () => {
  for (const activation of activations) {
    await checkMoe({ k: 2, ...activation });
    await checkQmoe({ k: 2, ...activation });
  }
});

test('geglu with constant values is gelu times those', async () => {
  const [x, logits, gates, biases, second] = floatOperands({}, { experts: 1 });
  const values = noise([48], 9).data;
  const pairs = Array.from(values).flatMap((_, row) => [
    ...gates.data.subarray(32 * row, 32 * row + 32),
    ...Array(32).fill(0),
  ]);
  const pairedBiases = Array.from(values).flatMap((value, row) => [biases.data[row], value]);
  const scaled = mapped(second, (weight, at) => weight * values[at % 48]);
  const { y0 } = await applyInPeer('com.microsoft.MoE', [x, logits, gates, biases, scaled], {
    activation_type: 'gelu',
  });
  const operands = [x, logits, tensor(pairs, [1, 96, 32]), tensor(pairedBiases, [1, 96]), second];
  const y = await applyOperator('com.microsoft.MoE', operands, { activation_type: 'geglu', swiglu_fusion: 1 });
  assert.equal(valueMismatch(y, y0, { rtol: 1e-5, atol: 0, ofPeak: true }), undefined);
});

test('routes are weighed as in onnxruntime-web', async () => {
  for (const routing of [{}, { k: 4 }, { k: 3, normalize_routing_weights: 1 }, { k: 2, use_sparse_mixer: 1 }]) {
    await checkMoe(routing);
    await checkQmoe(routing);
  }
});

test('a tie between experts goes to the last, and one with a logit of minus infinity adds nothing', async () => {
  const logits = tensor([
    [0, 0, 0, 0],
    [1, 2, 1, 1],
    [3, -Infinity, -Infinity, -Infinity],
  ]);
  await checkMoe({ k: 2 }, replaced(floatOperands({}, { tokens: [3] }), { 1: logits }));
  await checkQmoe({ k: 2 }, replaced(quantizedOperands({}, { tokens: [3] }), { 1: logits }));
});

test('QMoE chooses by router_probs and weighs by router_weights', async () => {
  for (const normalize_routing_weights of [0, 1]) {
    const weights = mapped(noise([6, 4], 5), (x, at) => (at < 4 ? 0 : x + 0.7));
    await checkQmoe({ k: 2, normalize_routing_weights }, [...quantizedOperands(), null, weights]);
  }
});

test('MoE takes one token, hundreds, sizes that fill no tile, and no biases', async () => {
  for (const sizes of [
    { tokens: [1, 1] },
    { tokens: [600], experts: 2 },
    { hidden: 7, inner: 3, biased: false },
    { hidden: 2, inner: 13 },
  ]) {
    await checkMoe({ k: 2, ...gptOss }, floatOperands(gptOss, sizes));
  }
});

for (const bits of [2, 4, 8]) {
  test(`QMoE of ${bits} bits takes scales by row and by block, with and without zero points`, async () => {
    for (const [block_size, sizes] of [
      [0, { hidden: 20, inner: 36, biased: false }],
      [0, { hidden: 96, inner: 64, tokens: [40] }],
      [16, { hidden: 48, inner: 32, tokens: [1] }],
      [32, { hidden: 80, inner: 48 }],
      [32, { hidden: 96, inner: 64, tokens: [40] }],
      [64, { hidden: 128, inner: 192 }],
    ]) {
      const attributes = { k: 2, ...gptOss, expert_weight_bits: bits, ...(block_size && { block_size }) };
      for (const hasZeroPoints of [false, true]) {
        await checkQmoe(attributes, quantizedOperands(attributes, { ...sizes, hasZeroPoints }));
      }
    }
  });
}

test('QMoE takes one scale for a row in any of its spellings', async () => {
  const operands = quantizedOperands({}, { hidden: 32, inner: 32, hasZeroPoints: true });
  const inOneBlock = replaced(operands, { 3: reshaped(operands[3], [4, 32, 1]), 6: reshaped(operands[6], [4, 32, 1]) });
  await checkQmoe({ block_size: 16 }, operands.slice(0, 8));
  await checkQmoe({}, inOneBlock);
  await checkQmoe({ block_size: 32 }, inOneBlock.slice(0, 8));
});

test('weights may have the shapes of older files, which name their sizes the other way round', async () => {
  for (const activation of [{}, swiglu]) {
    const [[rows]] = layers({}, activation);
    const plain = floatOperands(activation);
    await checkMoe(
      activation,
      replaced(plain, { 2: reshaped(plain[2], [4, 32, rows]), 4: reshaped(plain[4], [4, 48, 32]) }),
      { isFixed: true },
    );
    // onnxruntime-web misreads such codes when it packs them, which it does only for constants.
    const codes = quantizedOperands(activation);
    await checkQmoe(
      activation,
      replaced(codes, { 2: reshaped(codes[2], [4, 32, rows / 2]), 5: reshaped(codes[5], [4, 48, 16]) }),
      { isFixed: true, fed: 8 },
    );
  }
});

test("QMoE's weights stay packed, and an expert that isn't chosen isn't run", async () => {
  const sizes = { tokens: [1], hidden: 1024, inner: 512, experts: 16 };
  const attributes = { k: 2, ...swiglu };
  const [x, , ...weights] = quantizedOperands(attributes, sizes);
  weights[1].data.fill(Number.NaN, 2 * 1024);
  const names = weights.map((weight, index) => (weight ? `w${index}` : ''));
  const feeds = { x, logits: tensor([Array.from({ length: 16 }, (_, expert) => -expert)]) };
  const description = {
    opsets: { 'com.microsoft': 1 },
    initializers: Object.fromEntries(names.flatMap((name, index) => (name ? [[name, weights[index]]] : []))),
    nodes: [node('com.microsoft.QMoE', ['x', 'logits', ...names], 'y', attributes)],
  };
  // The codes take 12 MiB, and would take 96 as floats.
  const model = await loadGraph(description, feeds, { maxMemory: 24 << 20 });
  assert.ok(model.runSync(feeds).y.data.every(Number.isFinite));
  model.dispose();
});

test('MoE and QMoE refuse operands that disagree', async () => {
  const plain = floatOperands();
  for (const [changes, attributes, message] of [
    [{ 1: noise([6, 5]) }, {}, /router_probs/],
    [{ 1: noise([1, 4]) }, {}, /router_probs/],
    [{ 4: noise([3, 32, 48]), 5: null }, {}, /router_probs/],
    [{ 3: noise([4, 47]) }, {}, /biases/],
    [{ 4: noise([4, 32, 40]) }, {}, /row of weights/],
    [{}, { k: 5 }, /k is 5/],
  ]) {
    await checkRefusal('com.microsoft.MoE', replaced(plain, changes), attributes, 'invalid-input', message);
  }
  const codes = quantizedOperands();
  for (const [changes, message] of [
    [{ 3: noise([4, 47]) }, /scales/],
    [{ 11: bytes([4, 48]) }, /zero points/],
    [{ 13: null, 14: noise([6, 3]) }, /router_weights/],
  ]) {
    await checkRefusal('com.microsoft.QMoE', replaced(codes, changes), {}, 'invalid-input', message);
  }
  await checkRefusal('com.microsoft.MoE', plain, { k: 0 }, 'invalid-model', /k is 0/);
  const odd = { block_size: 24 };
  await checkRefusal('com.microsoft.QMoE', quantizedOperands(odd), odd, 'invalid-model', /block_size/);
});

test("MoE and QMoE refuse what ONNX Runtime's CPU does", async () => {
  await checkRefusal('com.microsoft.MoE', [...floatOperands(), noise([4, 48, 32])], {}, 'unsupported', /fc3/);
  await checkRefusal('com.microsoft.MoE', floatOperands(), { activation_type: 'swiglu' }, 'unsupported', /fusion/);
  await checkRefusal('com.microsoft.QMoE', quantizedOperands(), { quant_type: 'fp4' }, 'unsupported', /GPU/);
  await checkRefusal('com.microsoft.QMoE', quantizedOperands(), { expert_weight_bits: 3 }, 'unsupported', /bits/);
});
