import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import {
  assertRefused,
  encode,
  enterFolder,
  jsonOf,
  tenrec,
  tensorFields,
  tensorFile,
} from '../../support/command-line.js';
import { identityModel } from '../../support/fixtures.js';

/** The files of a case whose model returns its input. */
function caseFiles(name, input, expected, tolerance) {
  return {
    [`cases/${name}/model.onnx`]: identityModel([input.type]),
    [`cases/${name}/test_data_set_0/input_0.pb`]: tensorFile(input),
    ...(expected && { [`cases/${name}/test_data_set_0/output_0.pb`]: tensorFile(expected) }),
    ...(tolerance && { [`cases/${name}/tolerance.json`]: JSON.stringify(tolerance) }),
  };
}

test('each case passes, or fails with its reason', async (t) => {
  const cases = {
    close: [tensor([1000.5, NaN, Infinity]), tensor([1000, NaN, Infinity])],
    far: [tensor([1, 1.1, 5]), tensor([1, 1, 2]), undefined, /"y" differs in 2 of 3 elements: \[2\] is 5, not 2/],
    infinite: [tensor([1]), tensor([Infinity]), undefined, /is 1, not Infinity/],
    integer: [tensor([2n ** 60n]), tensor([2n ** 60n + 1n]), undefined, /not 1152921504606846977/],
    nan: [tensor([NaN]), tensor([1]), undefined, /is NaN, not 1/],
    peak: [tensor([1000, 0.5]), tensor([1000, 0]), { ofPeak: true }],
    shape: [tensor([1]), tensor([[1]]), undefined, /is float32 \[1\], not float32 \[1, 1\]/],
    share: [tensor([1, 2]), tensor([1, 3]), { share: 0.5 }],
    typo: [tensor([1]), tensor([1]), { rtoll: 1 }, /tolerance\.json: it may have only/],
    unchecked: [tensor([1]), undefined, undefined, /no output_0\.pb/],
  };
  enterFolder(t, Object.assign({}, ...Object.entries(cases).map(([name, files]) => caseFiles(name, ...files))));
  symlinkSync('.', 'cases/circle');
  const found = await jsonOf('test cases', [], 1);
  assert.deepEqual([found.passed, found.failed], [3, 7]);
  for (const { name, error } of found.cases) assert.match(error?.message ?? '', cases[name][3] ?? /^$/, name);
  assert.match(
    (await tenrec('test cases --filter ^(far|close)')).stdout,
    /✓ close.*✗ far\n.*1 of 2 cases passed, 1 failed/s,
  );
  assert.equal((await tenrec('test cases/far --atol 3')).status, 0);
});

test('every data set is checked, and sequences item by item', async (t) => {
  const sequence = (...items) => encode('Sequence', { tensors: items.map((item) => tensorFields(tensor([item]))) });
  enterFolder(t, {
    'net.onnx': identityModel({ sequence: ['float32'] }),
    'test_data_set_0/input_0.pb': sequence(1),
    'test_data_set_0/output_0.pb': sequence(1),
    'test_data_set_1/input_0.pb': sequence(1, 2),
    'test_data_set_1/output_0.pb': sequence(1, 3),
  });
  assert.match((await tenrec('test .')).stdout, /test_data_set_1: output "y" item 1 differs/);
});

test('finding no case is no success', async (t) => {
  enterFolder(t, { 'empty/file': '', ...caseFiles('one', tensor([1]), tensor([1])) });
  await assertRefused('test empty', 2, /no case in empty/);
  await assertRefused('test cases --filter two', 2, /matches none of 1 case/);
  await assertRefused('test missing', 3, /missing could not be read/);
});
