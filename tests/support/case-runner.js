// Runs one case on Tenrec. Works in Node.js and in browsers.
import { load } from 'tenrec';
import { readCase } from './case-reader.js';
import { outputsMismatch } from './compare.js';

/** Returns why the case fails, or undefined if it passes. `options` are those of `load`. `source` replaces its model. */
export async function runCase(testCase, options, source = `${testCase.folder}/model.onnx`) {
  let model;
  try {
    const { dataSets } = await readCase(testCase);
    if (dataSets.length === 0) return 'the case has no test_data_set folder';
    model = await load(source, options);
    // The second round finds what a run leaves behind in a cached plan.
    for (const round of ['', 'on a second run, ']) {
      for (const { feeds, expected } of dataSets) {
        const mismatch = outputsMismatch(await model.run(feeds), expected, testCase.tolerance);
        if (mismatch) return `${round}output ${mismatch}`;
      }
    }
    return undefined;
  } catch (error) {
    return String(error);
  } finally {
    model?.dispose();
  }
}
