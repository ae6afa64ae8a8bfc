import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputsMismatch } from '../support/compare.js';
import { eagerGpu, tileNames } from '../support/gpu.js';
import { count, formula, ints, loadGraph, noise, optimizedSteps, runGraph } from '../support/graphs.js';
import { checkLikeCpu } from '../support/like-cpu.js';
import { node } from '../support/model-builder.js';
import { codes, dequantize, quantize, scales, zeroPoints } from '../support/quantized.js';

/** Of both signs, from 2^-9 to below 2. */
const halves = (dims) => ({
  type: 'float16',
  dims,
  data: Uint16Array.from(noise(dims).data, (value) => (value < 0 ? 0x8000 : 0) + 0x1800 + Math.abs(value) * 0x27ff),
});

/** The bytes that a model takes beyond those of an empty one, which must give the CPU's results too. */
async function weightBytes(description, feeds) {
  const [model, empty] = await Promise.all([
    loadGraph(description, feeds, eagerGpu()),
    loadGraph(formula('Neg(x)'), { x: noise([1]) }, eagerGpu()),
  ]);
  try {
    const bytes = model.memory.gpu - empty.memory.gpu;
    assert.ifError(
      outputsMismatch(await model.run(feeds), await runGraph(description, feeds), {
        rtol: 1e-5,
        atol: 0,
        ofPeak: true,
      }),
    );
    return bytes;
  } finally {
    model.dispose();
    empty.dispose();
  }
}

test('float16 weights stay halves', async () => {
  const cases = [
    ['MatMul(x, Cast(w, to=1))', [3, 200], [200, 128]],
    ['MatMul(x, Cast(w, to=1))', [3, 200], [200, 127]],
    ['Gemm(x, Cast(w, to=1), transB=1)', [3, 200], [128, 200]],
    ['Conv(x, Cast(w, to=1))', [1, 64, 5, 5], [64, 64, 3, 3]],
  ];
  for (const [source, input, dims] of cases) {
    const bytes = await weightBytes(formula(source, { w: halves(dims) }), { x: noise(input) });
    assert.ok(bytes < 2.1 * count(dims), `${source}: ${bytes}`);
  }
});

test('a table and the output layer that is tied to it are held once', async () => {
  const table = noise([4100, 128]);
  const bytes = await weightBytes(formula('MatMul(Gather(table, ids), Transpose(table))', { table }), {
    ids: ints([7, 4099]),
  });
  assert.ok(bytes < 1.01 * table.data.byteLength, `${bytes}`);
});

test('a large constant can be sliced as the model runs', async () => {
  for (const table of [noise([448, 768]), halves([128, 64])])
    await checkLikeCpu(
      'Cast(Slice(table, start, Add(start, two)), to=1)',
      { start: ints([3]) },
      { constants: { table, two: ints([2]) }, isEager: false },
    );
});

test('int8 weights stay bytes beside float activations', async () => {
  for (const [source, input, dims] of [
    ['MatMul', [2, 256], [256, 128]],
    ['Conv', [1, 64, 5, 5], [64, 64, 3, 3]],
  ]) {
    const description = formula(`${source}(x, ${dequantize('w', 0.25, 'i3')})`, {
      ...zeroPoints,
      w: codes('int8', dims),
    });
    const bytes = await weightBytes(description, { x: noise(input) });
    assert.ok(bytes < 1.15 * count(dims), `${source}: ${bytes}`);
  }
});

test('a model that "auto" gives back to the CPU unpacks its int8 weights once', async (t) => {
  const feeds = { x: noise([1, 64, 5, 5]) };
  const weights = { ...zeroPoints, w: codes('int8', [64, 64, 3, 3]) };
  const description = formula(`Conv(x, ${dequantize('w', 0.25, 'i3')})`, weights);
  const model = await loadGraph(description, feeds, { backend: 'auto', gpuTuning: { isHardware: true } });
  t.after(() => model.dispose());
  assert.equal(model.engine.backend, 'cpu');
  const steps = (await model.profile(feeds)).map(({ op }) => op);
  assert.deepEqual(steps, await optimizedSteps(description, feeds));
  assert.ifError(
    outputsMismatch(model.runSync(feeds), await runGraph(description, feeds), { rtol: 1e-5, atol: 0, ofPeak: true }),
  );
});

