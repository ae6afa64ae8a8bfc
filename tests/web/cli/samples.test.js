import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { findSamples } from '../../../dist/cli/inputs/sample-files.js';
import { assertRefused, enterFolder, jsonOf, npyFile, tenrec } from '../../support/command-line.js';
import { buildModel, node } from '../../support/model-builder.js';

const infos = (...names) => names.map((name) => ({ name, type: 'float32', dims: [1, 3, 8, 8] }));

for (const [title, samples, others = []] of [
  ['a file for each', ['2.npz', '10.json', 'cats/a.JPG'], ['.hidden.npy', 'notes.txt', 'a.wav', 'logits.npy']],
  ['a folder for each', ['a/ids.npy a/mask.npy', 'b/ids.npy b/mask.npy']],
  ['names that differ alike', ['ids_1.npy mask_1.npy', 'ids_2.npy mask_2.npy']],
  ['one file that serves all', ['a.png mask.npy', 'b.png mask.npy']],
  [
    "ONNX's test layout",
    ['test_data_set_0/input_0.pb test_data_set_0/input_1.pb'],
    ['tolerance.json', 'test_data_set_0/output_0.pb'],
  ],
])
  test(`samples are found with ${title}`, (t) => {
    enterFolder(
      t,
      Object.fromEntries([...samples.flatMap((sample) => sample.split(' ')), ...others].map((path) => [path, ''])),
    );
    const found = findSamples('.', { inputs: infos('ids', 'mask'), outputs: infos('logits') });
    assert.deepEqual(
      found.samples.map((paths) => paths.join(' ')),
      samples,
    );
  });

test('what a sample lacks is shared or made up, and what is wrong is named', async (t) => {
  const pair = ['float32', [2]];
  enterFolder(t, {
    'm.onnx': buildModel({ inputs: { a: pair, b: pair }, nodes: [node('Add', ['a', 'b'], 'y')], outputs: ['y'] }),
    'good/a_1.json': '[1, 2]',
    'good/a_2.json': '[3, 4]',
    'bad/1.json': '{"a": [1, 2], "b": [1, 2]}',
    'bad/2.json': '{"a": [1, 2], "b": [1]}',
    'vague/1.npy': npyFile(tensor([1, 2])),
    'none/notes.txt': '',
  });
  const command = 'compare m.onnx m.onnx';
  const { count, madeUp } = (await jsonOf(`${command} --samples good b=[0,0]`)).samples;
  assert.deepEqual([count, madeUp], [2, []]);
  assert.match((await tenrec(`${command} --samples good`)).stdout, /first of 2 samples in good\.\n +Made up: "b"/);
  assert.match((await tenrec(command)).stdout, /The inputs are made up/);
  await assertRefused(`${command} --samples bad`, 6, /bad.2\.json: input "b" has shape \[1\]/);
  await assertRefused(`${command} --samples vague`, 6, /could be for any of "a", "b"/);
  await assertRefused(`${command} --samples none`, 6, /none has no samples/);
  await assertRefused(`${command} --samples absent`, 3, /absent could not be read/);
});
