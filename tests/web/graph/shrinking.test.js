import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { tenrecError } from '../../support/fixtures.js';
import { formula, ints, noise, runModel } from '../../support/graphs.js';
import { node } from '../../support/model-builder.js';
import { checkShrunk, fileOf, relativeError, shrink, usualErrors } from '../../support/shrinking.js';

const modes = Object.keys(usualErrors);
const mapped = ({ data, dims }, change) => tensor(data.map(change), dims);
const transposed = ({ data, dims: [rows, columns] }) =>
  tensor(
    data.map((_, index) => data[(index % rows) * columns + Math.floor(index / rows)]),
    [columns, rows],
  );
const precisionsOf = ({ report }) => report.layers.map(({ precision }) => precision);
const opsOf = ({ graph }) => graph.nodes.map(({ op }) => op);

// Its rows end in part of a block.
const matrix = noise([100, 96], 2);
const constants = {
  matrix,
  turned: transposed(matrix),
  bias: noise([96], 3),
  stack: noise([2, 100, 48], 4),
  flat: tensor(matrix.data, [9600]),
  shape: ints([100, 96]),
  filters: noise([32, 16, 3, 3], 5),
  second: noise([32, 32, 3, 3], 6),
  depthwise: noise([32, 1, 5, 5], 7),
  spreading: noise([16, 32, 3, 3], 8),
  shift: noise([32], 9),
  gates: mapped(noise([1, 128, 100], 10), (weight) => weight / 8),
  recurrent: mapped(noise([1, 128, 32], 11), (weight) => weight / 8),
};
/** With only the constants that it reads. */
const graphOf = (source, all = constants) =>
  formula(source, Object.fromEntries(Object.entries(all).filter(([name]) => new RegExp(`\\b${name}\\b`).test(source))));
const rows = { x: noise([6, 100]) };
const picture = { x: noise([1, 16, 10, 10]) };
const dense = graphOf('MatMul(x, matrix)');

describe('each kind of weights shrinks, and keeps its results here and on onnxruntime-web', () => {
  const largestShares = { float16: 0.55, int8: 0.33, dynamic: 0.33, static: 0.35, int4: 0.33 };
  const weightsOnly = { int4: 'int8', dynamic: 'int8', static: 'int8' };
  const convolved = { int4: 'int8', dynamic: 'int8' };
  const residual = 'a = MaxPool(Relu(Conv(x, filters, shift)), kernel_shape=[2, 2]);';
  for (const [source, feeds = rows, others = {}] of [
    ['MatMul(x, matrix)'],
    ['MatMul(x, matrix)', { x: noise([2, 3, 100]) }],
    ['MatMul(x, matrix)', { x: noise([100]) }],
    ['MatMul(x, Transpose(Identity(turned)))'],
    ['MatMul(x, Reshape(flat, shape))'],
    ['Gemm(x, turned, bias, transB=1)'],
    ['Gemm(x, matrix, bias, alpha=0.5)', rows, weightsOnly],
    ['MatMul(x, stack)', rows, weightsOnly],
    ['MatMul(turned, Transpose(x))', rows, weightsOnly],
    ['Einsum(x, matrix, equation="bi,io->bo")', rows, weightsOnly],
    ['Gather(turned, x)', { x: ints([3, 95, -1, 0], [2, 2]) }, { dynamic: 'int8', static: 'int8' }],
    ['LSTM(x, gates, recurrent, hidden_size=32)', { x: noise([3, 2, 100]) }, weightsOnly],
    ['ConvTranspose(x, spreading)', picture, weightsOnly],
    ['Conv(Relu(Conv(x, filters, shift)), depthwise, group=32)', picture, convolved],
    ['Conv(Clip(Conv(x, filters, shift), -1, 1.3), second)', picture, convolved],
    ['Conv(Clip(Conv(x, filters, shift), 0, 6), second)', picture, convolved],
    [`${residual} Relu(Add(Conv(a, second, shift, pads=[1, 1, 1, 1]), a))`, picture, convolved],
  ]) {
    test(`${source} of [${feeds.x.dims}]`, async (t) => {
      for (const mode of modes) {
        const precision = others[mode] ?? mode;
        const most = usualErrors[precision] * (source.includes('Clip') ? 3 : 1);
        const shrunk = await checkShrunk(t, graphOf(source), [feeds], mode, { most });
        assert.deepEqual(new Set(precisionsOf(shrunk)), new Set([precision]), mode);
        assert.ok(shrunk.report.layers.every(({ reason }) => (reason === undefined) === (precision === mode)));
        assert.ok(shrunk.share < largestShares[mode], `${mode} leaves ${shrunk.share}`);
      }
    });
  }

  test('where both operands of a product are weights', async (t) => {
    const lowRank = formula('MatMul(x, MatMul(down, up))', { up: noise([32, 96], 2), down: noise([100, 32], 3) });
    for (const mode of modes) await checkShrunk(t, lowRank, [rows], mode);
  });

  test('in a model of float16', async (t) => {
    const graph = await Graph.load(fileOf(graphOf('Cast(MatMul(Cast(x, to=10), Cast(matrix, to=10)), to=1)'), rows));
    graph.optimize();
    const original = graph.toOnnx();
    for (const [mode, precision] of Object.entries({
      int8: 'int8',
      int4: 'int4',
      dynamic: 'int8',
      float16: 'original',
    })) {
      const shrunk = await shrink(t, original, { mode });
      assert.deepEqual(precisionsOf(shrunk), [precision]);
      const error = relativeError((await runModel(shrunk.file, rows)).y, (await runModel(original, rows)).y);
      assert.ok(error <= usualErrors[mode], `${mode}: ${error}`);
    }
  });

  test("through a call of the model's own function", async (t) => {
    const inner = formula('y = MatMul(a, Transpose(b, perm=[1, 0]))');
    const layer = { domain: 'local', name: 'Dense', inputs: ['a', 'b'], outputs: ['y'], ...inner, opsets: { '': 21 } };
    const description = {
      opsets: { local: 1 },
      functions: [layer],
      initializers: { turned: constants.turned },
      nodes: [node('local.Dense', ['x', 'turned'], 'y')],
    };
    assert.deepEqual(precisionsOf(await checkShrunk(t, description, [rows], 'int8')), ['int8']);
  });
});

