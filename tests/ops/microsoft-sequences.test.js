// ONNX Runtime's own operators on sequences of tokens and of vectors, against onnxruntime-web.
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { checkLikePeer, checkRefusal } from '../support/like-peer.js';
import { float } from '../support/model-builder.js';
import { ints, noise } from '../support/tensors.js';
import { checkOperator, i32 } from '../support/typed-values.js';

const check = (op, ...rest) => checkLikePeer(`com.microsoft.${op}`, ...rest);
const refuse = (op, ...rest) => checkRefusal(`com.microsoft.${op}`, ...rest);
const exactly = { tolerance: { rtol: 0, atol: 0 } };

test('NGramRepeatBlock', async () => {
  const ids = ints([1, 2, 3, 1, 2, 4, 1, 2, 5, 5, 5, 0, 3, 5, 5, 5], [2, 8]);
  for (const ngram_size of [1, 2, 3, 4, 8, 9, 12, 2 ** 40]) {
    await check('NGramRepeatBlock', [ids, noise([2, 6])], { ngram_size }, exactly);
  }
  await refuse('NGramRepeatBlock', [ids, noise([2, 5])], { ngram_size: 2 }, 'invalid-input', /token 5/);
  await refuse('NGramRepeatBlock', [ids, noise([3, 6])], { ngram_size: 2 }, 'invalid-input', /scores/);
});

test('BifurcationDetector', async () => {
  const source = ints([1, 5, 3, 4, 5, 3, 7, 8]);
  for (const [tokens, place, predictions] of [
    [[2], 0],
    [[9, 5, 3], 0],
    [[4, 5, 3], 0],
    [[8], 0],
    [[2], 4, [5, 3, 9, 8, 6]],
    [[2], 5, [3, 7, 8, 4]],
    [[2, 1], 8, [5]],
  ]) {
    const operands = [source, ints(tokens), ints([place], []), predictions && ints(predictions)];
    for (const attributes of [{}, { min_ngram_size: 2, max_ngram_size: 2 }]) {
      await check('BifurcationDetector', operands, attributes, { outputs: 2 });
    }
  }
  const beyond = [source, ints([2]), ints([9], []), ints([1])];
  await refuse('BifurcationDetector', beyond, {}, 'invalid-input', /place 9/, { outputs: 2 });
});

test('DynamicTimeWarping', async () => {
  const ties = tensor(noise([6, 9]).data.map(Math.round), [6, 9]);
  for (const costs of [noise([7, 12]), noise([1, 9, 4]), noise([1, 5]), noise([5, 1]), ties]) {
    await check('DynamicTimeWarping', [costs]);
  }
  await refuse('DynamicTimeWarping', [noise([2, 3, 4])], {}, 'invalid-input', /one matrix/);
});

test('WordConvEmbedding', async () => {
  const weights = [noise([4, 1, 2, 3]), noise([4]), noise([6, 3])];
  const words = i32([1, 2, 3, 4, 5, 3, 0, 0, 0, 0, 5, 4, 2, 0, -1], [3, 5]);
  await check('WordConvEmbedding', [words, ...weights]);
  await check('WordConvEmbedding', [words, ...weights], {
    embedding_size: 4,
    conv_window_size: 2,
    char_embedding_size: 3,
  });
  // ONNX Runtime writes nothing for an empty word.
  await checkOperator('com.microsoft.WordConvEmbedding', [i32([0, 2], [1, 2]), ...weights], {}, tensor([[0, 0, 0, 0]]));
  await refuse('WordConvEmbedding', [i32([1, 6], [1, 2]), ...weights], {}, 'invalid-input', /character 6/);
});

/** Four steps of two sequences, with 3 features, 6 hidden units, and a memory of five vectors of 2. */
function attentionLstm(directions, { isPlain, lengths = null, memoryLengths = null, mixes } = {}) {
  const each = (dims, seed) => noise([directions, ...dims], seed);
  const optional = (dims, seed) => (isPlain ? null : each(dims, seed));
  const cell = [each([24, 3 + (mixes ? 7 : 2)]), each([24, 6]), optional([48]), lengths];
  const states = [optional([2, 6], 1), optional([2, 6], 2), optional([18])];
  const attention = [each([6, 4]), each([2, 4]), each([4]), noise([2, 5, 2]), memoryLengths];
  return [noise([4, 2, 3]), ...cell, ...states, ...attention, mixes ? each([8, 7]) : null];
}

test('AttnLSTM', async () => {
  const lengths = { lengths: i32([4, 2]), memoryLengths: i32([3, 5]) };
  const activations = ['HardSigmoid', 'Softsign', 'ScaledTanh'];
  for (const [operands, attributes] of [
    [attentionLstm(1, { isPlain: true }), {}],
    [attentionLstm(1, { mixes: true, ...lengths }), { direction: 'reverse', input_forget: 1 }],
    [attentionLstm(2, { mixes: true, ...lengths }), { direction: 'bidirectional', clip: float(1) }],
    [attentionLstm(1), { activations, activation_alpha: [0.3, 0.9], activation_beta: [0.4, 1.5] }],
  ]) {
    await check('AttnLSTM', operands, { hidden_size: 6, ...attributes }, { outputs: 3 });
  }
  const tooLong = attentionLstm(1, { memoryLengths: i32([6, 1]) });
  await refuse('AttnLSTM', tooLong, { hidden_size: 6 }, 'invalid-input', /length 6/);
});
