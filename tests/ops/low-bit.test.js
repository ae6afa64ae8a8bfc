import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { outputsMismatch } from '../support/compare.js';
import {
  count,
  formula,
  ints,
  loadGraph,
  noise,
  optimizedSteps,
  plain,
  runGraph,
  usualOptions,
} from '../support/graphs.js';
import { buildModel, node, typeNumber } from '../support/model-builder.js';
import { runOnPeer } from '../support/peer.js';

const opsets = { 'com.microsoft': 1 };
const tolerance = { rtol: 1e-5, atol: 1e-6, ofPeak: true };
const onCpu = { skip: usualOptions.backend === 'webgpu' && 'the GPU keeps activations as floats' };

const bytes = (dims, seed) =>
  tensor(
    Uint8Array.from(noise(dims, seed).data, (x) => (x + 1) * 128),
    dims,
  );
const nibbles = (type, dims, seed) => ({ type, dims, data: bytes([Math.ceil(count(dims) / 2)], seed).data });
const single = (op, inputs, initializers, attributes) => ({
  opsets,
  initializers,
  nodes: [node(`com.microsoft.${op}`, inputs, 'y', attributes)],
});

/** `weights` may replace the codes and scales, and add `zeros`, `groups` and `bias`. */
function layer(attributes, weights = {}) {
  const { K, N, bits = 4, block_size } = attributes;
  const blocks = Math.ceil(K / block_size);
  const all = { codes: bytes([N, blocks, (block_size * bits) / 8]), scales: noise([N, blocks]), ...weights };
  const inputs = ['codes', 'scales', 'zeros', 'groups', 'bias'].map((name) => (all[name] ? name : ''));
  return single('MatMulNBits', ['x', ...inputs], all, attributes);
}

async function checkAgainstPeer(description, feeds) {
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, { type, dims }]) => [name, [type, dims]]));
  const expected = await runOnPeer(buildModel({ ...description, inputs, outputs: { y: ['float32'] } }), feeds);
  assert.ifError(outputsMismatch(await runGraph(description, feeds), expected, tolerance));
}

async function checkAlike(description, other, feeds, limits = tolerance) {
  assert.ifError(outputsMismatch(await runGraph(description, feeds), await runGraph(other, feeds), limits));
}

const small = { K: 80, N: 24, block_size: 32 };

for (const bits of [2, 4, 8]) {
  test(`MatMulNBits with ${bits} bits matches onnxruntime-web`, async () => {
    for (const [K, N, block_size] of [
      [64, 16, 16],
      [75, 13, 32],
      [640, 56, 128],
    ]) {
      const zeros = bytes([N, Math.ceil((Math.ceil(K / block_size) * bits) / 8)]);
      for (const weights of [{}, { zeros, bias: noise([N]) }]) {
        for (const rows of [[1], [2, 2], [1, 23]]) {
          await checkAgainstPeer(layer({ K, N, bits, block_size }, weights), { x: noise([...rows, K]) });
        }
      }
    }
  });

  test(`accuracy level 4 rounds the activations of ${bits}-bit weights to int8, by block`, onCpu, async () => {
    for (const rows of [1, 2, 17]) {
      const x = noise([rows, 96]);
      const round = (value, at) => {
        const unit = Math.max(...x.data.subarray(at - (at % 32), at - (at % 32) + 32).map(Math.abs)) / 127;
        return Math.round(value / unit) * unit;
      };
      const attributes = { ...small, K: 96, bits };
      const expected = await runGraph(layer(attributes), { x: tensor(x.data.map(round), x.dims) });
      const actual = await runGraph(layer({ ...attributes, accuracy_level: 4 }), { x });
      assert.ifError(outputsMismatch(actual, expected, tolerance));
    }
  });
}

test('an outlier with a weight of zero costs the other activations no precision', async () => {
  for (const [bits, zero] of [
    [2, 0xaa],
    [4, 0x88],
    [8, 0x80],
  ]) {
    for (const K of [32, 512]) {
      const description = layer({ K, N: 8, bits, block_size: 32 });
      for (let column = 0; column < 8; column++) description.initializers.codes.data[(column * K * bits) / 8] = zero;
      const run = (first) => runGraph(description, { x: tensor(noise([K]).data.with(0, first), [1, K]) });
      for (const outlier of [1e5, -1e9]) assert.ifError(outputsMismatch(await run(outlier), await run(0), tolerance));
    }
  }
});

