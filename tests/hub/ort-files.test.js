import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Graph } from 'tenrec/graph';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { readCase } from '../support/case-reader.js';
import { runCase } from '../support/case-runner.js';
import { outputsMismatch } from '../support/compare.js';
import { ortFiles } from '../support/hub.js';
import { runOnPeer } from '../support/peer.js';
import { needsShared, sharedModels } from '../support/shared-models.js';

const kinds = {
  'the fixed style': (name) => `arm/${name}.ort`,
  'the runtime style': (name) => `arm/${name}.with_runtime_opt.ort`,
  "x86's own layout": (name) => `amd64/${name}.ort`,
};

test("the real models give their outputs as ONNX Runtime's converter writes them", needsShared, async (t) => {
  const folder = ortFiles(t, join(sharedFolder, 'models'));
  if (!folder) return;
  for (const model of sharedModels()) {
    for (const [kind, file] of Object.entries(kinds)) {
      await t.test(`${model.name} in ${kind}`, async () => {
        assert.ifError(await runCase(model, undefined, join(folder, file(model.name))));
      });
    }
    await t.test(`${model.name} saved as ONNX runs on onnxruntime-web`, async () => {
      const graph = await Graph.load(readFileSync(join(folder, `amd64/${model.name}.ort`)));
      const [{ feeds, expected }] = (await readCase(model)).dataSets;
      assert.ifError(outputsMismatch(await runOnPeer(graph.toOnnx(), feeds), expected, model.tolerance));
      graph.dispose();
    });
  }
});
