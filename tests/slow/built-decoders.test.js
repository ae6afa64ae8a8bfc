// Tiny random decoders from onnxruntime-genai's model builder, against onnxruntime-web.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { loadPeer, toPeerFeeds } from '../../bench/peer.js';
import { outputsMismatch } from '../support/compare.js';
import { tinyDecoders } from '../support/hub.js';
import { count, ints } from '../support/tensors.js';

// A prompt, single tokens and a later chunk, which go well past the models' windows of 4.
const chunks = [6, 1, 1, 1, 1, 3, 1, 1];
// The peer needs a sliding cache to have its full size from the start.
const slidingCapacity = 6;

// The peer rounds to float16 between layers. The int4 models allow activations of 8 bits, which only Tenrec uses.
const tolerances = { fp32: 1e-4, fp16: 1e-2, int4: 0.1 };

const isCache = (name) => name.startsWith('past');
const presentOf = (name) => name.replace(/^past(_key_values)?/, 'present');

/** Zeros for each cache and recurrent state. The builder leaves the size of a head open in its inputs. */
function emptyCaches(model, capacity) {
  const zeros = ({ name, type, dims }) => {
    const headSize = model.outputs.find((output) => output.name === presentOf(name)).dims.at(-1);
    const sizes = { batch_size: 1, past_sequence_length: 0, past_sliding_length: capacity, kv_cache_dim: headSize };
    const shape = dims.map((dim) => sizes[dim] ?? dim);
    return [name, tensor(new (type === 'float16' ? Uint16Array : Float32Array)(count(shape)), shape, type)];
  };
  return Object.fromEntries(model.inputs.filter(({ name }) => isCache(name)).map(zeros));
}

function tokenFeeds(model, past, tokens) {
  const places = Array.from({ length: tokens }, (_, index) => past + index);
  const feeds = {
    input_ids: ints(
      places.map((place) => (place * 37 + 5) % 80),
      [1, tokens],
    ),
    attention_mask: ints(new Array(past + tokens).fill(1), [1, past + tokens]),
  };
  const rank = model.inputs.find(({ name }) => name === 'position_ids')?.dims.length;
  if (rank === 2) feeds.position_ids = ints(places, [1, tokens]);
  if (rank === 3)
    feeds.position_ids = ints(
      [1, 2, 3].flatMap((gap) => places.map((place) => place * gap)),
      [3, 1, tokens],
    );
  return feeds;
}

/** The logits of each chunk. `caches` are fed back by hand. */
async function decode(model, caches, run) {
  const logits = [];
  let past = 0;
  for (const tokens of chunks) {
    const outputs = await run({ ...tokenFeeds(model, past, tokens), ...caches });
    for (const name of Object.keys(caches)) caches[name] = outputs[presentOf(name)];
    logits.push(outputs.logits);
    past += tokens;
  }
  return logits;
}

/** The peer's float16 may come as a Float16Array. */
const fromPeer = ({ type, data, dims }) =>
  tensor(type === 'float16' ? new Uint16Array(data.buffer, data.byteOffset, data.length) : data, dims, type);

async function checkDecoder(t, folder, rtol) {
  const [file, twin] = [join(folder, 'model.onnx'), join(folder, 'twin.onnx')];
  const model = await load(file);
  t.after(() => model.dispose());
  const peer = await loadPeer(readFileSync(existsSync(twin) ? twin : file), 1);
  t.after(() => peer.release());
  const expected = await decode(model, emptyCaches(model, slidingCapacity), async (feeds) => {
    const outputs = Object.entries(await peer.run(toPeerFeeds(feeds)));
    return Object.fromEntries(outputs.map(([name, value]) => [name, fromPeer(value)]));
  });

  const state = Object.fromEntries(Object.keys(emptyCaches(model, 0)).map((name) => [presentOf(name), name]));
  const stateful = await load(file, { state });
  t.after(() => stateful.dispose());
  const unoptimized = await load(file, { state, optimize: false });
  t.after(() => unoptimized.dispose());
  for (const [way, runner, caches] of [
    ['by hand', model, emptyCaches(model, slidingCapacity)],
    ['by hand from empty caches', model, emptyCaches(model, 0)],
    ['with state', stateful, {}],
    ['with state, unoptimised', unoptimized, {}],
  ]) {
    const logits = await decode(model, caches, (feeds) => runner.runSync(feeds));
    const mismatch = outputsMismatch(logits, expected, { rtol, atol: 0, ofPeak: true });
    assert.ok(!mismatch, `${way}, chunk ${mismatch}`);
  }
}

test("the model builder's decoders follow onnxruntime-web", async (t) => {
  const root = tinyDecoders(t);
  if (!root) return;
  const architectures = readdirSync(root);
  assert.notEqual(architectures.length, 0);
  for (const architecture of architectures) {
    for (const target of readdirSync(join(root, architecture))) {
      const tolerance = tolerances[target.split('-')[1]];
      await t.test(`${architecture}, ${target}`, (t) => checkDecoder(t, join(root, architecture, target), tolerance));
    }
  }
});
