import { buildModel, node } from '../support/model-builder.js';
import { faceDetector, voiceDetector } from '../support/stand-ins.js';
import { formula } from '../support/tensors.js';

/** Its logits are the means of the three channels. */
const classifier = buildModel({
  inputs: { pixels: ['float32', [1, 3, 224, 224]] },
  ...formula('logits = Flatten(GlobalAveragePool(pixels))'),
  outputs: ['logits'],
});

const doubler = buildModel({ inputs: { x: ['float32', [1, 3]] }, ...formula('Mul(x, 2)'), outputs: ['y'] });

/** A language model's interface with two layers, whose caches hold the tokens. Its logits are the last cache. */
const caches = ['0.key', '0.value', '1.key', '1.value'];
const decoder = buildModel({
  inputs: {
    input_ids: ['int64', ['batch_size', 'sequence_length']],
    attention_mask: ['int64', ['batch_size', 'total_sequence_length']],
    ...Object.fromEntries(
      caches.map((name) => [`past_key_values.${name}`, ['float32', ['batch_size', 'past_sequence_length']]]),
    ),
  },
  nodes: [
    node('Cast', 'input_ids', 'tokens', { to: 1 }),
    ...caches.map((name) => node('Concat', [`past_key_values.${name}`, 'tokens'], `present.${name}`, { axis: 1 })),
    node('Identity', 'present.1.value', 'logits'),
  ],
  outputs: ['logits', ...caches.map((name) => `present.${name}`)],
});

/** What the docs' code may load, by its URL as written, besides the repository's own files. */
export const files = {
  '/models/classifier.onnx': classifier,
  'model.onnx': doubler,
  'model_q4.onnx': decoder,
  'silero-vad.onnx': voiceDetector,
  'ultraface.onnx': faceDetector,
};
