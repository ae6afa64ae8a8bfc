import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'tenrec';
import { isLeftOut } from '../conformance/left-out.js';
import { readCase } from '../support/case-reader.js';
import { valueMismatch } from '../support/compare.js';
import { onnxCases } from '../support/onnx-cases.js';

test("each output of ONNX's cases is the same when it alone is asked for", async (t) => {
  const cases = onnxCases(t)?.filter(
    ({ name, dataSets }) => dataSets[0].outputs.length > 1 && !name.includes('expanded') && !isLeftOut({ name }),
  );
  if (!cases) return;
  assert.ok(cases.length > 100, `only ${cases.length} cases have several outputs`);
  for (const each of cases) {
    const { modelBytes, dataSets } = await readCase(each);
    const [{ feeds, expected }] = dataSets;
    for (const output of Object.keys(expected)) {
      const model = await load(modelBytes, { outputs: [output], threads: 1 });
      assert.equal(valueMismatch(model.runSync(feeds)[output], expected[output]), undefined, `${each.name}: ${output}`);
      model.dispose();
    }
  }
});
