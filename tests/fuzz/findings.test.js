import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'tenrec';
import { runOnMadeUpInputs } from '../../dist/cli/made-up-inputs.js';
import { findings } from './findings.js';

async function loadAndRun({ model: bytes, options }) {
  const model = await load(bytes, options);
  try {
    await runOnMadeUpInputs(model);
  } finally {
    model.dispose();
  }
}

for (const finding of findings) {
  const { name, refusal } = finding;
  test(`${name} ${refusal ? 'is refused' : 'runs'}`, () =>
    refusal ? assert.rejects(loadAndRun(finding), refusal) : assert.doesNotReject(loadAndRun(finding)));
}
