import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { buildModel, node } from '../../support/model-builder.js';
import { formula, ints, noise } from '../../support/tensors.js';
import * as toy from '../../support/toy-decoders.js';

const { collect, toyGreedy } = toy;
const source = [7, 8, 9];
const seq2seq = { hasEncoder: true };
const unmasked = { isCausal: false };

const forms = {
  'a mask alone': () => toy.toyDecoder(),
  position_ids: () => toy.toyDecoder({ positions: 'position_ids' }),
  cache_position: () => toy.toyDecoder({ positions: 'cache_position' }),
  'recurrent state': toy.toyRecurrentDecoder,
  'no cache': () => toy.toyFirstDecoder(),
  'two merged decoders': () => toy.toyMergedDecoder(),
  'a merged decoder without a causal mask': () => toy.toyMergedDecoder(unmasked),
  'two decoders': () => ({ decoder: toy.toyFirstDecoder(), decoderWithPast: toy.toyDecoderWithPast(unmasked) }),
  'an encoder': () => ({ encoder: toy.toyEncoder(), decoder: toy.toyMergedDecoder(seq2seq) }),
  'an encoder and no cache': () => ({ encoder: toy.toyEncoder(), decoder: toy.toyFirstDecoder(seq2seq) }),
  'an encoder and two decoders': () => ({
    encoder: toy.toyEncoder(),
    decoder: toy.toyFirstDecoder(seq2seq),
    decoderWithPast: toy.toyDecoderWithPast(seq2seq),
  }),
};

async function checkForm(t, sources, options) {
  const generator = await loadGenerator(sources, { threads: 1, ...options });
  t.after(() => generator.dispose());
  assert.equal(generator.vocabularySize, toy.vocabularySize);
  const encoded = sources.encoder ? source : undefined;
  const sequence = generator.createSequence(encoded && { input_ids: ints(source, [1, 3]) });
  async function check(continued, prompt, maxTokens) {
    const before = [...continued.tokens, ...prompt];
    const tokens = await collect(continued.generate(prompt, { maxTokens }));
    assert.deepEqual(tokens, toyGreedy(before, maxTokens, encoded));
    assert.deepEqual(continued.tokens, [...before, ...tokens]);
  }
  await check(sequence, [3, 1, 4], 5);
  await check(sequence, [1, 5, 9, 2], 4);
  const clone = sequence.clone();
  sequence.truncate(6);
  await check(sequence, [], 3);
  await check(clone, [6], 3);
  await check(sequence, [5, 3], 3);
  clone.truncate(0);
  // Longer than a chunk.
  await check(
    clone,
    Array.from({ length: 300 }, (_, index) => index % 31),
    2,
  );
}

for (const [name, make] of Object.entries(forms)) {
  test(`a model with ${name} gives the tokens of a run without a cache, after truncate and clone too`, (t) =>
    checkForm(t, make()));
}

for (const name of ['position_ids', 'recurrent state', 'an encoder and two decoders']) {
  test(`so does one with ${name} in a worker`, (t) => checkForm(t, forms[name](), { worker: true }));
}

test('so does one that is not optimised', (t) => checkForm(t, forms['an encoder'](), { optimize: false }));

test('float16 caches and logits serve', async (t) => {
  const generator = await loadGenerator(toy.toyDecoder({ type: 'float16' }));
  t.after(() => generator.dispose());
  const errors = [];
  const adjust = (logits, tokens) =>
    void errors.push(...toy.toyLogits(tokens).map((logit, id) => Math.abs(logit - logits[id])));
  await collect(generator.createSequence().generate([3, 1, 4], { maxTokens: 4, adjust }));
  assert.equal(errors.length, 4 * toy.vocabularySize);
  assert.ok(Math.max(...errors) < 0.01);
});

test('an input that is not understood is named, and an option supplies it', async (t) => {
  const bytes = toy.toyDecoder({ positions: 'where', extra: { style: ['float32', [2]] } });
  await assert.rejects(loadGenerator(bytes), { code: 'invalid-input', input: 'where', message: /"where".*"inputs"/ });
  await assert.rejects(loadGenerator(bytes, { inputs: { where: 'place' } }), { message: /option "inputs" must be/ });
  await checkForm(t, bytes, { inputs: { where: 'positions', style: tensor([1, 2]) } });
});

test('a decoder that lacks its encoder says so', () =>
  assert.rejects(loadGenerator(toy.toyMergedDecoder(seq2seq)), {
    input: 'encoder_hidden_states',
    message: /\{ encoder, decoder \}/,
  }));

