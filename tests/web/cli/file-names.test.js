import assert from 'node:assert/strict';
import { test } from 'node:test';
import { zipSync } from 'fflate';
import { tensor } from 'tenrec';
import { assertRefused, enterFolder, jsonOf, npyFile, tensorFile } from '../../support/command-line.js';
import { buildModel, node } from '../../support/model-builder.js';

/** Its output has its inputs in their order. */
const joining = (names) =>
  buildModel({
    inputs: Object.fromEntries(names.map((name) => [name, ['float32', [1]]])),
    nodes: [node('Concat', names, 'joined', { axis: 0 })],
    outputs: ['joined'],
  });

const holding = (number) => npyFile(tensor([number]));
const bert = ['input_ids', 'attention_mask', 'token_type_ids'];

/** The files come in the order given, and each holds the place of the input that it must go to. */
async function assertPlaces(t, names, files) {
  enterFolder(t, { 'm.onnx': joining(names), ...files });
  const { outputs } = await jsonOf('run m.onnx', Object.keys(files));
  assert.deepEqual(outputs[0].data, [...names.keys()]);
}

for (const [title, names, paths] of [
  ['its very name', bert, { 'attention_mask.npy': 1, 'token_type_ids.npy': 2, 'a/input_ids.npy': 0 }],
  ['another spelling', bert, { 'tokenTypeIds.NPY': 2, 'Attention-Mask.npy': 1, 'other.npy': 0 }],
  ['a name that no file can have', ['in/a:0', 'in/b:0'], { 'in_b_0.npy': 1, 'in_a_0.npy': 0 }],
  ['a name among other words', bert, { 'q7_attention_mask.npy': 1, 'token_type_ids.7.npy': 2, 'input_ids_7.npy': 0 }],
  ['a part of its name', bert, { 'mask.npy': 1, 'ids.npy': 0, 'type.npy': 2 }],
  ['the longest name in it', ['ids', 'decoder_ids'], { 'my_decoder_ids.npy': 1, 'my_ids.npy': 0 }],
  ['its order, if its name is vague', ['input', 'lengths'], { 'data.npy': 0, 'input_extra.npy': 1 }],
  ['its order, if two hint at one input', ['image', 'other'], { 'image_left.npy': 0, 'image_right.npy': 1 }],
])
  test(`a file finds its input by ${title}`, (t) =>
    assertPlaces(t, names, Object.fromEntries(Object.entries(paths).map(([path, place]) => [path, holding(place)]))));

test('files of every kind follow their names, but a name inside comes first', (t) =>
  assertPlaces(t, ['a', 'b', 'c', 'd', 'e'], {
    'e.json': '[4]',
    'd.npz': zipSync({ 'arr_0.npy': holding(3) }),
    'c.pb': tensorFile(tensor([2])),
    'a.json': '{"name": "b", "data": [1]}',
    'b.pb': tensorFile(tensor([0]), 'a'),
  }));

test("files in ONNX's test layout go by their numbers", (t) =>
  assertPlaces(t, ['input_1', 'input_2'], {
    'input_1.pb': tensorFile(tensor([1])),
    'input_0.pb': tensorFile(tensor([0])),
  }));

test('an archive gives its arrays by name, and the others in order', (t) =>
  assertPlaces(t, bert, {
    'all.npz': zipSync({ 'attention_mask.npy': holding(1), 'arr_0.npy': holding(0), 'arr_1.npy': holding(2) }),
  }));

test('NAME=FILE overrules a name, and names that conflict are refused', async (t) => {
  const files = { 'input_0.npy': holding(5), 'input_1.npy': holding(6), 'x/input_1.npy': holding(7) };
  enterFolder(t, { 'm.onnx': joining(['input_1', 'input_2']), ...files });
  assert.deepEqual((await jsonOf('run m.onnx input_2=input_1.npy input_0.npy')).outputs[0].data, [5, 6]);
  await assertRefused('run m.onnx input_0.npy input_1.npy', 2, /their numbers may mean something else/);
  await assertRefused('run m.onnx input_1.npy x/input_1.npy', 2, /"input_1" is given twice/);
});

const ofTwoLengths = buildModel({
  inputs: { ids: ['float32', [1]], attention_mask: ['float32', [2]] },
  nodes: [node('Concat', ['ids', 'attention_mask'], 'joined', { axis: 0 })],
  outputs: ['joined'],
});

test('a file of any kind that names no input goes to the one whose shape suits it', async (t) => {
  const pair = tensor([1, 2]);
  const files = {
    'a.npy': npyFile(pair),
    'a.pb': tensorFile(pair),
    'a.json': '[1, 2]',
    'b.json': JSON.stringify(pair),
  };
  enterFolder(t, { 'm.onnx': ofTwoLengths, ...files });
  for (const path of Object.keys(files))
    assert.deepEqual((await jsonOf(`run m.onnx ${path} [0]`)).outputs[0].data, [0, 1, 2], path);
});

test('a file that is named after one input never goes to another for its shape', async (t) => {
  enterFolder(t, { 'm.onnx': ofTwoLengths, 'mask.npy': holding(1) });
  await assertRefused('run m.onnx mask.npy', 6, /"attention_mask" has shape \[1\]/);
});
