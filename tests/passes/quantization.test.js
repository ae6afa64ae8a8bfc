import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { count, formula, ints, loadGraph, noise, optimizedSteps, runGraph } from '../support/graphs.js';
import { node } from '../support/model-builder.js';
import { codes, dequantize, quantize, rounded, scales, zeroPoints } from '../support/quantized.js';

const constants = {
  ...zeroPoints,
  w: codes('int8', [4, 4, 3, 3]),
  wide: codes('uint8', [1100, 4, 1, 1]),
  nibbles: codes('int4', [4, 4, 3, 3]),
  matrix: codes('int8', [6, 4]),
  turned: codes('int8', [1100, 6]),
  ws: scales([4], 1 / 256),
  ws6: scales([6]),
  ws1100: scales([1100]),
  wz: codes('int8', [4], 5),
  bias: codes('int32', [4]),
  biasScales: scales([4], 1 / 4096),
  floatBias: noise([4]),
  channel: noise([4, 1, 1]),
  channelScales: scales([4, 1, 1]),
  rowScales: scales([5, 1]),
  flat: ints([2, -1]),
  one: ints([1]),
  three: ints([3]),
  picks: ints([2, -1, 0, 1], [2, 2]),
  pads: ints([0, 0, 1, 2, 0, 0, 0, 1]),
  doubled: tensor([1, 1, 2, 2]),
};
const image = { x: codes('uint8', [2, 4, 5, 6]), other: codes('uint8', [2, 4, 5, 6], 2) };
const x = dequantize('x');
const other = dequantize('other', 0.125, 'u128');
const weights = 'DequantizeLinear(w, ws, axis=0)';
const conv = (input, rest = '') => `Conv(${input}, ${weights}${rest}, pads=[1, 1, 1, 1])`;

function check(cases, feeds = image, keep = (op) => op !== 'Transpose') {
  for (const [name, source, expected] of cases) {
    test(name, async () =>
      assert.deepEqual((await optimizedSteps(formula(source, constants), feeds)).filter(keep), expected),
    );
  }
}

describe('products of dequantised operands', () => {
  const integer = ['IntegerConv'];
  check([
    ['an int32 bias', quantize(conv(x, ', DequantizeLinear(bias, biasScales, axis=0)')), integer],
    ['a float bias, and floats out', conv(x, ', floatBias'), integer],
    ['zero points by channel', quantize(`Conv(${x}, DequantizeLinear(w, ws, wz, axis=0))`, 0.25, 'i3'), integer],
    ['weights too large to fold', quantize(`Conv(${x}, DequantizeLinear(wide, 0.0078125, u128))`), integer],
    ['4-bit weights', `Conv(${x}, DequantizeLinear(nibbles, ws, axis=0))`, integer],
    ['an activation', quantize(`Relu(${conv(x)})`), integer],
    ['a residual', quantize(`Relu(Add(${conv(x)}, ${rounded(conv(other))}))`), ['IntegerConv', 'IntegerConv']],
    ['a scale and a shift', `Add(Mul(${conv(x)}, channel), channel)`, integer],
    ['padding', `Conv(Pad(${x}, pads), ${weights})`, integer],
    ['padding with another byte', `Conv(${dequantize('Pad(x, pads)')}, ${weights})`, ['Pad', 'IntegerConv']],
    ['rounding before a residual', quantize(`Add(${rounded(conv(x))}, ${other})`), ['IntegerConv', 'Chain']],
    ['scales by input channel', `Conv(${x}, DequantizeLinear(w, ws, axis=1))`, ['Dequantize', 'Conv']],
    ['an input with scales by channel', conv('DequantizeLinear(x, ws)'), ['Dequantize', 'Conv']],
    ['a matrix', quantize(`MatMul(${x}, DequantizeLinear(matrix, ws))`), ['IntegerMatMul']],
    ['scales along the depth', `MatMul(${x}, DequantizeLinear(matrix, ws6, axis=0))`, ['Dequantize', 'MatMul']],
    ['transposed weights', `MatMul(${x}, Transpose(DequantizeLinear(turned, ws1100, axis=0)))`, ['IntegerMatMul']],
    [
      'Gemm',
      quantize(`Gemm(Flatten(${x}, axis=3), DequantizeLinear(turned, ws1100, axis=0), ws1100, transB=1)`, 1),
      ['IntegerMatMul'],
    ],
    ['two activations', quantize(`MatMul(${x}, Transpose(${other}, perm=[0, 1, 3, 2]))`, 2), ['IntegerMatMul']],
  ]);

  test('sums too long for 32 bits stay real', async () => {
    const full = (dims) => tensor(new Uint8Array(count(dims)).fill(255), dims);
    for (const [op, attributes, input, filter] of [
      ['MatMul', '', [1, 36000], [36000, 2]],
      ['Gemm', ', transB=1', [1, 36000], [2, 36000]],
      ['Conv', '', [1, 4000, 3, 3], [2, 4000, 3, 3]],
    ]) {
      const graph = formula(`${op}(DequantizeLinear(x, 1), DequantizeLinear(w, 1)${attributes})`, { w: full(filter) });
      const { y } = await runGraph(graph, { x: full(input) });
      assert.ok(Math.abs(y.data[1] / (36000 * 255 * 255) - 1) < 1e-3, `${op} gives ${y.data}`);
    }
  });

  test('sums whose length is symbolic may turn out too long for 32 bits', async () => {
    const full = (dims) => tensor(new Uint8Array(count(dims)).fill(255), dims);
    const feeds = (depth) => ({ a: full([1, depth]), b: full([depth, 1]) });
    const inputs = { a: ['uint8', [1, 'depth']], b: ['uint8', ['depth', 1]] };
    const graph = { ...formula('MatMul(DequantizeLinear(a, 1), DequantizeLinear(b, 1))'), inputs };
    const assertRight = async (depth, options) => {
      const { y } = await runGraph(graph, feeds(depth), options);
      assert.ok(Math.abs(y.data[0] / (depth * 255 * 255) - 1) < 1e-3, `${y.data}`);
    };
    await assertRight(32767);
    await assertRight(36000);
    await assertRight(36000, { dims: { depth: 36000 } });
  });

  const pool = (input) => rounded(`MaxPool(${input}, kernel_shape=[2, 2])`);
  const byChannel = (input) => `DequantizeLinear(QuantizeLinear(${input}, ws), ws)`;
  check(
    [
      [
        'no change of layout between convolutions',
        quantize(conv(pool(rounded(conv(x))))),
        ['Transpose', 'IntegerConv', 'MaxPool', 'IntegerConv', 'Transpose'],
      ],
      [
        'nor around scales by channel',
        conv(byChannel(conv(x))),
        ['Transpose', 'IntegerConv', 'Quantize', 'Dequantize', 'Conv', 'Transpose'],
      ],
    ],
    image,
    () => true,
  );
});

