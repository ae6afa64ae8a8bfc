// ONNX's early experimental operators, against onnxruntime-web.
import { test } from 'node:test';
import { checkLikePeer, checkRefusal } from '../support/like-peer.js';
import { float } from '../support/model-builder.js';
import { ints, noise } from '../support/tensors.js';

const image = noise([2, 3, 5, 6]);
const parameters = { alpha: 1.5, beta: -0.25 };

for (const [op, operands, ...variants] of [
  ['Affine', [image], {}, parameters],
  ['Scale', [image], { scale: 2.5 }],
  ['ScaledTanh', [image], parameters],
  ['ParametricSoftplus', [image], parameters, { alpha: 0.5, beta: float(200) }],
  ['ImageScaler', [image], { scale: 0.5, bias: [1.5, -2, 3] }, { bias: [0.5, 0, 0] }],
  ['Crop', [image], { border: [1, 2, 3, 0] }, { border: [2, 1, 0, 0], scale: [4, 3] }, { border: [3, 0, 3, 0] }],
  ['DynamicSlice', [image, ints([1, -4]), ints([9, -1]), ints([1, 3])], {}],
  ['DynamicSlice', [image, ints([1, 0]), ints([2, 2])], {}],
  ['MeanVarianceNormalization', [image], {}, { across_channels: 1 }, { normalize_variance: 0 }],
  ['MeanVarianceNormalization', [noise([3, 4, 5])], { across_channels: 1, normalize_variance: 0 }, {}],
]) {
  test(`${op} of ${operands.length} operands, the first of rank ${operands[0].dims.length}`, async () => {
    for (const attributes of variants) await checkLikePeer(op, operands, attributes, { opset: 7 });
  });
}

const refuse = (...parts) => checkRefusal(...parts, { opset: 7 });

test('ImageScaler needs a bias for each channel, and Crop a border inside the image', async () => {
  await refuse('ImageScaler', [image], { bias: [0.5] }, 'invalid-input', /bias has the shape/);
  await refuse('Crop', [image], { border: [1, 1] }, 'invalid-model', /border/);
  await refuse('Crop', [image], { border: [-1, 0, 0, 0] }, 'invalid-input', /border/);
  await refuse('Crop', [image], { border: [4, 0, 4, 0] }, 'invalid-input', /shape/);
  await refuse('Crop', [image], { border: [1, 1, 0, 0], scale: [5, 5] }, 'invalid-input', /border/);
});

test('from opset 10 their names are free for custom operators', () =>
  checkRefusal('Scale', [image], {}, 'unsupported', /doesn't support: Scale/, { opset: 10 }));
