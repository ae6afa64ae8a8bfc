import { compileEngine } from 'tenrec';
import { fetchFromHub } from '../shared/hub.js';
import { addRow, showStatus } from '../shared/page.js';
import type { Frame, Setup } from './worklet.js';
// With this suffix, Vite bundles the worklet with what it imports, and gives its URL.
import workletUrl from './worklet.ts?worker&url';

const threshold = 0.5;
const longestPauseSeconds = 0.5;

const button = document.querySelector('button') as HTMLButtonElement;
const canvas = document.querySelector('canvas') as HTMLCanvasElement;
const chart = canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D;

const [bytes, module] = await Promise.all([
  fetchFromHub('onnx-community/silero-vad', 'onnx/model.onnx').then((response) => response.arrayBuffer()),
  compileEngine({ threads: 1 }),
]);

/** Calls `onFrame` for each 32 ms that the microphone hears. Resolves to a function that stops it. */
async function listen(onFrame: (frame: Frame) => void) {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const context = new AudioContext();
  await context.audioWorklet.addModule(workletUrl);
  const processorOptions: Setup = { bytes, module };
  const detector = new AudioWorkletNode(context, 'voice-detector', { processorOptions, numberOfOutputs: 0 });
  detector.onprocessorerror = ({ message }) => showStatus(message, true);
  detector.port.onmessage = ({ data }) => onFrame(data);
  context.createMediaStreamSource(stream).connect(detector);

  return () => {
    detector.port.close();
    for (const track of stream.getTracks()) track.stop();
    context.close();
  };
}

/** Scrolls the chart, and adds a bar at its end. */
function plot(probability: number) {
  const { width, height } = canvas;
  chart.putImageData(chart.getImageData(0, 0, width, height), -2, 0);
  chart.clearRect(width - 2, 0, 2, height);
  chart.fillStyle = getComputedStyle(canvas).color;
  chart.fillRect(width - 2, height, 2, -Math.max(1, probability * height));
}

let stop: (() => void) | undefined;
let speech: { start: number; end: number } | undefined;

function follow({ seconds, probability }: Frame) {
  plot(probability);
  if (probability > threshold) {
    speech = { start: speech?.start ?? seconds, end: seconds };
  } else if (speech && seconds - speech.end > longestPauseSeconds) {
    addRow(`Speech from ${speech.start.toFixed(1)} s to ${speech.end.toFixed(1)} s`);
    speech = undefined;
  }
  showStatus(speech ? 'Someone is speaking' : 'Nobody is speaking');
}

function offerToListen() {
  stop = speech = undefined;
  button.textContent = 'Listen';
  button.disabled = false;
  showStatus('The microphone is off');
}

button.addEventListener('click', async () => {
  if (stop) {
    stop();
    return offerToListen();
  }
  button.disabled = true;
  try {
    stop = await listen(follow);
    button.textContent = 'Stop';
  } finally {
    button.disabled = false;
  }
});
offerToListen();