describe('what runs afterwards', () => {
  async function stepsOf(t, source, feeds, mode) {
    const model = await load((await shrink(t, fileOf(graphOf(source), feeds), { mode, samples: [feeds] })).file);
    t.after(() => model.dispose());
    return (await model.profile(feeds)).map(({ op }) => op).filter((op) => op !== 'Transpose');
  }
  const network = `a = MaxPool(Relu(Conv(x, filters, shift)), kernel_shape=[2, 2]);
    Conv(Relu(Add(Conv(a, second, shift, pads=[1, 1, 1, 1]), a)), depthwise, group=32)`;

  test('int8 convolutions are float ones', async (t) =>
    assert.deepEqual(await stepsOf(t, network, picture, 'int8'), ['Conv', 'MaxPool', 'Conv', 'Conv']));

  test('static ones pass bytes from one to the next', async (t) => {
    const expected = ['Quantize', 'IntegerConv', 'MaxPool', 'IntegerConv', 'IntegerConv'];
    assert.deepEqual(await stepsOf(t, network, picture, 'static'), expected);
  });

  test('matrices stay small', async (t) => {
    for (const mode of ['int8', 'int4'])
      assert.deepEqual(await stepsOf(t, 'Gemm(x, turned, bias, transB=1)', rows, mode), ['MatMulNBits']);
    for (const mode of ['dynamic', 'static'])
      assert.ok((await stepsOf(t, 'Gemm(x, turned, bias, transB=1)', rows, mode)).includes('IntegerMatMul'));
  });
});