test('MatMulNBits takes float zero points and g_idx', async () => {
  const groups = tensor(Int32Array.from({ length: 96 }, (_, k) => (k * 7) % 3));
  const zeros = noise([24, 3], 2);
  for (const weights of [{ zeros }, { groups }, { zeros, groups }]) {
    for (const rows of [1, 20]) await checkAgainstPeer(layer({ ...small, K: 96 }, weights), { x: noise([rows, 96]) });
  }
});

test('MatMulNBits takes its weights flat, or as inputs', async () => {
  const feeds = { x: noise([2, 80]) };
  const shaped = layer(small, { zeros: bytes([24, 2]) });
  const flat = Object.entries(shaped.initializers).map(([name, { data }]) => [name, tensor(data)]);
  await checkAlike(layer(small, Object.fromEntries(flat)), shaped, feeds);
  for (const name of ['codes', 'scales', 'zeros']) {
    const { [name]: fed, ...initializers } = shaped.initializers;
    const actual = await runGraph({ ...shaped, initializers }, { ...feeds, [name]: fed });
    assert.deepEqual(plain(actual.y), plain((await runGraph(shaped, feeds)).y));
  }
});

test('MatMulNBits takes float16', async () => {
  const scales = { type: 'float16', dims: [72], data: new Uint16Array(72).fill(0x3800) };
  const { initializers, nodes } = layer(small, { scales });
  const cast = (from, to, type) => node('Cast', from, to, { to: typeNumber(type) });
  const product = { ...nodes[0], inputs: ['half', 'codes', 'scales'], outputs: ['product'] };
  const halves = {
    opsets,
    initializers,
    nodes: [cast('x', 'half', 'float16'), product, cast('product', 'y', 'float32')],
  };
  const floats = layer(small, { scales: tensor(new Float32Array(72).fill(0.5)) });
  await checkAlike(halves, floats, { x: noise([3, 80]) }, { ...tolerance, rtol: 2e-3 });
});

test('products that share weights each find them unpacked', async () => {
  const { initializers } = layer({ K: 512, N: 256, block_size: 32 });
  const product = (x) => `com.microsoft.MatMulNBits(${x}, codes, scales, K=512, N=256, block_size=32)`;
  const graph = (source) => ({ opsets, ...formula(source, initializers) });
  await checkAlike(graph(`Sub(${product('x')}, ${product('Neg(x)')})`), graph(product('Add(x, x)')), {
    x: noise([1, 512]),
  });
});

test('a scale, a bias, a residual and an activation fold into MatMulNBits', async () => {
  const constants = { ...layer(small).initializers, gain: noise([24], 2), bias: noise([24], 3) };
  const product = 'com.microsoft.MatMulNBits(x, codes, scales, K=80, N=24, block_size=32)';
  for (const rows of [1, 20]) {
    const feeds = { x: noise([rows, 80]), skip: noise([rows, 24]) };
    const steps = (source) => optimizedSteps({ opsets, ...formula(source, constants) }, feeds);
    assert.deepEqual(await steps(`Relu(Add(Add(Mul(${product}, gain), bias), skip))`), ['MatMulNBits']);
    assert.deepEqual(await steps(`Softplus(Add(skip, Div(${product}, 4)))`), ['MatMulNBits']);
    assert.deepEqual(await steps(`Add(Relu(${product}), skip)`), ['MatMulNBits', 'Add']);
  }
});

test('MatMulNBits names what is wrong with it', async () => {
  const changed = (attributes) => ({ ...layer({ ...small, ...attributes }), initializers: layer(small).initializers });
  for (const [description, message, x = noise([1, 80])] of [
    [changed({ bits: 3 }), /bits is 3/],
    [changed({ block_size: 24 }), /block_size is 24/],
    [changed({ block_size: 8 }), /block_size is 8/],
    [changed({ N: 25 }), /weights have shape \[24, 3, 16\]/],
    [changed({ weight_prepacked: 1 }), /prepacked/],
    [layer(small), /input has shape \[1, 81\], but K is 80/, noise([1, 81])],
    [layer(small, { codes: noise([24, 3, 16]) }), /must be uint8/],
    [layer(small, { scales: noise([3, 24]) }), /scales have shape \[3, 24\]/],
    [layer(small, { zeros: bytes([24, 3]) }), /zero points have shape/],
    [layer(small, { bias: noise([23]) }), /bias has shape/],
    [layer(small, { groups: tensor(new Int32Array(79)) }), /g_idx is int32\[79\]/],
    [layer(small, { groups: tensor(new Int32Array(80).fill(3)) }), /g_idx names block 3 of 3/],
    [layer(small, { groups: tensor(new Int32Array(80).fill(-1)) }), /g_idx names block -1/],
  ]) {
    await assert.rejects(loadGraph(description, { x }), message);
  }
});

