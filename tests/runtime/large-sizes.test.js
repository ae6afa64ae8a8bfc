// Sizes are 64 bits in a file and 32 in the engine. One that is cut down or wraps would give a wrong answer.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { TenrecError, tensor } from 'tenrec';
import { valueMismatch } from '../support/compare.js';
import { counting, formula, ints, loadGraph, noise, plain, runGraph } from '../support/graphs.js';
import { documentedLimit, numbered } from '../support/limits.js';
import { node } from '../support/model-builder.js';
import { codes } from '../support/quantized.js';

const options = { maxMemory: 16 << 20, threads: 1 };
const opsets = { '': 24, 'com.microsoft': 1, 'ai.onnx.ml': 3 };
const refusals = ['limit', 'out-of-memory', 'invalid-model', 'invalid-input', 'unsupported'];

function assertRefusal(error) {
  assert.ok(error instanceof TenrecError && refusals.includes(error.code), error);
}

const constants = {
  image: noise([1, 2, 4, 4]),
  filter: noise([2, 2, 2, 2]),
  halfFilter: noise([2, 1, 2, 2]),
  bytes: codes('uint8', [1, 2, 4, 4]),
  byteFilter: codes('uint8', [2, 2, 2, 2]),
  matrix: noise([4, 4]),
  row: noise([4]),
  pair: noise([2]),
  signal: noise([1, 8, 1]),
  steps: noise([2, 1, 4]),
  gates: noise([1, 16, 4]),
  region: tensor([[0, 0, 2, 2]]),
  first: ints([0]),
  tokens: ints([1, 0]),
  codes: codes('uint8', [4, 1, 8]),
  activations: noise([1, 16]),
  blockScales: noise([4, 2]),
  columns: noise([1, 4, 9]),
};

