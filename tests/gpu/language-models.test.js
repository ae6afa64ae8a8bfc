// Large downloads, so only tests/slow/gpu.test.js runs these.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadGenerator } from 'tenrec/generate';
import { Graph } from 'tenrec/graph';
import { loadWithCache, TenrecDecoder } from '../../bench/decoders.js';
import { readCase } from '../support/case-reader.js';
import { countCalls, isThorough } from '../support/gpu.js';
import { hubCase, recipeFolder, tinyDecoders } from '../support/hub.js';
import { rowCosines } from '../support/similarity.js';
import { ints } from '../support/tensors.js';
import { collect } from '../support/toy-decoders.js';

const backends = ['cpu', 'webgpu'];

/** Runs `use` on a generator for each back end. They must give the same. */
async function checkAlike(source, use) {
  const results = [];
  for (const backend of backends) {
    const generator = await loadGenerator(source, { backend });
    results.push(await use(generator, backend).finally(() => generator.dispose()));
  }
  assert.deepEqual(results[1], results[0]);
}

/** Only the CPU takes up a model's offer to round them. */
async function withFloatActivations(file) {
  const graph = await Graph.load(file);
  for (const node of graph.nodes) if (node.op === 'MatMulNBits') node.attributes.set('accuracy_level', 0);
  const bytes = graph.toOnnx();
  graph.dispose();
  return bytes;
}

async function converse(sequence, prompt) {
  const first = await collect(sequence.generate(prompt, { maxTokens: 5 }));
  sequence.truncate(prompt.length + 2);
  return [first, await collect(sequence.generate([11, 12], { maxTokens: 4 }))];
}

for (const name of isThorough ? ['smollm2-135m-q4', 'smollm2-135m-traced-q4'] : []) {
  test(`a token of ${name} takes one readback and at most 500 dispatches, and makes nothing`, async (t) => {
    const folder = recipeFolder(t, name);
    if (!folder) return;
    const file = join(folder, 'model.onnx');
    await checkAlike(file, async (generator, backend) => {
      const { heap, gpu } = generator.memory;
      const sequence = generator.createSequence();
      await collect(sequence.generate([504, 3575, 282, 4649, 314], { maxTokens: 3 }));
      const counts = await countCalls(() => collect(sequence.generate([], { maxTokens: 1 })));
      if (backend === 'cpu') return sequence.tokens;
      t.diagnostic(`${counts.dispatchWorkgroups} dispatches, a heap of ${heap} bytes, and ${gpu} on the GPU.`);
      assert.ok(counts.dispatchWorkgroups <= 500 && heap < 64e6 && gpu <= 1.15 * statSync(file).size);
      assert.deepEqual(
        [counts.mapAsync, counts.createBindGroup, counts.createShaderModule, counts.createBuffer],
        [1, 0, 0, 0],
      );
      return sequence.tokens;
    });
  });

  test(`the logits of ${name} follow the CPU's over 200 tokens`, async (t) => {
    const testCase = hubCase(t, name);
    if (!testCase) return;
    const {
      dataSets: [{ feeds }],
    } = await readCase(testCase);
    const models = await Promise.all(backends.map((backend) => loadWithCache(testCase.folder, feeds, { backend })));
    t.after(() => models.map((model) => model.dispose()));
    const decoders = models.map((model) => new TenrecDecoder(model, feeds));
    let lowest = 1;
    for (const token of JSON.parse(readFileSync(join(testCase.folder, 'tokens.json'))).slice(0, 200)) {
      const [expected, actual] = await Promise.all(decoders.map((decoder) => decoder.read([token])));
      lowest = Math.min(lowest, ...rowCosines(actual.data, expected.data, expected.data.length));
    }
    t.diagnostic(`The lowest cosine is ${lowest}.`);
    assert.ok(decoders[1].length === 200 && lowest >= 0.9999);
  });
}

if (isThorough) {
  test("the model builder's decoders generate the CPU's tokens", async (t) => {
    const root = tinyDecoders(t);
    for (const architecture of root ? readdirSync(root) : []) {
      for (const target of readdirSync(join(root, architecture))) {
        const file = await withFloatActivations(join(root, architecture, target, 'model.onnx'));
        await t.test(`${architecture}, ${target}`, () =>
          checkAlike(file, (generator) => converse(generator.createSequence(), [5, 42, 79, 36, 73, 30])),
        );
      }
    }
  });

  test("T5 generates the CPU's tokens", async (t) => {
    const folder = recipeFolder(t, 't5-small');
    if (!folder) return;
    const sources = {
      encoder: join(folder, 'onnx/encoder_model.onnx'),
      decoder: join(folder, 'onnx/decoder_model_merged.onnx'),
    };
    const feeds = { input_ids: ints([13959, 1566, 12, 2968, 10, 37, 629, 19, 1627, 5, 1], [1, 11]) };
    await checkAlike(sources, (generator) => converse(generator.createSequence(feeds), [0]));
  });
}