describe('data moves as bytes', () => {
  check([
    ['a round trip is dropped', quantize(`Slice(Reshape(${x}, flat), one, three, one)`), ['Slice']],
    ['but not to another scale', quantize(`Gather(${x}, picks, axis=1)`, 0.1), ['Gather', 'Chain']],
    ['nor to another zero point', quantize(x, 0.0625, 'u128'), ['Chain']],
    ['nor to another type', quantize(dequantize('x', 1, 'u0'), 1, 'i0'), ['Chain']],
    ['nor with a scale of zero', quantize(dequantize('x', 0), 0), ['Dequantize', 'Quantize']],
    ['nor from floats to floats', rounded(`Softmax(${x})`), ['Dequantize', 'Softmax', 'Chain']],
    ['Pad', quantize(`Pad(${x}, pads)`), ['Pad']],
    ['Pad with a value', quantize(`Pad(${x}, pads, 0.3)`), ['Dequantize', 'Pad', 'Quantize']],
    ['Resize', quantize(`Resize(${x}, _, doubled)`), ['Resize']],
    ['linear Resize', `Resize(${x}, _, doubled, mode="linear")`, ['Dequantize', 'Resize']],
    ['MaxPool', quantize(`MaxPool(${x}, kernel_shape=[3, 3], pads=[1, 1, 1, 1])`), ['MaxPool']],
    ['MaxPool of a negative scale', `MaxPool(${dequantize('x', -1)}, kernel_shape=[2, 2])`, ['Dequantize', 'MaxPool']],
    ['MaxPool of padding', `MaxPool(${x}, kernel_shape=[1, 1], pads=[1, 0, 0, 0])`, ['Dequantize', 'MaxPool']],
    ['Concat', quantize(`Concat(${x}, ${dequantize('other')}, axis=3)`), ['Concat']],
    ['Concat of two scales', quantize(`Concat(${x}, ${other}, axis=3)`), ['Chain', 'Concat']],
    ['a Relu that saturation implies', quantize(`Relu(${dequantize('x', 1, 'u0')})`, 1, 'u0'), []],
    ['a Relu that it does not', quantize(`Relu(${x})`), ['Chain']],
    ['a Clip that it does not', quantize(`Clip(${dequantize('x', 1, 'u0')}, 0, 254)`, 1, 'u0'), ['Chain']],
  ]);

  for (const [name, source] of [
    ['Transpose', 'Transpose(real, perm=[3, 0, 1, 2])'],
    ['a reshape that keeps the axis', 'Unsqueeze(real, one)'],
    ['a reshape that does not', 'Reshape(real, flat)'],
    ['Gather across the axis', 'Gather(real, picks, axis=2)'],
    ['Gather along the axis', 'Gather(real, picks, axis=1)'],
  ]) {
    test(`scales by channel follow ${name}`, async () => {
      const graph = formula(`real = DequantizeLinear(x, ws, wz); ${source}`, constants);
      const steps = await optimizedSteps(graph, { x: codes('int8', [2, 4, 5, 6]) });
      assert.equal(steps[0] === 'Dequantize', source.includes('Unsqueeze') || source.includes('Reshape'));
    });
  }

  for (const scale of ['0.5', 'ws']) {
    test(`Split, with the scale ${scale}`, async () => {
      const graph = formula(`real = DequantizeLinear(x, ${scale})`, constants);
      graph.nodes.push(node('Split', 'real', ['y', 'z'], { axis: 1, num_outputs: 2 }));
      const steps = await optimizedSteps({ ...graph, outputs: ['y', 'z'] }, image);
      assert.deepEqual(steps, ['Split', 'Dequantize', 'Dequantize']);
    });
  }
});

