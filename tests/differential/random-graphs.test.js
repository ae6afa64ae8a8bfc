// RANDOM_GRAPHS=5000 tries more graphs, and FIRST_SEED=123 starts at another. A failure gives its seed and its graph.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkSeeds } from './check.js';

const usualCount = 400;
const count = Number(process.env.RANDOM_GRAPHS ?? usualCount);

const fusions = ['Attention', 'Rotary', 'LayerNorm', 'RmsNorm', 'Silu', 'HardSwish', 'Gelu', 'GeluTanh', 'Chain'];
const expected = [
  ...[...fusions, 'IntegerConv', 'IntegerMatMul', 'MatMulNBits'].map((op) => `made ${op}`),
  ...['Transpose', 'Pad', 'Expand', 'Quantize'].map((op) => `removed ${op}`),
  ...['run with workers', 'with state', 'with more than eight shapes', 'with an empty result'],
  ...['fed mask', 'fed masked', 'fed constant', 'with outliers that reach some results'],
];

test('random graphs give the same results with any passes, build and threads, and in onnxruntime-web', async () => {
  const failures = [];
  const tally = await checkSeeds(Number(process.env.FIRST_SEED ?? 1), count, (report) => failures.push(report));
  assert.ok(failures.length === 0, failures.join('\n\n'));
  if (count < usualCount) return;
  const missing = expected.filter((feature) => !tally[feature]);
  assert.deepEqual(missing, [], 'no graph had these');
  assert.ok(tally['compared with onnxruntime-web'] > 0.98 * count, 'onnxruntime-web refused too many');
});
