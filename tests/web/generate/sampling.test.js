import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadGenerator } from 'tenrec/generate';
import { penalised, sample } from '../../../dist/generate/sampling.js';
import { noise } from '../../support/tensors.js';
import { collect, toyDecoder, toyGreedy } from '../../support/toy-decoders.js';

const defaults = { temperature: 1, topK: Infinity, topP: 1, minP: 0, repetitionPenalty: 1, seed: 1 };

/** By the book: sort, and cut. */
function probabilities(logits, { temperature, topK, topP, minP }) {
  const peak = Math.max(...logits);
  const sorted = Array.from(logits, (logit, id) => ({ id, weight: Math.exp((logit - peak) / temperature) })).sort(
    (a, b) => b.weight - a.weight,
  );
  const sum = (items) => items.reduce((total, { weight }) => total + weight, 0);
  const top = sorted.slice(0, topK);
  const kept = top.filter(({ weight }, rank) => sum(top.slice(0, rank)) < topP * sum(top) && weight >= minP);
  return new Map(kept.map(({ id, weight }) => [id, weight / sum(kept)]));
}

for (const settings of [
  {},
  { temperature: 0.3 },
  { topK: 7 },
  { topP: 0.6 },
  { minP: 0.2 },
  { temperature: 2, topK: 30, topP: 0.8, minP: 0.3 },
]) {
  test(`tokens are drawn with the right probabilities at ${JSON.stringify(settings)}`, () => {
    const logits = noise([200]).data.map((value) => 6 * value);
    const sampling = { ...defaults, ...settings };
    const expected = probabilities(logits, sampling);
    const draws = 20_000;
    const counts = new Map();
    for (let position = 0; position < draws; position++) {
      const token = sample(logits, sampling, position);
      counts.set(token, (counts.get(token) ?? 0) + 1);
    }
    assert.deepEqual(
      [...counts.keys()].filter((token) => !expected.has(token)),
      [],
    );
    for (const [token, probability] of expected) {
      const [count, mean] = [counts.get(token) ?? 0, probability * draws];
      assert.ok(
        Math.abs(count - mean) < 5 * Math.sqrt(mean) + 2,
        `token ${token} came ${count} times, not about ${mean}`,
      );
    }
  });
}

test('tokens too unlikely to be drawn still count towards topP', () => {
  // The tail is 4% of the whole, and without it the first token alone would reach topP.
  const logits = Float32Array.from({ length: 1002 }, (_, token) => Math.log([0.885, 0.075][token] ?? 0.00004));
  const drawn = Array.from({ length: 500 }, (_, position) => sample(logits, { ...defaults, topP: 0.9 }, position));
  assert.deepEqual(new Set(drawn), new Set([0, 1]));
});

test('ties, masks, NaN and extreme temperatures give a token that may be drawn', () => {
  const drawn = (logits, settings) =>
    new Set(
      Array.from({ length: 200 }, (_, position) =>
        sample(Float32Array.from(logits), { ...defaults, ...settings }, position),
      ),
    );
  assert.deepEqual(drawn([1, 1, 1], { topP: 0.1 }), new Set([0, 1, 2]));
  for (const settings of [
    {},
    { topK: 3 },
    { topP: 0.99 },
    { temperature: 1e308 },
    { temperature: 5e-324 },
    { minP: 1 },
  ]) {
    assert.deepEqual(drawn([-Infinity, 2, NaN, 2, -Infinity], settings), new Set([1, 3]), JSON.stringify(settings));
  }
  assert.deepEqual(drawn([1, 3, 2], { topP: 1e-300 }), new Set([1]));
});

test('the penalty lowers each token of the sequence once, whatever its sign', () =>
  assert.deepEqual(penalised(Float32Array.of(4, -4, 4), [0, 1, 0], 2), Float32Array.of(2, -8, 4)));

test('a seed draws the same tokens: again, in a worker, and in two loops', async (t) => {
  const generators = await Promise.all([loadGenerator(toyDecoder()), loadGenerator(toyDecoder(), { worker: true })]);
  t.after(() => generators.map((generator) => generator.dispose()));
  const options = { maxTokens: 20, temperature: 1, topP: 0.9, repetitionPenalty: 1.2, seed: 5 };
  const draw = (generator, changes) => collect(generator.createSequence().generate([1], { ...options, ...changes }));
  const tokens = await draw(generators[0]);
  for (const generator of generators) assert.deepEqual(await draw(generator), tokens);
  assert.deepEqual(await draw(generators[1], { adjust() {} }), tokens);
  const sequence = generators[0].createSequence();
  for (const prompt of [[1], []]) await collect(sequence.generate(prompt, { ...options, maxTokens: 10 }));
  assert.deepEqual(sequence.tokens, [1, ...tokens]);
  assert.notDeepEqual(await draw(generators[0], { seed: 6 }), tokens);
  assert.notDeepEqual(await draw(generators[0], { seed: undefined }), await draw(generators[0], { seed: undefined }));
  assert.deepEqual(await draw(generators[0], { temperature: undefined, repetitionPenalty: 1 }), toyGreedy([1], 20));
});
