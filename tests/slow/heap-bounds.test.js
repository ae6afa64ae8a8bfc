import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'tenrec';
import { readCase } from '../support/case-reader.js';
import { hubCase } from '../support/hub.js';

const bounds = {
  'all-MiniLM-L6-v2': (file, arena) => 1.3 * file + arena + 8e6,
  resnet50: (file) => 2 * file,
};

for (const [name, bound] of Object.entries(bounds)) {
  test(`the heap of ${name} is little more than its weights after a run`, async (t) => {
    const testCase = hubCase(t, name);
    if (!testCase) return;
    const { modelBytes, dataSets } = await readCase(testCase);
    const model = await load(modelBytes);
    await model.run(dataSets[0].feeds);
    const { heap, arena } = model.memory;
    model.dispose();
    assert.ok(heap <= bound(modelBytes.length, arena), `a heap of ${heap} bytes for a file of ${modelBytes.length}`);
  });
}