test('MatMulBnb4 matches onnxruntime-web, also with blocks that span columns', async () => {
  const weights = { codes: bytes([13 * 64]), peaks: noise([13 * 2]) };
  const bnb4 = (attributes) =>
    single('MatMulBnb4', ['x', 'codes', 'peaks'], weights, {
      K: 128,
      N: 13,
      block_size: 64,
      quant_type: 1,
      ...attributes,
    });
  for (const quant_type of [0, 1]) {
    for (const rows of [1, 20]) await checkAgainstPeer(bnb4({ quant_type }), { x: noise([rows, 128]) });
  }
  await checkAgainstPeer(bnb4({ K: 104, N: 16 }), { x: noise([2, 104]) });
  await assert.rejects(loadGraph(bnb4({ transB: 0 }), { x: noise([2, 13]) }), /transB must be 1/);
  await assert.rejects(loadGraph(bnb4({ quant_type: 2 }), { x: noise([1, 128]) }), /quant_type is 2/);
});

function lookup(table, scales, zeros, attributes) {
  const initializers = { table, scales, ...(zeros && { zeros }) };
  const inputs = ['table', 'x', ...Object.keys(initializers).slice(1)];
  return single('GatherBlockQuantized', inputs, initializers, { block_size: 16, ...attributes });
}

test('GatherBlockQuantized reads 4-bit tables along any axes', async () => {
  const dims = [19, 35, 17];
  for (const type of ['int4', 'uint4']) {
    for (const gather_axis of [0, 1, -1]) {
      for (const quantize_axis of [0, 1, 2]) {
        const blocked = dims.with(quantize_axis, Math.ceil(dims[quantize_axis] / 16));
        for (const zeros of [undefined, nibbles(type, blocked, 2)]) {
          const description = lookup(nibbles(type, dims), noise(blocked), zeros, { gather_axis, quantize_axis });
          await checkAgainstPeer(description, { x: ints([3, -1, 16, 0], [2, 2]) });
        }
      }
    }
  }
});

test('GatherBlockQuantized reads tables that are packed in bytes', async () => {
  for (const bits of [2, 4, 8]) {
    for (const zeros of [undefined, bytes([5, Math.ceil((3 * bits) / 8)])]) {
      const description = lookup(bytes([5, 6 * bits]), noise([5, 3]), zeros, { bits });
      await checkAgainstPeer(description, { x: tensor(Int32Array.of(4, 1, -2)) });
    }
  }
});

test('GatherBlockQuantized gives zeros for an index out of range', async () => {
  const { y } = await runGraph(lookup(bytes([5, 8]), noise([5, 1])), { x: ints([5, -6]) });
  assert.deepEqual(plain(y), { dims: [2, 16], data: new Array(32).fill(0) });
});

test('GatherBlockQuantized names what is wrong with it', async () => {
  const [table, scales] = [bytes([5, 24]), noise([5, 3])];
  for (const [description, message] of [
    [lookup(table, noise([5, 2])), /scales have shape \[5, 2\], but must have shape \[5, 3\]/],
    [lookup(table, scales, bytes([5, 1])), /zero points take 5 bytes, but must take 10/],
    [lookup(table, scales, nibbles('uint4', [5, 3])), /must have the table's type/],
    [lookup(table, scales, undefined, { bits: 3 }), /uint8 with 3 bits/],
    [lookup(table, scales, undefined, { block_size: 0 }), /block_size is 0/],
    [lookup(table, scales, undefined, { quantize_axis: 0 }), /quantize_axis must be the last/],
    [lookup(table, scales, undefined, { gather_axis: 2 }), /axis/],
  ]) {
    await assert.rejects(loadGraph(description, { x: ints([0]) }), message);
  }
});

test('low-bit weights take little more memory than their file', async () => {
  for (const [description, x] of [
    [layer({ K: 1024, N: 4096, block_size: 32 }), noise([1, 1024])],
    [lookup(nibbles('int4', [4096, 1024]), noise([4096, 64])), ints([7])],
  ]) {
    const file = buildModel({ ...description, inputs: { x: [x.type, x.dims] }, outputs: ['y'] });
    const model = await load(file, { threads: 1, maxMemory: Math.round(file.length * 1.15) });
    assert.ok(model.runSync({ x }).y.data.some((value) => value !== 0));
    model.dispose();
  }
});