describe('tied weights are stored once', () => {
  const tokens = { x: ints([3, 95, 0, 41], [1, 4]) };
  for (const head of ['Transpose(turned)', 'matrix']) {
    test(`with a head of ${head}`, async (t) => {
      for (const mode of modes) {
        const { graph, report } = await checkShrunk(t, graphOf(`MatMul(Gather(turned, x), ${head})`), [tokens], mode);
        assert.deepEqual(
          report.layers.map(({ precision, bytesBefore }) => [precision, bytesBefore]),
          [[mode, head === 'matrix' ? 76800 : 38400]],
        );
        assert.equal(graph.constants.filter(({ dims }) => dims.reduce((a, b) => a * b, 1) > 4000).length, 1);
      }
    });
  }

  test('and count once in the report, where two are cut from one constant', async (t) => {
    const half = 'Slice(wide, from, to)';
    const parts = { wide: noise([200, 96]), from: ints([0]), to: ints([100]) };
    const { report } = await checkShrunk(
      t,
      formula(`Add(MatMul(x, ${half}), MatMul(x, ${half}))`, parts),
      [rows],
      'int8',
    );
    assert.equal(report.bytesBefore, 38400);
  });

  test('but not ones that differ in a single number', async (t) => {
    const almost = { ...constants, matrix: mapped(matrix, (weight, index) => (index === 1234 ? 0.125 : weight)) };
    const { report } = await checkShrunk(t, graphOf('MatMul(Gather(turned, x), matrix)', almost), [tokens], 'int8');
    assert.equal(report.layers.length, 2);
  });
});

describe('in subgraphs', () => {
  const branch = (graph, name) => ({ ...graph, outputs: { [name]: ['float32'] } });
  const choosing = (first, second, initializers) => ({
    initializers,
    nodes: [node('If', 'flag', 'y', { then_branch: branch(first, 'a'), else_branch: branch(second, 'b') })],
  });
  const flagged = (feeds) => [1, 0].map((flag) => ({ ...feeds, flag: tensor(Uint8Array.of(flag), [], 'bool') }));
  const own = { nodes: [node('Constant', [], 'w', { value: noise([100, 96], 12) }), node('MatMul', ['x', 'w'], 'b')] };
  const description = choosing(formula('a = MatMul(Relu(x), matrix)'), own, { matrix });

  test("the weights of outer graphs and a branch's own Constant nodes shrink", async (t) => {
    for (const mode of modes) {
      const shrunk = await checkShrunk(t, description, flagged(rows), mode);
      assert.deepEqual(precisionsOf(shrunk), [mode, mode]);
      assert.ok(shrunk.share < (mode === 'float16' ? 0.55 : 0.33), `${mode} leaves ${shrunk.share}`);
    }
  });

  test('two branches share one copy, and each runs it as it is', async (t) => {
    const sharing = choosing(formula('a = MatMul(x, matrix)'), formula('b = Gemm(x, matrix)'), { matrix });
    const { file, share } = await checkShrunk(t, sharing, flagged(rows), 'int8');
    const model = await load(file);
    t.after(() => model.dispose());
    const steps = (await model.profile(flagged(rows)[0])).map(({ op }) => op);
    assert.deepEqual([share < 0.33, steps.includes('MatMulNBits')], [true, true]);
  });

  test('convolutions are calibrated', async (t) => {
    const [first, second] = ['a', 'b'].map((name) => graphOf(`${name} = Conv(Relu(Conv(x, filters, shift)), second)`));
    const shrunk = await checkShrunk(t, choosing(first, second), flagged(picture), 'static');
    assert.deepEqual(precisionsOf(shrunk), ['static', 'static']);
  });

  test('a branch that no sample takes keeps float activations', async (t) => {
    const { report } = await checkShrunk(t, description, flagged(rows).slice(0, 1), 'static');
    assert.deepEqual(
      report.layers.map(({ reason }) => reason),
      [undefined, 'no sample reached it'],
    );
  });
});

