import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { loadGenerator } from 'tenrec/generate';
import { globals } from 'webgpu';
import { tenrecError } from '../support/fixtures.js';
import { countCalls } from '../support/gpu.js';
import { buildModel, typeNumber } from '../support/model-builder.js';
import { formula, noise } from '../support/tensors.js';
import { collect, toyDecoder, toyGreedy, toyRecurrentDecoder } from '../support/toy-decoders.js';

async function loaded(t, source, backend = 'webgpu') {
  const generator = await loadGenerator(source, { backend, threads: 1 });
  t.after(() => generator.dispose());
  return generator;
}

/** Each token's logits are its row of the table. */
function tableDecoder(table) {
  const { nodes, initializers } = formula('Gather(table, input_ids)', { table });
  nodes[0].outputs[0] = 'logits';
  const outputs = { logits: ['float32', ['batch', 'length', table.dims[1]]] };
  return buildModel({ inputs: { input_ids: ['int64', ['batch', 'length']] }, nodes, initializers, outputs });
}

test('sequences go on, go back and fork as on the CPU', async (t) => {
  for (const source of [
    toyDecoder(),
    toyDecoder({ type: 'float32', positions: 'position_ids' }),
    toyRecurrentDecoder(),
  ]) {
    const sequence = (await loaded(t, source)).createSequence();
    const check = async (stream, prompt) => {
      const expected = toyGreedy([...stream.tokens, ...prompt], 4);
      assert.deepEqual(await collect(stream.generate(prompt, { maxTokens: 4 })), expected);
    };
    await check(sequence, [3, 1, 4]);
    const clone = sequence.clone();
    sequence.truncate(4);
    await check(sequence, [9]);
    await check(clone, []);
    clone.truncate(clone.tokens.length - 1);
    await check(clone, []);
  }
});

test("the GPU samples the CPU's tokens, and reads back nothing but the token", async (t) => {
  const size = 1500;
  const logits = noise([size, size]).data.map((value, index) => (index % 97 === 0 ? -Infinity : 6 * value));
  const source = tableDecoder(tensor(logits, [size, size]));
  const [onCpu, onGpu] = [await loaded(t, source, 'cpu'), await loaded(t, source)];
  const copies = t.mock.method(globals.GPUCommandEncoder.prototype, 'copyBufferToBuffer');
  const settings = [
    {},
    { repetitionPenalty: 1.5 },
    { temperature: 1 },
    { temperature: 0.8, topK: 20 },
    { temperature: 0.7, topP: 0.6 },
    { temperature: 2, topK: 300, topP: 0.9, minP: 0.3, repetitionPenalty: 2 },
  ];
  for (const options of settings) {
    const generate = (generator) =>
      collect(generator.createSequence().generate([5], { ...options, seed: 7, maxTokens: 12 }));
    let tokens;
    const { mapAsync } = await countCalls(async () => {
      tokens = await generate(onGpu);
    });
    assert.deepEqual([tokens, mapAsync], [await generate(onCpu), 12], JSON.stringify(options));
  }
  // The other is the status, which says that nothing went wrong.
  assert.deepEqual(new Set(copies.mock.calls.map(({ arguments: [, , , , bytes] }) => bytes)), new Set([4, 32]));
});

test('the GPU chooses among logits as the output has them, where rounding makes two equal', async (t) => {
  const rows = Array.from({ length: 3 }, () => [0, 1, 1]);
  for (const type of ['float16', 'bfloat16']) {
    const { nodes, initializers } = formula(
      `Add(Cast(Gather(table, input_ids), to=${typeNumber(type)}), Cast(little, to=${typeNumber(type)}))`,
      { table: tensor(rows), little: tensor([0, 0, 2 ** -13]) },
    );
    nodes.at(-1).outputs[0] = 'logits';
    const inputs = { input_ids: ['int64', ['batch', 'length']] };
    const source = buildModel({ inputs, nodes, initializers, outputs: { logits: [type, ['batch', 'length', 3]] } });
    for (const backend of ['cpu', 'webgpu']) {
      const generator = await loaded(t, source, backend);
      const tokens = await collect(generator.createSequence().generate([0], { maxTokens: 2 }));
      assert.deepEqual(tokens, [1, 1], `${type} on ${backend}`);
    }
  }
});

test('`adjust` gets all the logits', async (t) => {
  const sequence = (await loaded(t, tableDecoder(noise([50, 50])))).createSequence();
  const adjust = (logits) => {
    logits[17] = 9;
  };
  assert.deepEqual(await collect(sequence.generate([1], { maxTokens: 2, adjust })), [17, 17]);
});

test('logits that leave no token are an error', async (t) => {
  const sequence = (
    await loaded(
      t,
      tableDecoder(
        tensor([
          [-Infinity, Number.NaN],
          [0, 0],
        ]),
      ),
    )
  ).createSequence();
  await assert.rejects(
    collect(sequence.generate([0], { maxTokens: 1 })),
    tenrecError('invalid-input', /no token can follow/),
  );
});
