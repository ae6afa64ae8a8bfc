// `tenrec/generate` on tiny random decoders from onnxruntime-genai's model builder.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, toFloat32 } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { tinyDecoders } from '../support/hub.js';
import { ints } from '../support/tensors.js';
import { collect } from '../support/toy-decoders.js';

/** Reads all the tokens again for each, from an empty state. */
function greedyWithoutCache(model, prompt, count) {
  const tokens = [...prompt];
  const rank = model.inputs.find(({ name }) => name === 'position_ids')?.dims.length;
  while (tokens.length < prompt.length + count) {
    const dims = [1, tokens.length];
    const places = tokens.map((_, place) => place);
    const feeds = {
      input_ids: ints(tokens, dims),
      attention_mask: ints(
        places.map(() => 1),
        dims,
      ),
    };
    if (rank)
      feeds.position_ids = rank === 2 ? ints(places, dims) : ints([places, places, places].flat(), [3, ...dims]);
    const { logits } = model.runSync(feeds, { state: model.createState() });
    const last = toFloat32(logits).subarray(-logits.dims.at(-1));
    tokens.push(last.indexOf(Math.max(...last)));
  }
  return tokens.slice(prompt.length);
}

async function checkGenerator(t, file) {
  const plain = await load(file);
  const pasts = plain.inputs.map(({ name }) => name).filter((name) => name.startsWith('past'));
  plain.dispose();
  const model = await load(file, {
    state: Object.fromEntries(pasts.map((name) => [name.replace(/^past(_key_values)?/, 'present'), name])),
  });
  const generator = await loadGenerator(file);
  t.after(() => [model, generator].map((each) => each.dispose()));
  async function check(sequence, prompt) {
    const expected = greedyWithoutCache(model, [...sequence.tokens, ...prompt], 4);
    assert.deepEqual(await collect(sequence.generate(prompt, { maxTokens: 4 })), expected);
  }
  const sequence = generator.createSequence();
  await check(sequence, [5, 42, 79, 36, 73, 30]);
  const clone = sequence.clone();
  sequence.truncate(7);
  await check(sequence, [11, 12]);
  await check(clone, []);
  clone.truncate(3);
  await check(clone, []);
}

test("the model builder's decoders generate the tokens of a run without a cache", async (t) => {
  const root = tinyDecoders(t);
  if (!root) return;
  for (const architecture of readdirSync(root)) {
    for (const target of readdirSync(join(root, architecture)))
      await t.test(`${architecture}, ${target}`, (t) =>
        checkGenerator(t, join(root, architecture, target, 'model.onnx')),
      );
  }
});
