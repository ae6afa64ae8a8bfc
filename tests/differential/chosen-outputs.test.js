import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'tenrec';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { isLeftOut } from '../conformance/left-out.js';
import { findCases } from '../support/case-finder.js';
import { readCase } from '../support/case-reader.js';
import { valueMismatch } from '../support/compare.js';
import { needsShared } from '../support/shared-models.js';

test("each output of ONNX's cases is the same when it alone is asked for", needsShared, async () => {
  const cases = findCases(join(sharedFolder, 'onnx-tests')).filter(
    ({ name, dataSets }) => dataSets[0].outputs.length > 1 && !name.includes('expanded') && !isLeftOut({ name }),
  );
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
