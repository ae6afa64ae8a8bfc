import { join } from 'node:path';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { readCase } from '../support/case-reader.js';
import { hubCase } from '../support/hub.js';
import { needsShared, sharedModels } from '../support/shared-models.js';
import { assertLevelMemory, cycles } from '../support/soak.js';
import { noise } from '../support/tensors.js';

test('100,000 runs of silero-vad leave memory level', needsShared, async (t) => {
  const { modelBytes, dataSets } = await readCase(sharedModels().find(({ folder }) => folder.endsWith('silero-vad')));
  const { input, sr } = dataSets[0].feeds;
  const model = await load(modelBytes, { state: { stateN: 'state' } });
  t.after(() => model.dispose());
  let state;
  function step(index) {
    // A new stream every few seconds of sound.
    if (index % 100 === 0) {
      state?.dispose();
      state = model.createState();
    }
    return model[index % 2 === 0 ? 'run' : 'runSync']({ input, sr }, { state });
  }
  await assertLevelMemory(t, { count: 100_000, step, model });
});

test('10,000 runs of all-MiniLM-L6-v2 with random lengths leave memory level', async (t) => {
  const testCase = hubCase(t, 'all-MiniLM-L6-v2');
  if (!testCase) return;
  const model = await load(join(testCase.folder, 'model.onnx'), { threads: 1 });
  t.after(() => model.dispose());
  const longest = 256;
  const draws = noise([12_000]).data.values();
  function run(length) {
    const filled = (value) => tensor(new BigInt64Array(length).fill(value), [1, length]);
    return model.run({ input_ids: filled(2000n), attention_mask: filled(1n), token_type_ids: filled(0n) });
  }
  // Most are short, and every hundredth may have any length.
  const step = (index) =>
    run(Math.max(1, Math.ceil(Math.abs(draws.next().value) * (index % 100 === 0 ? longest : 16))));
  await run(longest);
  await assertLevelMemory(t, { count: 10_000, step, model });
});

for (const [name, step] of Object.entries(cycles)) {
  const count = name === 'on one thread' ? 1000 : 100;
  test(`${count} cycles of load and dispose ${name} leave memory level`, (t) => assertLevelMemory(t, { count, step }));
}
