import { type GpuTensor, load } from 'tenrec';
import { drawTensor, fromImage } from 'tenrec/image';
import { offerCamera } from '../shared/camera.js';
import { hubUrl } from '../shared/hub.js';
import { showProgress, showStatus } from '../shared/page.js';

const repository = 'onnx-community/mediapipe_selfie_segmentation';
const size = { width: 256, height: 256 };
// The mask goes from 0 to 1, and is drawn from dark grey to white.
const shades = { mean: 0.2, deviation: 0.8 };

const canvas = document.querySelector('canvas') as HTMLCanvasElement;

const model = await load(hubUrl(repository, 'onnx/model.onnx'), {
  backend: 'webgpu',
  cache: true,
  onProgress: showProgress,
});
const [input, output] = [model.inputs[0].name, model.outputs[0].name];

offerCamera(async (video) => {
  const start = performance.now();
  const pixels = fromImage(video, { ...size, gpu: model.gpu as GPUDevice });
  const results = await model.run<Record<string, GpuTensor>>({ [input]: pixels }, { keepOnGpu: [output] });
  await drawTensor(results[output], canvas, shades);
  // The garbage collector doesn't feel the GPU's memory fill.
  pixels.dispose();
  results[output].dispose();
  showStatus(`Segmented in ${Math.round(performance.now() - start)} ms`);
});