test('int8 weights are unpacked once where their operator stays on the CPU, in a branch too', async (t) => {
  const feeds = { x: noise([1, 64, 2, 2, 2, 2]), flag: { type: 'bool', dims: [], data: Uint8Array.of(1) } };
  const weights = { ...zeroPoints, w: codes('int8', [64, 64, 2, 1, 1, 2]) };
  const inFourDimensions = formula(`Conv(x, ${dequantize('w', 0.25, 'i3')})`, weights);
  const branches = {
    then_branch: { ...inFourDimensions, outputs: ['y'] },
    else_branch: { nodes: [node('Neg', 'x', 'other')], outputs: ['other'] },
  };
  for (const description of [inFourDimensions, { nodes: [node('If', 'flag', 'z', branches)], outputs: ['z'] }]) {
    const model = await loadGraph(description, feeds, { backend: 'webgpu' });
    t.after(() => model.dispose());
    assert.equal(model.engine.backend, 'webgpu');
    assert.ok(model.memory.weights >= 4 * count(weights.w.dims), `${model.memory.weights}`);
    assert.ifError(
      outputsMismatch(await model.run(feeds), await runGraph(description, feeds), {
        rtol: 1e-5,
        atol: 0,
        ofPeak: true,
      }),
    );
  }
});

test('a float16 model is right where its activations pass 65,504', async () => {
  const description = formula('Cast(Div(MatMul(Mul(h, big), w), big), to=1)', {});
  const big = { type: 'float16', dims: [], data: Uint16Array.of(0x7800) };
  const feeds = { h: halves([4, 256]) };
  const graph = { ...description, initializers: { big, w: halves([256, 64]) } };
  const { y } = await runGraph(graph, feeds, { ...eagerGpu(), optimize: false });
  assert.ok(y.data.every(Number.isFinite) && y.data.some((value) => Math.abs(value) * 32768 > 65504));
  assert.ifError(outputsMismatch({ y }, await runGraph(graph, feeds), { rtol: 1e-4, atol: 0, ofPeak: true }));
});

for (const tile of tileNames) {
  test(`the tile "${tile}" multiplies codes of a few bits, and bytes exactly`, async () => {
    const initializers = {
      codes: codes('uint8', [70, 3, 16]),
      scales: scales([70, 3]),
      zeros: codes('uint8', [70, 2]),
    };
    const nodes = [
      node('com.microsoft.MatMulNBits', ['x', 'codes', 'scales', 'zeros'], 'y', { K: 88, N: 70, block_size: 32 }),
    ];
    await checkLikeCpu({ nodes, initializers, opsets: { 'com.microsoft': 1 } }, { x: noise([9, 88]) }, { tile });

    const constants = { ...zeroPoints, w: codes('int8', [301, 70]), kernel: codes('uint8', [12, 4, 3, 3]) };
    const hasPackedDots = tile !== 'row';
    await checkLikeCpu(
      'MatMulInteger(x, w, u100, i3)',
      { x: codes('uint8', [11, 301]) },
      { constants, tile, hasPackedDots },
    );
    const source = 'ConvInteger(x, kernel, i3, u100, group=2, pads=[1, 1, 1, 1])';
    await checkLikeCpu(source, { x: codes('int8', [2, 8, 7, 9]) }, { constants, tile, hasPackedDots });
  });
}

test('a QDQ network is exact, depthwise layers too', () => {
  const constants = { ...zeroPoints, w: codes('int8', [8, 1, 3, 3]), v: codes('int8', [8, 8, 1, 1]) };
  const layer = (input, weights, attributes) =>
    quantize(`Conv(${dequantize(input)}, ${dequantize(weights, 0.0078125, 'i0')}${attributes})`);
  const source = layer(layer('x', 'w', ', group=8, pads=[1, 1, 1, 1]'), 'v', '');
  return checkLikeCpu(source, { x: codes('uint8', [1, 8, 9, 9]) }, { constants });
});
