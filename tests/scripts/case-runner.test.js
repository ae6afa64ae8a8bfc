import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { findCases } from '../support/case-finder.js';
import { runCase } from '../support/case-runner.js';
import { valueMismatch } from '../support/compare.js';
import { offsetModel, temporaryFolder } from '../support/fixtures.js';
import { schema } from '../support/onnx-schema.js';

test('a case passes only with the right outputs, within its own tolerance', async (t) => {
  const row = (floatData) => schema.Tensor.encode({ dataType: 1, dims: [1, 2], floatData }).finish();
  const files = (name, expected) => ({
    [`${name}/model.onnx`]: offsetModel,
    [`${name}/test_data_set_0/input_0.pb`]: row([1, 2]),
    [`${name}/test_data_set_0/output_0.pb`]: row(expected),
  });
  const folder = temporaryFolder(t, {
    ...files('right', [11, 22]),
    ...files('tolerant', [11, 23]),
    'tolerant/tolerance.json': '{ "rtol": 0.1, "atol": 0 }',
    ...files('wrong', [11, 23]),
  });
  const failures = await Promise.all(findCases(folder).map((found) => runCase(found)));
  assert.deepEqual(failures, [undefined, undefined, 'output "y" differs in 1 of 2 values: [1] is 22, not 23']);
});

test('values that differ in any way are told apart', () => {
  for (const [actual, expected] of [
    [tensor([1.002]), tensor([1])],
    [tensor([NaN]), tensor([1])],
    [tensor([1]), tensor([NaN])],
    [tensor([1]), tensor([Infinity])],
    [tensor([[1]]), tensor([1])],
    [tensor([1], [1], 'float64'), tensor([1])],
    [tensor([100001], [1], 'int32'), tensor([100000], [1], 'int32')],
    [tensor([2n ** 60n + 1n]), tensor([2n ** 60n])],
    [[tensor([1])], [tensor([2])]],
    [new Map([['a', 1]]), new Map([['a', 2]])],
    [undefined, null],
  ]) {
    assert.equal(typeof valueMismatch(actual, expected), 'string');
    assert.equal(valueMismatch(expected, expected), undefined);
  }
});

test('ofPeak scales the bound by the largest value, and share lets some values miss it', () => {
  const compare = (tolerance) => valueMismatch(tensor([100, 0.05]), tensor([100, 0]), { atol: 0, ...tolerance });
  assert.ok(compare({ rtol: 1e-3 }));
  assert.equal(compare({ rtol: 1e-3, ofPeak: true }), undefined);
  assert.ok(compare({ rtol: 1e-4, ofPeak: true, share: 0.4 }));
  assert.equal(compare({ rtol: 1e-4, ofPeak: true, share: 0.5 }), undefined);
});