describe('elementwise work goes from bytes to bytes in one pass', () => {
  const large = { x: codes('uint8', [3, 4, 19, 23]), other: codes('uint8', [3, 4, 19, 23], 2) };
  check(
    [
      ['two inputs', quantize(`Add(${x}, ${other})`, 0.11, 'i3'), ['Chain']],
      ['a broadcast input', quantize(`Mul(${x}, channel)`), ['Chain']],
      ['rounding on the way', `a = ${x}; ${quantize(`Mul(a, ${rounded('Sigmoid(a)', 0.004, 'u0')})`)}`, ['Chain']],
      ['rounding between two inputs', `Add(${rounded(`Mul(${x}, ${other})`, 0.7, 'i3')}, ${x})`, ['Chain']],
      ['a function with numbers', quantize(`Tanh(Sub(0.3, ${x}))`, 0.01, 'i0'), ['Chain']],
      [
        'a shared input',
        `a = ${x}; Concat(${quantize('Exp(a)')}, ${quantize('Sin(a)')}, axis=3)`,
        ['Chain', 'Chain', 'Concat'],
      ],
    ],
    large,
  );
});

describe('dynamic quantisation', () => {
  // `source` reads the three outputs of DynamicQuantizeLinear.
  const dynamic = (input, source) => {
    const graph = formula(`q = DynamicQuantizeLinear(${input}); ${source}`, constants);
    graph.nodes.find(({ op }) => op === 'DynamicQuantizeLinear').outputs.push('qs', 'qz');
    return graph;
  };
  const sums = 'Cast(MatMulInteger(q, matrix, qz, wz), to=1)';
  const convolved = 'Cast(ConvInteger(q, w, qz, i3), to=1)';
  const fused = ['DynamicQuantize', 'IntegerMatMul'];
  for (const [name, source, expected] of [
    ['scales by column', `Mul(${sums}, Mul(qs, ws))`, fused],
    ['a bias and an activation', `Gelu(Add(Mul(Mul(0.01, qs), ${sums}), floatBias))`, fused],
    ['one scale after the other', `Mul(Mul(${sums}, qs), ws)`, ['DynamicQuantize', 'IntegerMatMul']],
    [
      'a bias that is rounded on each run',
      'Mul(Cast(Add(MatMulInteger(q, matrix, qz, wz), Cast(Div(floatBias, qs), to=6)), to=1), qs)',
      ['DynamicQuantize', 'Chain', 'IntegerMatMul'],
    ],
    ['scales by row', `Mul(${sums}, rowScales)`, [...fused, 'Chain']],
    ['sums that are read elsewhere', `a = ${sums}; Add(Mul(a, qs), a)`, [...fused, 'Chain']],
    [
      'a convolution',
      `Relu(Add(Mul(${convolved}, Mul(qs, 0.01)), channel))`,
      ['DynamicQuantize', 'Transpose', 'IntegerConv', 'Transpose'],
    ],
    [
      'a convolution with scales by channel',
      `Mul(${convolved}, Mul(qs, channelScales))`,
      ['DynamicQuantize', 'Transpose', 'Mul', 'IntegerConv', 'Transpose'],
    ],
  ]) {
    test(name, async () =>
      assert.deepEqual(await optimizedSteps(dynamic('x', source), { x: noise([2, 4, 5, 6]) }), expected),
    );
  }

  test('it keeps the layout of a convolution', async () => {
    const steps = await optimizedSteps(dynamic(conv(x), `Mul(${convolved}, qs)`), image);
    assert.deepEqual(steps, ['Transpose', 'IntegerConv', 'DynamicQuantize', 'IntegerConv', 'Transpose']);
  });

  test('products of one input share it', async () => {
    const product = (scale) => `com.microsoft.DynamicQuantizeMatMul(x, matrix, ${scale})`;
    const graph = { ...formula(`Add(${product('ws')}, ${product(0.5)})`, constants), opsets: { 'com.microsoft': 1 } };
    assert.deepEqual(await optimizedSteps(graph, { x: noise([5, 6]) }), [...fused, 'IntegerMatMul']);
  });
});

