// Files that no careful writer makes, but that protobuf and ONNX Runtime give one meaning.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import protobuf from 'protobufjs';
import { compileEngine, load, loadSync, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { jsonOf } from '../support/command-line.js';
import { temporaryFolder, tenrecError } from '../support/fixtures.js';
import { counting, formula, plain, scalar } from '../support/graphs.js';
import { buildModel, node } from '../support/model-builder.js';
import { schema } from '../support/onnx-schema.js';

const join = (...parts) => Buffer.concat(parts.map((part) => Uint8Array.from(part)));
const encode = (type, fields) => schema[type].encode(schema[type].fromObject(fields)).finish();
const field = (number, ...parts) =>
  protobuf.Writer.create()
    .uint32(number * 8 + 2)
    .bytes(join(...parts))
    .finish();
const inGraph = (...parts) => field(7, ...parts);
const initializer = (...parts) => inGraph(field(5, ...parts));
const rawOf = ({ data }) => new Uint8Array(data.buffer);

/** y = x + w, where nothing defines w yet. */
const sum = buildModel({ inputs: { x: ['float32', []] }, nodes: [node('Add', ['x', 'w'], 'y')], outputs: ['y'] });
const header = (name, length) => encode('Tensor', { name, dataType: 1, dims: [length] });
const weights = (name, values) => initializer(header(name, values.length), encode('Tensor', { floatData: values }));

/** Checks y for x = 0, as the file runs, and as it runs once it has been opened for editing and saved. */
async function assertGives(bytes, expected, x = scalar(0)) {
  for (const model of [await load(bytes), await (await Graph.load(bytes)).compile()]) {
    assert.deepEqual(plain(model.runSync({ x }).y).data, expected);
    model.dispose();
  }
}

// The reader leaves a large tensor in the file.
for (const length of [2, 1000]) {
  describe(`a tensor of ${length} elements`, () => {
    const right = counting([length]);
    const expected = [...right.data];
    const wrong = expected.map(() => -1);
    const raw = encode('Tensor', { rawData: rawOf(right) });
    const floats = (values) => encode('Tensor', { floatData: values });
    const packed = (values) => field(4, rawOf(tensor(values)));

    test('is its raw data, whatever other fields hold', async () => {
      const others = [
        floats(wrong),
        packed(wrong),
        encode('Tensor', { int64Data: [1] }),
        field(9, rawOf(tensor(wrong))),
      ];
      for (const other of others) await assertGives(join(sum, initializer(header('w', length), other, raw)), expected);
      await assertGives(join(sum, initializer(header('w', length), raw, packed(wrong))), expected);
    });

    test('may have its floats in several lists', async () => {
      const cuts = [0, 1, length / 2, length - 1, length];
      const lists = cuts.slice(1).map((end, index) => field(4, rawOf(right).subarray(4 * cuts[index], 4 * end)));
      await assertGives(join(sum, initializer(header('w', length), ...lists)), expected);
      await assertGives(join(sum, initializer(header('w', length), packed(expected))), expected);
    });

    test('may be an attribute in two parts', async () => {
      const value = field(
        5,
        encode('Attribute', { name: 'value', type: 4 }),
        field(5, header('', length)),
        field(5, raw),
      );
      await assertGives(join(sum, inGraph(field(1, encode('Node', node('Constant', [], 'w')), value))), expected);
    });

    test('may lie among unknown groups, whose fields are not its own', async () => {
      const [start, end] = [3, 4].map((wireType) =>
        protobuf.Writer.create()
          .uint32(100 * 8 + wireType)
          .finish(),
      );
      const group = join(start, field(9, rawOf(tensor(wrong))), start, [8, 1], end, end);
      await assertGives(join(sum, group, inGraph(group), initializer(header('w', length), raw, group)), expected);
      const unclosed = join(sum, initializer(header('w', length), raw, start));
      await assert.rejects(load(unclosed), tenrecError('invalid-model', /not valid protobuf/));
    });
  });
}

test('a type may come in parts', async () => {
  const part = (fields) => encode('ValueInfo', { type: { tensor: fields } });
  const axis = (value) => part({ shape: { dims: [{ value }] } });
  const input = inGraph(field(11, encode('ValueInfo', { name: 'w' }), axis(2), part({ element: 1 }), axis(3)));
  const { type, dims } = (await load(join(sum, input))).inputs[1];
  assert.deepEqual([type, dims], ['float32', [2, 3]]);
});

test('the last import of a domain counts', async () => {
  const softmax = buildModel({
    opset: 12,
    inputs: { x: ['float32', [2, 2]] },
    outputs: ['y'],
    ...formula('Softmax(x, axis=0)'),
  });
  const imports = (...versions) =>
    encode('Model', { opsets: versions.map(([domain, version]) => ({ domain, version })) });
  const x = tensor(new Float32Array(4), [2, 2]);
  await assertGives(join(softmax, imports(['', 13], ['ai.onnx', 11])), [0.25, 0.25, 0.25, 0.25], x);
  await assertGives(join(softmax, imports(['ai.onnx', 11], ['', 13])), [0.5, 0.5, 0.5, 0.5], x);
});

test('the last constant of a name counts, and a node comes after the initializers', async () => {
  const constant = (value) => inGraph(field(1, encode('Node', node('Constant', [], 'w', { value: tensor([value]) }))));
  await assertGives(join(sum, weights('w', [1]), weights('w', [2, 3])), [2, 3]);
  await assertGives(join(sum, constant(4), weights('w', [1])), [4]);
  await assertGives(join(sum, constant(4), constant(5)), [5]);
});

describe('an initializer that nothing reads', () => {
  const external = (location) => ({ dataLocation: 1, externalData: [{ key: 'location', value: location }] });
  const damages = {
    'has too few elements': [{ dims: [3], rawData: [1, 2] }, /takes 12 bytes/],
    'has a negative size': [{ dims: [-1] }, /negative/],
    'lies outside the folder': [external('../secret'), /leaves the model's folder/],
  };
  for (const [name, [fields, message]] of Object.entries(damages)) {
    test(`does no harm if it ${name}, unlike one that is read`, async () => {
      const damaged = (name) => initializer(encode('Tensor', { name, dataType: 1, ...fields }));
      await assertGives(join(sum, weights('w', [1]), damaged('spare')), [1]);
      await assertGives(join(sum, damaged('w'), weights('w', [1])), [1]);
      await assert.rejects(load(join(sum, damaged('w'))), tenrecError('invalid-model', message));
    });
  }

  test('needs no file', async () => {
    const absent = (name) => initializer(encode('Tensor', { name, dataType: 1, ...external('absent.bin') }));
    const model = await load(join(sum, absent('w'), weights('w', [1]), absent('spare')));
    assert.deepEqual(model.runSync({ x: scalar(0) }).y, tensor([1]));
    await assert.rejects(load(join(sum, absent('w'))), tenrecError('invalid-model', /absent\.bin/));
  });

  const spare = initializer(encode('Tensor', { name: 'spare', dataType: 1, ...external('spare.bin') }));
  const withSpare = join(sum, weights('w', [1]), spare);
  const pathOf = (t, files) => `${temporaryFolder(t, { 'model.onnx': withSpare, ...files })}/model.onnx`;
  const namesFile = tenrecError('invalid-model', /spare\.bin/);

  test('needs no file to be edited, until its elements are wanted', async (t) => {
    for (const source of [withSpare, pathOf(t)]) {
      const graph = await Graph.load(source);
      assert.match(graph.toDot() + graph.toString(), /Add/);
      assert.throws(() => graph.value('spare').data, namesFile);
      assert.throws(() => graph.toOnnx(), namesFile);
      assert.throws(() => graph.toOnnx({ externalData: 'weights', threshold: 0 }), namesFile);
      graph.remove(graph.value('spare'));
      await assertGives(graph.toOnnx(), [1]);
    }
  });

  test('needs no file to be optimised, or lowered for a device', async (t) => {
    const path = pathOf(t);
    assert.equal((await jsonOf('optimize', [path, '-o', `${path}.out`])).rewrites.unusedConstants, 1);
    const model = await load(path, { devices: [{ name: 'idle', supports: () => false, compile() {} }] });
    assert.deepEqual(model.runSync({ x: scalar(0) }).y, tensor([1]));
  });

  test('needs no file to be compiled or inspected, unless it is asked for', async (t) => {
    await assertGives(withSpare, [1]);
    assert.equal((await jsonOf('inspect', [pathOf(t)])).loads, true);
    await assert.rejects((await Graph.load(withSpare)).compile({ outputs: ['spare'] }), namesFile);
  });

  test('is read from its file where it is saved or asked for', async (t) => {
    const bytes = rawOf(scalar(5));
    const path = pathOf(t, { 'spare.bin': bytes });
    const options = { outputs: ['spare'] };
    const models = [
      await load(path, options),
      await load(path, { ...options, worker: true }),
      await load((await Graph.load(path)).toOnnx(), options),
      await (await Graph.load(path)).compile(options),
      loadSync(withSpare, { ...options, module: await compileEngine(), externalData: { 'spare.bin': bytes } }),
    ];
    for (const model of models) assert.deepEqual((await model.run({ x: scalar(0) })).spare, scalar(5));
    await assert.rejects(load(pathOf(t), options), namesFile);
    assert.deepEqual((await load(pathOf(t), { outputs: ['y'] })).runSync({ x: scalar(0) }).y, tensor([1]));
  });

  test('may be of a type that Tenrec lacks, but is then not dropped from a graph that could be saved', async () => {
    const bytes = join(
      sum,
      weights('w', [1]),
      initializer(encode('Tensor', { name: 'z', dataType: 14, floatData: [1, 2] })),
    );
    assert.deepEqual((await load(bytes)).runSync({ x: scalar(0) }).y, tensor([1]));
    await assert.rejects(Graph.load(bytes), tenrecError('unsupported', /complex64/));
  });

  test('may be damaged in a subgraph', async () => {
    const spare = { type: 'float32', dims: [3], data: new Float32Array(1) };
    const branch = { initializers: { spare }, nodes: [node('Neg', 'x', 'z')], outputs: ['z'] };
    const nodes = [node('Equal', ['x', 'x'], 'c'), node('If', 'c', 'y', { then_branch: branch, else_branch: branch })];
    await assertGives(buildModel({ inputs: { x: ['float32', []] }, nodes, outputs: ['y'] }), [-2], scalar(2));
  });
});

test('a cycle is refused with the values that make it', async () => {
  const named = (name, ...args) => ({ ...node(...args), name });
  const branch = { nodes: [node('Neg', 'logits', 'z')], outputs: ['z'] };
  const nodes = [
    named('choice', 'If', 'c', 'hidden', { then_branch: branch, else_branch: branch }),
    named('head', 'Relu', 'hidden', 'logits'),
  ];
  const cycle =
    /node "choice" has a subgraph that reads "logits" from node "head", which reads "hidden" from node "choice"/;
  await assert.rejects(
    load(buildModel({ inputs: { c: ['bool', []] }, nodes, outputs: ['logits'] })),
    tenrecError('invalid-model', cycle),
  );
});
