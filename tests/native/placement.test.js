// A back end with its own memory must give the CPU's bits, whichever nodes it takes.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { isLeftOut } from '../conformance/left-out.js';
import { caseFor } from '../differential/check.js';
import { buildTensor } from '../support/model-builder.js';
import { onnxCases } from '../support/onnx-cases.js';
import { needsShared, sharedModels } from '../support/shared-models.js';
import { runProgram, scratchFolder } from './programs.js';

/** Resolves to the counts of what the back end did. */
async function assertSameBits(context, folders) {
  const lines = (await runProgram('place_randomly', folders)).split('\n');
  assert.deepEqual(lines.slice(0, -1), []);
  context.diagnostic(lines.at(-1));
  return JSON.parse(lines.at(-1));
}

function saveCase(folder, { bytes, inputs, feeds, feedbacks }) {
  for (const [run, given] of feeds.entries()) {
    const dataSet = join(folder, `test_data_set_${run}`);
    mkdirSync(dataSet, { recursive: true });
    for (const [index, name] of inputs.entries())
      writeFileSync(join(dataSet, `input_${index}.pb`), buildTensor(given[name]));
  }
  writeFileSync(join(folder, 'model.onnx'), bytes);
  writeFileSync(join(folder, 'state.txt'), feedbacks.flat().join(' '));
  return folder;
}

const foldersOf = (cases) => cases.map(({ folder }) => folder);

test("the differential tests' graphs give the same bits in random placements", async (context) => {
  const scratch = scratchFolder(context);
  const [first, count] = [Number(process.env.FIRST_SEED ?? 1), Number(process.env.RANDOM_GRAPHS ?? 300)];
  const cases = Array.from({ length: count }, (_, index) => [first + index, caseFor(first + index)]);
  const folders = cases.flatMap(([seed, each]) => (each.isLarge ? [] : saveCase(join(scratch, `seed-${seed}`), each)));
  const counts = await assertSameBits(context, folders);
  const missing = Object.keys(counts).filter((feature) => counts[feature] === 0);
  assert.deepEqual(count < 300 ? [] : missing, [], 'no graph had these');
});

test("ONNX's test data gives the same bits in random placements", async (context) => {
  const cases = onnxCases(context)?.filter((each) => !isLeftOut(each));
  if (!cases) return;
  const { steps } = await assertSameBits(context, foldersOf(cases));
  assert.ok(steps > 1000);
});

test(
  'real models with branches and recurrences give the same bits in random placements',
  needsShared,
  async (context) => {
    const names = ['silero-vad', 'gtcrn', 'heed-kws-int8', 'dtln-1'];
    const { innerNodes } = await assertSameBits(
      context,
      foldersOf(sharedModels().filter(({ name }) => names.includes(name))),
    );
    assert.ok(innerNodes > 0);
  },
);
