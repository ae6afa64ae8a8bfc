import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tensor } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { buildModel, node } from '../../support/model-builder.js';
import { formula, ints, noise } from '../../support/tensors.js';
import {
  collect,
  positionLimit,
  toyDecoder,
  toyGreedy,
  toyRecurrentDecoder,
  vocabularySize,
} from '../../support/toy-decoders.js';

const prompt = [3, 1, 4];
const expected = toyGreedy(prompt, 12);

async function start(t, options, bytes = toyDecoder()) {
  const generator = await loadGenerator(bytes, { threads: 1, ...options });
  t.after(() => generator.dispose());
  return { generator, sequence: generator.createSequence() };
}

for (const worker of [false, true]) {
  describe(worker ? 'in a worker' : 'on this thread', () => {
    test('a stop token ends the loop and joins the sequence, but is not yielded', async (t) => {
      const { sequence } = await start(t, { worker });
      const place = expected.findIndex((token, index) => index > 1 && expected.indexOf(token) === index);
      assert.deepEqual(
        await collect(sequence.generate(prompt, { stopTokens: [expected[place]] })),
        expected.slice(0, place),
      );
      assert.deepEqual(sequence.tokens, [...prompt, ...expected.slice(0, place + 1)]);
    });

    test('after a break or an abort, a sequence goes on where it was', async (t) => {
      for (const bytes of [toyDecoder(), toyRecurrentDecoder()]) {
        const { sequence } = await start(t, { worker }, bytes);
        for await (const _ of sequence.generate(BigInt64Array.from(prompt, BigInt)))
          if (sequence.tokens.length === 5) break;
        const controller = new AbortController();
        const aborted = async () => {
          for await (const _ of sequence.generate([], { signal: controller.signal }))
            if (sequence.tokens.length === 8) controller.abort('enough');
        };
        await assert.rejects(aborted, (reason) => reason === 'enough');
        await assert.rejects(
          collect(sequence.generate([1], { signal: controller.signal })),
          (reason) => reason === 'enough',
        );
        assert.deepEqual(await collect(sequence.generate([], { maxTokens: 7 })), expected.slice(5));
      }
    });

    test('an abort while a prompt is read leaves the prompt in the sequence', async (t) => {
      const { sequence } = await start(t, { worker });
      const long = Array.from({ length: 600 }, (_, index) => index % 7);
      const controller = new AbortController();
      const reading = sequence.generate(long, { signal: controller.signal }).next();
      controller.abort();
      await assert.rejects(reading, { name: 'AbortError' });
      assert.deepEqual(await collect(sequence.generate([], { maxTokens: 2 })), toyGreedy(long, 2));
    });

    test('bad prompts and options say what is wrong, and leave the sequence as it was', async (t) => {
      const { sequence } = await start(t, { worker });
      const refuses = (ids, options, message) =>
        assert.rejects(collect(sequence.generate(ids, options)), { code: 'invalid-input', message });
      await refuses([], {}, /both empty/);
      await collect(sequence.generate(prompt, { maxTokens: 2 }));
      for (const id of [vocabularySize, -1, 1.5, NaN, '2'])
        await refuses([1, id], {}, /at index 1, but the vocabulary's ids are 0 to 39/);
      await refuses('text', {}, /must be an array of token ids/);
      await refuses(Array(positionLimit).fill(1), {}, /limit of positions/);
      const bad = {
        maxTokens: -1,
        temperature: -1,
        topK: 1.5,
        topP: 0,
        minP: 2,
        repetitionPenalty: 0,
        seed: 0.5,
        adjust: 1,
        stopTokens: 2,
        signal: {},
      };
      for (const [name, value] of Object.entries(bad)) await refuses([1], { [name]: value }, new RegExp(`"${name}"`));
      await refuses([1], { top_p: 1 }, /Did you mean "topP"/);
      await refuses([1], { adjust: (logits) => logits.fill(-Infinity) }, /no token can follow/);
      for (const length of [-1, 6, 1.5]) assert.throws(() => sequence.truncate(length), { code: 'invalid-input' });
      assert.deepEqual(await collect(sequence.generate([], { maxTokens: 10 })), expected.slice(2));
    });

    test('a loop that reaches the limit of positions keeps what it has yielded', async (t) => {
      const { sequence } = await start(t, { worker });
      await assert.rejects(collect(sequence.generate(Array(positionLimit - 2).fill(1))), /limit of positions/);
      assert.equal(sequence.tokens.length, positionLimit + 1);
      sequence.truncate(2);
      assert.deepEqual(await collect(sequence.generate([], { maxTokens: 3 })), toyGreedy([1, 1], 3));
    });

    test('adjust sees the tokens and changes the logits, in place or not, now or later', async (t) => {
      const { sequence } = await start(t, { worker });
      const counting = (logits, tokens) => logits.set([Infinity], tokens.length);
      assert.deepEqual(
        await collect(sequence.generate([9], { maxTokens: 3, temperature: 1, adjust: counting })),
        [1, 2, 3],
      );
      const sevens = async (logits) => logits.map((_, id) => Number(id === 7));
      assert.deepEqual(await collect(sequence.generate([], { maxTokens: 2, adjust: sevens })), [7, 7]);
      await assert.rejects(collect(sequence.generate([], { adjust: () => assert.fail('mine') })), /mine/);
      assert.deepEqual(await collect(sequence.generate([], { maxTokens: 2 })), toyGreedy([9, 1, 2, 3, 7, 7], 2));
    });

    test('sequences may take turns, and a new loop or a truncation ends an open one', async (t) => {
      const { generator, sequence } = await start(t, { worker });
      const both = [sequence, generator.createSequence()].map((each, index) =>
        collect(each.generate([index], { maxTokens: 6 })),
      );
      assert.deepEqual(await Promise.all(both), [toyGreedy([0], 6), toyGreedy([1], 6)]);
      const open = sequence.generate();
      const pending = open.next();
      const clone = sequence.clone();
      sequence.truncate(1);
      assert.deepEqual(await pending, { done: true, value: undefined });
      assert.deepEqual(await collect(sequence.generate([2], { maxTokens: 3 })), toyGreedy([0, 2], 3));
      assert.deepEqual(await collect(clone.generate([], { maxTokens: 3 })), toyGreedy([0], 9).slice(6));
    });

    test('what is disposed says so', async (t) => {
      const { generator, sequence } = await start(t, { worker });
      const other = sequence.clone();
      sequence.dispose();
      await assert.rejects(collect(sequence.generate(prompt)), { code: 'disposed', message: /sequence/ });
      const pending = collect(other.generate(prompt));
      generator.dispose();
      await assert.rejects(pending, { code: 'disposed' });
      assert.throws(() => generator.createSequence(), { code: 'disposed', message: /generator/ });
      other.dispose();
    });
  });
}

test('a loop of short runs gives timers their turn', async (t) => {
  const { sequence } = await start(t, {}, wideDecoder(4));
  await assert.rejects(collect(sequence.generate([1], { signal: AbortSignal.timeout(1) })), { name: 'TimeoutError' });
});

/** Its cache takes `width` floats for each token, and the operator Count sees each token that it reads. */
function wideDecoder(width, counted = 'Identity') {
  const cache = (length) => ['float32', ['batch', length, width]];
  return buildModel({
    inputs: { input_ids: ['int64', ['batch', 'length']], past_0: cache('before') },
    initializers: { table: noise([5, width]), head: noise([width, 5]) },
    nodes: [
      node(counted, 'input_ids', 'ids'),
      node('Gather', ['table', 'ids'], 'rows'),
      node('Concat', ['past_0', 'rows'], 'present_0', { axis: 1 }),
      node('MatMul', ['rows', 'head'], 'logits'),
    ],
    outputs: { logits: ['float32', ['batch', 'length', 5]], present_0: cache('after') },
    opsets: { test: 1 },
  });
}

test('no token is read twice, and a long prompt is read in pieces', async (t) => {
  const reads = [];
  const run = ([ids]) => reads.push(ids.dims[1]) && [ids];
  const { sequence } = await start(
    t,
    { ops: [{ domain: 'test', name: 'Count', infer: (inputs) => inputs, run }] },
    wideDecoder(4, 'test.Count'),
  );
  await collect(sequence.generate(Array(600).fill(1), { maxTokens: 2 }));
  await collect(sequence.generate([1, 2], { maxTokens: 1 }));
  await collect(sequence.clone().generate([], { maxTokens: 1 }));
  sequence.truncate(100);
  await collect(sequence.generate([4], { maxTokens: 1 }));
  assert.deepEqual(reads.splice(0), [256, 256, 88, 1, 3, 1, 1]);

  await collect(sequence.generate([1, 2], { maxTokens: 0 }));
  for (let count = 0; count < 2; count++) await collect(sequence.clone().generate([3, 3], { maxTokens: 1 }));
  assert.deepEqual(reads.splice(0), [3, 2, 2]);

  const long = collect(sequence.generate(Array(900).fill(1)));
  sequence.truncate(1);
  await long;
  await collect(sequence.generate([2], { maxTokens: 1 }));
  assert.deepEqual(reads, [1]);
});

test('truncate and clone copy no cache', async (t) => {
  const cacheBytes = 200 * 2 ** 16 * 4;
  const { generator, sequence } = await start(t, {}, wideDecoder(2 ** 16));
  await collect(sequence.generate(Array(200).fill(1), { maxTokens: 3 }));
  const { heap } = generator.memory;
  const clones = Array.from({ length: 20 }, () => sequence.clone());
  await collect(clones[0].generate([], { maxTokens: 2 }));
  for (const clone of clones) clone.dispose();
  for (let round = 0; round < 3; round++) {
    sequence.truncate(190);
    await collect(sequence.generate([2], { maxTokens: 3 }));
  }
  assert.ok(generator.memory.heap < heap + cacheBytes / 2, `the heap grew from ${heap} to ${generator.memory.heap}`);
});

test('a model that changes its tables above some length never mixes the two', async (t) => {
  const table = (name, value) => ({ nodes: [node('Constant', [], name, { value: tensor([value]) })], outputs: [name] });
  const constants = { one: ints([1], []), four: ints([4], []), axis: ints([1]), head: tensor([[1, 0]]) };
  const { nodes, initializers } = formula(
    `present = Concat(past, Mul(Unsqueeze(Cast(input_ids, to=1), Add(axis, axis)), factor), axis=1);
     logits = MatMul(ReduceSum(present, axis), head); isLong = Greater(Gather(Shape(attention_mask), one), four)`,
    constants,
  );
  const ids = ['int64', [1, 'length']];
  const bytes = buildModel({
    inputs: { input_ids: ids, attention_mask: ['int64', [1, 'total']], past: ['float32', [1, 'before', 1]] },
    nodes: [
      ...nodes,
      node('If', 'isLong', 'factor', { then_branch: table('large', 10), else_branch: table('small', 1) }),
    ],
    initializers,
    outputs: ['logits', 'present'],
  });
  const { sequence } = await start(t, {}, bytes);
  const sums = [];
  const adjust = (logits) => {
    sums.push(logits[0]);
    logits[1] = Infinity;
  };
  await collect(sequence.generate([1, 1, 1], { maxTokens: 4, adjust }));
  for (const [length, prompt] of [
    [2, [1, 1, 1, 1]],
    [3, []],
  ]) {
    sequence.truncate(length);
    await collect(sequence.generate(prompt, { maxTokens: 1, adjust }));
  }
  assert.deepEqual(sums, [3, 4, 50, 60, 60, 3]);
});
