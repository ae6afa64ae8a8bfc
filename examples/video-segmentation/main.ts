import { type GpuTensor, load } from 'tenrec';
import { drawTensor, fromImage } from 'tenrec/image';
import { hubUrl } from '../shared/hub.js';
import { showProgress, showStatus } from '../shared/page.js';

const repository = 'onnx-community/mediapipe_selfie_segmentation';
const size = { width: 256, height: 256 };
// The mask goes from 0 to 1, and is drawn from dark grey to white.
const shades = { mean: 0.2, deviation: 0.8 };

const button = document.querySelector('button') as HTMLButtonElement;
const figure = document.querySelector('figure') as HTMLElement;
const video = document.querySelector('video') as HTMLVideoElement;
const canvas = document.querySelector('canvas') as HTMLCanvasElement;

const model = await load(hubUrl(repository, 'onnx/model.onnx'), {
  backend: 'webgpu',
  cache: true,
  onProgress: showProgress,
});
const [input, output] = [model.inputs[0].name, model.outputs[0].name];

async function segmentFrame() {
  const pixels = fromImage(video, { ...size, gpu: model.gpu as GPUDevice });
  const results = await model.run<Record<string, GpuTensor>>({ [input]: pixels }, { keepOnGpu: [output] });
  await drawTensor(results[output], canvas, shades);
  // The garbage collector doesn't feel the GPU's memory fill.
  pixels.dispose();
  results[output].dispose();
}

async function segmentWhileLive(camera: MediaStream) {
  video.srcObject = camera;
  await video.play();
  figure.hidden = false;
  while (camera.active) {
    const start = performance.now();
    await segmentFrame();
    showStatus(`Segmented in ${Math.round(performance.now() - start)} ms`);
    await new Promise(requestAnimationFrame);
  }
}

let camera: MediaStream | undefined;

function stopCamera() {
  for (const track of camera?.getTracks() ?? []) track.stop();
}

function offerToStart() {
  stopCamera();
  camera = undefined;
  figure.hidden = true;
  button.textContent = 'Start the camera';
  button.disabled = false;
  showStatus('The camera is off');
}

button.addEventListener('click', async () => {
  if (camera) return stopCamera();
  button.disabled = true;
  try {
    camera = await navigator.mediaDevices.getUserMedia({ video: true });
    button.textContent = 'Stop';
    button.disabled = false;
    await segmentWhileLive(camera);
  } finally {
    offerToStart();
  }
});
offerToStart();
