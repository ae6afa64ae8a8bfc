import { buildModel } from '../support/model-builder.js';
import { faceDetector, voiceDetector } from '../support/stand-ins.js';
import { formula } from '../support/tensors.js';
import { toyDecoder, toyEncoder, toyMergedDecoder } from '../support/toy-decoders.js';

/** Its logits are the means of the three channels. */
const classifier = buildModel({
  inputs: { pixels: ['float32', [1, 3, 224, 224]] },
  ...formula('logits = Flatten(GlobalAveragePool(pixels))'),
  outputs: ['logits'],
});

const doubler = buildModel({ inputs: { x: ['float32', [1, 3]] }, ...formula('Mul(x, 2)'), outputs: ['y'] });

/** These two stand for TFLite files, as they are once converted. */
const landmarks = buildModel({
  inputs: { input_1: ['float32', [1, 192, 192, 3]] },
  ...formula('Relu(input_1)'),
  outputs: ['y'],
});
const quantised = buildModel({
  properties: { 'tenrec.quantization:y': '{ "scale": [0.00390625], "zeroPoint": [-128] }' },
  inputs: { x: ['int8', [1, 10]] },
  ...formula('Identity(x)'),
  outputs: ['y'],
});

/** What the docs' code may load, by its URL as written, besides the repository's own files. */
export const files = {
  '/models/classifier.onnx': classifier,
  'classifier_int8.tflite': quantised,
  'face_landmark.tflite': landmarks,
  'model.onnx': doubler,
  'model_q4.onnx': toyDecoder(),
  'encoder_model.onnx': toyEncoder(),
  'decoder_model_merged.onnx': toyMergedDecoder({ hasEncoder: true }),
  'silero-vad.onnx': voiceDetector,
  'ultraface.onnx': faceDetector,
};