/** `#` is the number under test: in an attribute, or in an int64 input such as `[1, #]` or `(#)`. */
function describeCase(source, number) {
  const lists = {};
  const named = source.replace(/(?<=, |\()(\[[^\]]*\]|\(#\))/g, (list) => {
    const name = `list${Object.keys(lists).length}`;
    lists[name] = ints(list.slice(1, -1).replaceAll('#', number).split(','), list[0] === '(' ? [] : undefined);
    return name;
  });
  const placeholder = 123456789;
  const { nodes, initializers } = formula(named.replaceAll('#', placeholder), { ...constants, ...lists });
  const restore = (digits) => (digits === String(placeholder) ? String(number) : digits);
  for (const attribute of nodes.flatMap(({ attributes }) => attributes)) {
    attribute.int &&= restore(attribute.int);
    attribute.ints &&= attribute.ints.map(restore);
  }
  return { nodes, initializers };
}

/** With the operands as constants, and as inputs. */
function runsOf(source, number) {
  const { nodes, initializers } = describeCase(source, number);
  return [
    () => runGraph({ opsets, nodes, initializers }, {}, options),
    () => runGraph({ opsets, nodes }, initializers, options),
  ];
}

const largeNumbers = (small) => [
  2n ** 31n,
  2n ** 32n - 1n,
  ...[2n ** 32n, -(2n ** 32n), 2n ** 62n].map((large) => large + BigInt(small)),
  2n ** 63n - 1n,
  -(2n ** 63n),
];

describe('a number that is valid only in its low 32 bits is refused', () => {
  for (const [small, source] of [
    [1, 'Conv(image, filter, strides=[#, 1])'],
    [1, 'Conv(image, filter, dilations=[1, #])'],
    [1, 'Conv(image, filter, pads=[#, 0, 0, 0])'],
    [2, 'Conv(image, halfFilter, group=#)'],
    [1, 'ConvTranspose(image, filter, strides=[2, 2], output_padding=[#, 0])'],
    [5, 'ConvTranspose(image, filter, output_shape=[5, #])'],
    [1, 'ConvInteger(bytes, byteFilter, pads=[0, 0, 0, #])'],
    [2, 'MaxPool(image, kernel_shape=[2, #])'],
    [2, 'AveragePool(image, kernel_shape=[2, 2], strides=[#, 1])'],
    [2, 'RoiAlign(image, region, first, output_width=#)'],
    [2, 'MaxRoiPool(image, Concat(Mul(Slice(region, first, [1], [1]), 0), region, axis=1), pooled_shape=[#, 1])'],
    [4, 'Col2Im(columns, [4, #], [2, 2])'],
    [2, 'Resize(matrix, _, _, [#, 2])'],
    [1, 'Pad(matrix, [0, #, 0, 0])'],
    [1, 'Pad(matrix, [0, 0, #, 0], mode="reflect")'],
    [2, 'Reshape(matrix, [#, 8])'],
    [2, 'Expand(matrix, [#, 1, 1])'],
    [2, 'Tile(matrix, [#, 1])'],
    [4, 'Split(matrix, [#])'],
    [2, 'SpaceToDepth(image, blocksize=#)'],
    [0, 'Transpose(matrix, perm=[1, #])'],
    [1, 'Concat(matrix, matrix, axis=#)'],
    [1, 'Gather(matrix, [#])'],
    [1, 'GatherElements(row, [#])'],
    [0, 'GatherND(matrix, [1], batch_dims=#)'],
    [1, 'ScatterElements(row, [0, #], pair)'],
    [1, 'ReduceSum(matrix, [#])'],
    [1, 'CumSum(matrix, (#))'],
    [2, 'TopK(matrix, [#])'],
    [1, 'Softmax(matrix, axis=#)'],
    [2, 'GroupNormalization(image, pair, pair, num_groups=#)'],
    [8, 'DFT(signal, (#))'],
    [4, 'STFT(signal, [2], _, (#))'],
    [4, 'LSTM(steps, gates, gates, hidden_size=#)'],
    [2, 'Attention(steps, steps, steps, q_num_heads=#, kv_num_heads=2)'],
    [16, 'com.microsoft.MatMulNBits(activations, codes, row, K=#, N=4, bits=4, block_size=16)'],
    [4, 'com.microsoft.MatMulNBits(activations, codes, row, K=16, N=#, bits=4, block_size=16)'],
    [16, 'com.microsoft.MatMulNBits(activations, codes, row, K=16, N=4, bits=4, block_size=#)'],
    [2, 'QuantizeLinear(matrix, blockScales, axis=1, block_size=#)'],
    [1, 'Cast(matrix, to=#)'],
    [2, 'RandomUniform(shape=[#, 2])'],
    [2, 'Multinomial(matrix, sample_size=#)'],
    [1, 'SequenceAt(SplitToSequence(matrix), (#))'],
    [1, 'ai.onnx.ml.ArrayFeatureExtractor(matrix, [#])'],
  ]) {
    test(source, async () => {
      for (const run of runsOf(source, small)) await run();
      for (const number of largeNumbers(small)) {
        for (const run of runsOf(source, number))
          await assert.rejects(run, (error) => assertRefusal(error) ?? true, `${number}`);
      }
    });
  }
});

describe('a large number that is valid means what any other beyond the tensor does', () => {
  for (const source of [
    'Slice(matrix, [1], [#])',
    'Slice(matrix, [#], [9])',
    'Slice(matrix, [1], [4], [1], [#])',
    'Shape(image, start=#)',
    'Trilu(matrix, (#))',
    'EyeLike(matrix, k=#)',
    'OneHot([0, #], [4], pair)',
    'STFT(signal, (#), row)',
    'SequenceLength(SplitToSequence(matrix, (#)))',
    'NonMaxSuppression(Reshape(matrix, [1, 4, 4]), Reshape(row, [1, 1, 4]), [#])',
    'TfIdfVectorizer(tokens, mode="TF", min_gram_length=2, max_gram_length=#, max_skip_count=#, ngram_counts=[0, 0], ngram_indexes=[0], pool_int64s=[1, 0])',
  ]) {
    test(source, async () => {
      const expected = await runsOf(source, 100)[0]();
      for (const number of largeNumbers(1).filter((large) => large > 0)) {
        for (const run of runsOf(source, number)) assert.deepEqual(await run(), expected, `${number}`);
      }
    });
  }
});

describe('the largest windows reach the right elements', () => {
  const far = 2 ** 28;
  const side = 5;
  const x = counting([1, 4, side, side]);
  const geometries = [
    { taps: 2, stride: far, dilation: 1, pad: 0 },
    { taps: 2, stride: far - 1, dilation: 1, pad: far },
    { taps: 2, stride: 1, dilation: far - 1, pad: far / 2 },
    { taps: 3, stride: 1, dilation: far / 2 - 1, pad: far / 2 - 1 },
    { taps: 3, stride: far / 2, dilation: far / 2 - 1, pad: far },
  ];

  /** For each output, the positions in one channel that its window covers. */
  function windowsOf({ taps, stride, dilation, pad }) {
    const count = Math.floor((side + 2 * pad - (taps - 1) * dilation - 1) / stride) + 1;
    const lines = numbered(count, (output) =>
      numbered(taps, (tap) => output * stride + tap * dilation - pad).filter((at) => at >= 0 && at < side),
    );
    return lines.flatMap((rows) =>
      lines.map((columns) => rows.flatMap((row) => columns.map((column) => row * side + column))),
    );
  }

  for (const geometry of geometries) {
    test(JSON.stringify(geometry), async () => {
      const { taps, stride, dilation, pad } = geometry;
      const attributes = {
        kernel_shape: [taps, taps],
        strides: [stride, stride],
        dilations: [dilation, dilation],
        pads: [pad, pad, pad, pad],
      };
      const sums = numbered(4, (channel) =>
        windowsOf(geometry).map((window) => window.reduce((sum, at) => sum + x.data[channel * side * side + at], 0)),
      );
      const totals = sums[0].map((_, index) => sums.reduce((total, each) => total + each[index], 0));
      const ones = (...dims) => tensor(new Float32Array(4 * taps * taps).fill(1), [...dims, taps, taps]);
      const run = async (op, inputs, more, w) => {
        const nodes = [node(op, inputs, 'y', { ...attributes, ...more })];
        return plain((await runGraph({ nodes, initializers: w && { w } }, { x }, options)).y).data;
      };
      assert.deepEqual(await run('Conv', ['x', 'w'], {}, ones(1, 4)), totals);
      assert.deepEqual(await run('Conv', ['x', 'w'], { group: 4 }, ones(4, 1)), sums.flat());
      const norms = tensor(await run('LpPool', 'x', { p: 1 }));
      assert.equal(valueMismatch(norms, tensor(sums.flat())), undefined);
    });
  }

  test('until the padded axis is too long', async () => {
    const most = documentedLimit('Length of a padded axis');
    const inputs = { x: ['uint8', [0, 1, 'length']] };
    const pool = `MaxPool(Pad(x, one), kernel_shape=[1], strides=[${far}], pads=[${far}, ${far}])`;
    const model = await loadGraph({ ...formula(pool, { one: ints([1, 0, 0, 0, 0, 0]) }), inputs }, {}, options);
    const run = (length) => model.runSync({ x: tensor(new Uint8Array(), [0, 1, length]) });
    // Planning comes before the memory for the padded input is asked for.
    assert.throws(() => run(most - 2 * far), { code: 'out-of-memory' });
    assert.throws(() => run(most - 2 * far + 1), { code: 'limit', message: /padded axis/ });
  });
});

describe('an empty tensor whose other dimensions are huge takes no time, and is refused if they do not fit', () => {
  for (const source of [
    'Add(x, x)',
    'Transpose(x, perm=[3, 1, 2, 0])',
    'Concat(x, x, axis=0)',
    'Softmax(x, axis=0)',
    'ReduceMax(x)',
    'CumSum(x, [1])',
    'MatMul(x, Transpose(x, perm=[0, 1, 3, 2]))',
    'MaxPool(x, kernel_shape=[1, 1])',
    'Gather(x, [0], axis=1)',
    'Unique(x)',
    'NonZero(x)',
    'ConcatFromSequence(SequenceConstruct(x), axis=0)',
  ]) {
    test(source, async () => {
      const model = await loadGraph(
        { ...describeCase(source), inputs: { x: ['float32', [null, null, null, null]] } },
        {},
        options,
      );
      const run = (...dims) => model.runSync({ x: tensor(new Float32Array(), dims) }).y;
      assert.ok(run(0, 2 ** 9, 2 ** 10, 2 ** 10).data.length <= 1);
      for (const dims of [
        [0, 2 ** 20, 2 ** 20, 2 ** 20],
        [2 ** 32 + 1, 1, 1, 0],
        [2 ** 16, 0, 2 ** 16, 1],
      ]) {
        assert.throws(() => run(...dims), { code: 'limit' });
      }
      model.dispose();
    });
  }
});