describe('quantised weights with float activations', () => {
  const [depth, columns] = [200, 96];
  const feeds = { x: noise([3, depth]) };
  const tables = (type, dims, scaleDims) => ({
    w: codes(type, dims),
    s: scales(scaleDims),
    z: codes(type, scaleDims, 2),
    rows: ints([5, -1]),
  });
  const upright = [depth, columns];
  const turned = [columns, depth];
  for (const type of ['int8', 'uint8', 'int4', 'uint4']) {
    for (const [source, dims, scaleDims, expected = ['MatMulNBits']] of [
      ['MatMul(x, DequantizeLinear(w, s))', upright, []],
      ['Relu(MatMul(x, DequantizeLinear(w, s, z)))', upright, [columns]],
      ['Gemm(x, DequantizeLinear(w, s, z, axis=0), s, transB=1)', turned, [columns]],
      ['MatMul(x, DequantizeLinear(w, s, z, axis=0, block_size=32))', upright, [7, columns]],
      ['MatMul(x, Transpose(DequantizeLinear(w, s, block_size=16)))', turned, [columns, 13]],
      ['MatMul(x, DequantizeLinear(w, s, axis=0, block_size=20))', upright, [10, columns], ['MatMul']],
      ['MatMul(x, DequantizeLinear(w, s, axis=0))', upright, [depth], ['MatMul']],
    ]) {
      test(`${source} of ${type}`, async () =>
        assert.deepEqual(await optimizedSteps(formula(source, tables(type, dims, scaleDims)), feeds), expected));
    }
  }

  for (const [attributes, scaleDims] of [
    ['', []],
    [', axis=0', [depth]],
    [', axis=1', [columns]],
    [', block_size=32', [depth, 3]],
  ]) {
    test(`Gather dequantises only its rows, with scales of shape [${scaleDims}]`, async () => {
      const graph = formula(`Gather(DequantizeLinear(w, s, z${attributes}), x)`, tables('int8', upright, scaleDims));
      const rows = { x: ints([5, -1, 0, 7], [2, 2]) };
      assert.equal((await optimizedSteps(graph, rows))[0], 'Gather');
      const model = await loadGraph(graph, rows);
      assert.ok(model.memory.weights < 2 * depth * columns, `${model.memory.weights} bytes`);
      model.dispose();
    });
  }

  for (const optimize of [true, false]) {
    test(`they stay bytes through a reshape and a transpose, with optimize: ${optimize}`, async () => {
      const weights = { w: codes('int8', [columns, 2, depth / 2]), s: scales([columns]), shape: ints(turned) };
      const graph = formula('MatMul(x, Transpose(Reshape(DequantizeLinear(w, s, axis=0), shape)))', weights);
      const model = await loadGraph(graph, feeds, { optimize });
      assert.ok(model.memory.weights < 2 * depth * columns, `${model.memory.weights} bytes`);
      model.dispose();
    });
  }

  test('a table that one-hot rows are multiplied by is still gathered from', async () => {
    const table = { ...tables('int8', upright, [columns]), symbols: ints([...Array(depth).keys()]) };
    const graph = formula('MatMul(Cast(Equal(x, symbols), to=1), DequantizeLinear(w, s, z))', table);
    assert.equal((await optimizedSteps(graph, { x: ints([5, 0, 7], [3, 1]) })).at(-1), 'Gather');
  });

  // The large weights are read from the file only as they are packed.
  const filters = { ...constants, large: codes('int8', [1100, 4, 4, 4]), shift: noise([1100, 1, 1]) };
  for (const [name, source, expected = ['Conv']] of [
    ["a convolution's are unpacked once", 'Conv(x, DequantizeLinear(wide, ws1100, axis=0))'],
    ['large ones too', 'Conv(x, DequantizeLinear(large, ws1100, axis=0))'],
    ['they then take in a scale', 'Relu(Mul(Conv(x, DequantizeLinear(large, ws1100, axis=0)), shift))'],
    ['what follows from them is folded', 'Conv(x, Cast(Cast(DequantizeLinear(large, 0.01), to=10), to=1))'],
  ]) {
    test(name, async () => {
      const steps = await optimizedSteps(formula(source, filters), { x: noise([1, 4, 4, 4]) });
      assert.deepEqual(
        steps.filter((op) => op !== 'Transpose'),
        expected,
      );
    });
  }
});
