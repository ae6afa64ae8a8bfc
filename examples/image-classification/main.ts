import { load, toFloat32 } from 'tenrec';
import { fromImage, toImageData } from 'tenrec/image';
import { hubUrl, jsonFromHub } from '../shared/hub.js';
import { showBest, showProgress, showStatus } from '../shared/page.js';

const repository = 'onnx-community/mobilenetv4_conv_small.e2400_r224_in1k';
// A model must get its pictures at the size and with the colour statistics that it was trained on.
const size = { width: 224, height: 224 };
const colours = { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };

const input = document.querySelector('input') as HTMLInputElement;
const canvas = document.querySelector('canvas') as HTMLCanvasElement;

const [model, { id2label }] = await Promise.all([
  load(hubUrl(repository, 'onnx/model.onnx'), { cache: true, onProgress: showProgress }),
  jsonFromHub(repository, 'config.json'),
]);

function softmax(logits: Float32Array): Float32Array {
  const largest = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp(logit - largest));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

async function classify(file: File) {
  const pixels = fromImage(await createImageBitmap(file), { ...size, ...colours, fit: 'crop' });

  const start = performance.now();
  const results = await model.run({ [model.inputs[0].name]: pixels });
  showStatus(`Classified in ${Math.round(performance.now() - start)} ms`);

  const probabilities = softmax(toFloat32(results[model.outputs[0].name]));
  showBest(Array.from(probabilities, (score, index) => ({ text: id2label[index], score })));
  // Drawing the tensor shows what the model saw.
  canvas.getContext('2d')?.putImageData(toImageData(pixels, colours), 0, 0);
  canvas.hidden = false;
}

input.addEventListener('change', () => input.files?.[0] && classify(input.files[0]));
input.disabled = false;
showStatus('Choose a picture');