describe('the error stays low', () => {
  test('for channels of very different sizes, and ones of zeros', async (t) => {
    const uneven = mapped(matrix, (weight, index) => (index % 96 === 5 ? 0 : weight * 10 ** ((index % 96) / 8 - 6)));
    const evening = tensor(Float32Array.from({ length: 96 }, (_, column) => 10 ** (6 - column / 8)));
    for (const mode of ['int8', 'int4', 'dynamic', 'static'])
      await checkShrunk(t, formula('Mul(MatMul(x, uneven), evening)', { uneven, evening }), [rows], mode);
  });

  test('for a filter of almost nothing with a large bias', async (t) => {
    const faint = { ...constants, filters: mapped(constants.filters, (weight, at) => (at < 144 ? 1e-12 : weight)) };
    await checkShrunk(t, graphOf('Conv(Relu(Conv(x, filters, shift)), second)', faint), [picture], 'static');
  });

  test('for a flat picture, since the errors of a filter cancel', async (t) => {
    const flat = { x: mapped(picture.x, () => 1) };
    await checkShrunk(t, graphOf('Conv(x, filters)'), [flat], 'int8', { most: 0.0006 });
  });

  test('for a faint token beside a loud one', async (t) => {
    const x = mapped(rows.x, (number, index) => number * (index < 100 ? 1000 : index < 200 ? 0 : 1));
    const rest = formula('Slice(MatMul(x, matrix), from, to)', { matrix, from: ints([1]), to: ints([6]) });
    for (const opset of [13, 21]) await checkShrunk(t, { ...rest, opset }, [{ x }], 'dynamic');
  });

  test('in 4 bits, where samples show that a few inputs are much the largest', async (t) => {
    const loud = (seed) => ({
      x: mapped(noise([16, 100], seed), (number, at) => (at % 25 === 3 ? 30 * number : number)),
    });
    const file = fileOf(dense, loud(1));
    const expected = (await runModel(file, loud(2))).y;
    const errorWith = async (samples) =>
      relativeError((await runModel((await shrink(t, file, { mode: 'int4', samples })).file, loud(2))).y, expected);
    assert.ok((await errorWith([loud(1)])) < 0.7 * (await errorWith(undefined)));
  });

  test('since a range leaves out a rare extreme, and keeps pixels exact', async (t) => {
    const rangeOf = async (x) =>
      (await shrink(t, fileOf(dense, { x }), { mode: 'static', samples: [{ x }] })).report.calibration.x;
    const many = noise([40000, 100]);
    const { min, max } = await rangeOf(mapped(many, (number, index) => (index === 7 ? 10 : number)));
    assert.ok(min < -0.9 && max > 1 && max < 9, `${min} to ${max}`);
    const pixels = await rangeOf(mapped(rows.x, (number) => Math.round(100 + 100 * number)));
    assert.deepEqual([pixels.min, pixels.max], [0, 255]);
  });

  test('since a small table beside a large one keeps 16 bits', async (t) => {
    const tables = { words: noise([400, 64]), kinds: noise([4, 64], 2) };
    const both = formula('Add(Gather(words, x), Gather(kinds, x))', tables);
    assert.deepEqual(precisionsOf(await checkShrunk(t, both, [{ x: ints([0, 3]) }], 'int4')), ['int4', 'float16']);
  });
});

describe('the rest of the model', () => {
  test('keeps its ports and its names, and gets only the opset that it needs', async (t) => {
    const ports = { inputs: { x: ['float32', ['batch', 100]] }, outputs: { y: ['float32', ['items', 96]] } };
    const nodes = [{ ...node('Gemm', ['x', 'matrix', 'bias'], 'sums'), name: 'dense' }, node('Softmax', 'sums', 'y')];
    const initializers = { matrix, bias: constants.bias };
    const listed = { ...ports.inputs, matrix: ['float32', [100, 96]], bias: ['float32', [96]] };
    const old = { ...ports, inputs: listed, nodes, initializers, opset: 9, irVersion: 3 };
    for (const [mode, opset] of Object.entries({ float16: 9, int4: 11, int8: 13, dynamic: 13, static: 13 })) {
      const { report, file } = await checkShrunk(t, old, [rows], mode, { most: 5 * usualErrors[mode] });
      const graph = await Graph.load(file);
      const shown = [...graph.inputs, ...graph.outputs].map(({ name, type, dims }) => [name, [type, dims]]);
      assert.deepEqual(Object.fromEntries(shown), { ...ports.inputs, ...ports.outputs });
      assert.deepEqual([report.opsetBefore, report.opsetAfter, graph.opset], [9, opset, opset]);
      assert.equal(graph.value('sums').producer.name, 'dense');
    }
  });

  test('reads the same weights, also where it is no product', async (t) => {
    const description = graphOf('Add(MatMul(x, matrix), ReduceMax(matrix))');
    const shrunk = await checkShrunk(t, description, [rows], 'int4', { most: usualErrors.int8 });
    assert.deepEqual([precisionsOf(shrunk), shrunk.share < 0.3], [['int8'], true]);
  });

  for (const [name, change, mode, reason] of [
    ['an infinity', (weight, index) => (index === 9 ? -Infinity : weight), 'int8', /infinities/],
    ['a NaN', (weight, index) => (index === 9 ? NaN : weight), 'int4', /NaNs/],
    ['a number too large for float16', (weight) => weight * 1e6, 'float16', /range of float16/],
    ['only numbers too small for it', (weight) => weight * 1e-7, 'float16', /range of float16/],
  ]) {
    test(`keeps weights that have ${name}`, async (t) => {
      const file = fileOf(formula('MatMul(x, w)', { w: mapped(matrix, change) }), rows);
      const shrunk = await shrink(t, file, { mode });
      assert.deepEqual(opsOf(shrunk), ['MatMul']);
      assert.match(shrunk.report.layers[0].reason, reason);
    });
  }

  test('stays as it is if it is quantised already', async (t) => {
    for (const mode of modes) {
      const first = await shrink(t, fileOf(dense, rows), { mode, samples: [rows] });
      assert.deepEqual(opsOf(await shrink(t, first.file, { mode, samples: [rows] })), opsOf(first), mode);
    }
  });

  test('may have external data', async (t) => {
    const { model, externalData } = (await Graph.load(fileOf(dense, rows))).toOnnx({ externalData: 'weights' });
    for (const mode of modes) {
      const graph = await Graph.load(model, { externalData });
      graph.quantize({ mode, samples: [rows] });
      const saved = graph.toOnnx({ externalData: 'small' });
      const { file } = await shrink(t, fileOf(dense, rows), { mode, samples: [rows] });
      assert.deepEqual(
        await runModel(saved.model, rows, { externalData: saved.externalData }),
        await runModel(file, rows),
      );
    }
  });
});