test('sources and feeds of the wrong kind are refused', async (t) => {
  await assert.rejects(loadGenerator({ encoder: toy.toyEncoder() }), { code: 'invalid-input', message: /no decoder/ });
  await assert.rejects(loadGenerator({ decoder: toy.toyDecoder(), encoders: '' }), { message: /"encoders"/ });
  await assert.rejects(loadGenerator(toy.toyDecoder(), { wroker: true }), { message: /Did you mean "worker"/ });
  const [plain, paired] = await Promise.all([loadGenerator(toy.toyDecoder()), loadGenerator(forms['an encoder']())]);
  t.after(() => [plain, paired].map((generator) => generator.dispose()));
  assert.throws(() => plain.createSequence({}), { code: 'invalid-input', message: /no encoder/ });
  assert.throws(() => paired.createSequence(), { code: 'invalid-input', message: /encoder's inputs/ });
  await assert.rejects(collect(paired.createSequence({ input_ids: ints([1, 2], [2, 1]) }).generate([0])), /batch of 2/);
});

test("an encoder's mask is heeded, and its inputs are copied at once", async (t) => {
  const generator = await loadGenerator(forms['an encoder']());
  t.after(() => generator.dispose());
  const feeds = { input_ids: ints([7, 8, 9], [1, 3]), attention_mask: ints([1, 0, 1], [1, 3]) };
  const sequence = generator.createSequence(feeds);
  feeds.input_ids.data.fill(0n);
  assert.deepEqual(await collect(sequence.generate([0], { maxTokens: 6 })), toyGreedy([0], 6, [7, 9]));
});

test('progress goes over all the files, and ends once', async () => {
  const sources = forms['an encoder']();
  const reports = [];
  (await loadGenerator(sources, { onProgress: (progress) => reports.push(progress) })).dispose();
  const total = sources.encoder.length + sources.decoder.length;
  assert.deepEqual(
    reports.filter((report) => report.loaded === report.total),
    [{ loaded: total, total }],
  );
});

test("a prompt's logits are computed for its last position alone", async (t) => {
  const size = 50_000;
  const logits = (to) => [
    node('MatMul', ['hidden', 'head'], `${to}.raw`),
    node('Add', [`${to}.raw`, 'bias'], `${to}.biased`),
    node('Tanh', `${to}.biased`, to),
  ];
  const branch = (to) => ({ nodes: logits(to), outputs: [to] });
  for (const tail of [
    logits('logits'),
    [node('If', 'use_cache_branch', 'logits', { then_branch: branch('a'), else_branch: branch('b') })],
  ]) {
    const bytes = buildModel({
      inputs: { input_ids: ['int64', ['batch', 'length']], use_cache_branch: ['bool', [1]] },
      initializers: { table: noise([size, 4]), head: noise([4, size]), bias: noise([size]) },
      nodes: [node('Gather', ['table', 'input_ids'], 'hidden'), ...tail],
      outputs: ['logits'],
    });
    const [generator, model] = await Promise.all([loadGenerator(bytes), load(bytes)]);
    t.after(() => [generator, model].map((each) => each.dispose()));
    const prompt = Array.from({ length: 200 }, (_, index) => index);
    const expected = model.runSync({ input_ids: ints([199], [1, 1]), use_cache_branch: tensor([false]) }).logits.data;
    const seen = [];
    await collect(
      generator.createSequence().generate(prompt, { maxTokens: 1, adjust: (given) => seen.push(given.slice()) }),
    );
    assert.deepEqual(seen, [expected]);
    assert.ok(generator.memory.heap < (prompt.length * size * 4) / 4, `the heap has ${generator.memory.heap} bytes`);
  }
});

const lengthOf = (name, axis) => `Gather(Shape(${name}), ${axis})`;
const small = {
  table: noise([10, 4]),
  head: noise([4, 10], 2),
  places: noise([8, 4], 3),
  zero: ints([0]),
  one: ints([1]),
};
const smallModel = (source, more) =>
  buildModel({
    inputs: { input_ids: ['int64', ['batch', 'length']], ...more },
    ...formula(source, small),
    outputs: more ? ['logits', 'present'] : ['logits'],
  });

test('logits of any shape give the token after the last position', async () => {
  const all = 'MatMul(Gather(table, input_ids), head)';
  const tokens = [];
  for (const logits of [all, `Squeeze(${all}, zero)`, `Unsqueeze(${all}, zero)`, `Transpose(${all}, perm=[1,0,2])`]) {
    const generator = await loadGenerator(smallModel(`logits = ${logits}`));
    tokens.push(await collect(generator.createSequence().generate([1, 2, 3, 4], { maxTokens: 3 })));
    generator.dispose();
  }
  assert.deepEqual(tokens, Array(4).fill(tokens[0]));
});

test("the last row of a sliced table of positions doesn't serve several tokens", async (t) => {
  const before = lengthOf('past', 'one');
  const source = `rows = Add(Gather(table, input_ids), Slice(places, ${before}, Add(${before}, ${lengthOf('input_ids', 'one')}), zero));
    present = Concat(past, rows, axis=1); logits = MatMul(rows, head)`;
  const generator = await loadGenerator(smallModel(source, { past: ['float32', ['batch', 'before', 4]] }));
  t.after(() => generator.dispose());
  const sequence = generator.createSequence();
  await collect(sequence.generate([1, 2, 3, 4, 5, 6, 7], { maxTokens: 0 }));
  await assert.rejects(collect(sequence.generate([1, 2, 3], { maxTokens: 1 })), /limit of positions/);
  assert.equal((await collect(sequence.generate([1], { maxTokens: 1 }))).length, 1);
});

test('options that name what the model lacks are refused, and so is a second decoder that it has no use for', async (t) => {
  for (const options of [{ inputs: { nope: 'mask' } }, { state: { logits: 'nope' } }, { dims: { nope: 3 } }]) {
    await assert.rejects(loadGenerator(toy.toyDecoder(), options), { code: 'invalid-input', message: /"nope"/ });
  }
  await assert.rejects(
    loadGenerator({ decoder: toy.toyMergedDecoder(), decoderWithPast: toy.toyDecoderWithPast() }),
    /leave out decoderWithPast/,
  );
  const generator = await loadGenerator(forms['an encoder'](), { worker: true });
  t.after(() => generator.dispose());
  await assert.rejects(
    collect(
      generator
        .createSequence({ input_ids() {} })
        .clone()
        .generate([0]),
    ),
    { code: 'invalid-input' },
  );
});
