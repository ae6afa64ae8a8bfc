import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load, tensor } from 'tenrec';
import { root } from '../lib/paths.js';

/** Classifies the sample digit with the embedded model. */
export async function classifyDigit() {
  const drawing = readFileSync(join(root, 'models/digit-sample.txt'), 'utf8');
  const pixels = Float32Array.from(drawing.replace(/\s/g, ''), (character) => '.+#'.indexOf(character) / 2);

  const model = await load(join(root, 'models/digits.onnx'));
  /** @type {{ probabilities: import('tenrec').Tensor<'float32'> }} */
  const { probabilities } = await model.run({ image: tensor(pixels, [1, 1, 28, 28]) });
  model.dispose();

  const highest = Math.max(...probabilities.data);
  console.log(drawing);
  console.log(`This is a ${probabilities.data.indexOf(highest)}, with probability ${(100 * highest).toFixed(1)}%.`);
  console.log('To run a model of your own: npm start -- model.onnx');
}