describe('options', () => {
  const twoLayers = fileOf(graphOf('MatMul(MatMul(x, matrix), other)', { matrix, other: noise([96, 64], 3) }), rows);

  test('overrides give single layers other precisions, and the default is int8', async (t) => {
    assert.deepEqual(precisionsOf(await shrink(t, twoLayers)), ['int8', 'int8']);
    const shrunk = await shrink(t, twoLayers, { mode: 'int4', overrides: { matrix: 'original' } });
    assert.deepEqual(opsOf(shrunk), ['MatMul', 'MatMulNBits']);
    assert.deepEqual([shrunk.report.bytesBefore, shrunk.report.bytesAfter], [62976, 38400 + 64 * (48 + 12 + 2)]);
  });

  test('every block size works', async (t) => {
    const tied = formula('MatMul(Gather(table, x), Transpose(table))', { table: noise([20, 500]) });
    for (const blockSize of [16, 64, 128, 256]) {
      const { graph } = await checkShrunk(t, tied, [{ x: ints([1, 19]) }], 'int4', { blockSize });
      assert.equal(graph.nodes.at(-1).attributes.get('block_size'), blockSize);
    }
  });

  test('a calibration serves in place of its samples, also after a trip through JSON', async (t) => {
    const first = await shrink(t, twoLayers, { mode: 'static', samples: new Set([rows]).values() });
    const calibration = JSON.parse(JSON.stringify(first.report.calibration));
    assert.deepEqual((await shrink(t, twoLayers, { mode: 'static', calibration })).file, first.file);
  });

  test('a bad one is refused, and changes nothing', async () => {
    const graph = await Graph.load(twoLayers);
    const before = graph.toOnnx();
    for (const [options, message] of [
      [{ mode: 'int2' }, /"mode" must be 'int8'/],
      [{ mode: 'original' }, /"mode" must be/],
      [{ mod: 'int8' }, /Did you mean "mode"/],
      [{ blockSize: 24 }, /"blockSize" must be one of 16/],
      [{ mode: 'static' }, /needs the option "samples"/],
      [{ mode: 'static', samples: [] }, /one set of feeds or more/],
      [{ mode: 'static', samples: rows }, /an array of feeds/],
      [{ mode: 'static', samples: [rows, { x: noise([6, 3]) }] }, /^sample 1: input "x"/],
      [{ mode: 'static', calibration: { x: { min: 1 } } }, /"calibration" must be/],
      [{ overrides: { matrix: 'int3' } }, /"overrides" must be/],
      [{ overrides: { nothing: 'int8' } }, /"nothing", which is no layer/],
    ])
      assert.throws(() => graph.quantize(options), tenrecError('invalid-input', message));
    assert.deepEqual(graph.toOnnx(), before);
  });
});
