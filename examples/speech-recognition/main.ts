import { addRow, showProgress, showStatus } from '../shared/page.js';
import { sampleRate, windowSamples } from './log-mel.js';
import { loadWhisper } from './whisper.js';

const input = document.querySelector('input') as HTMLInputElement;
const button = document.querySelector('button') as HTMLButtonElement;

const transcribe = await loadWhisper(showProgress);

/** The browser decodes any format that it can play, and resamples it. The channels are averaged. */
async function samplesOf(sound: Blob): Promise<Float32Array> {
  const audio = await new OfflineAudioContext(1, 1, sampleRate).decodeAudioData(await sound.arrayBuffer());
  const channels = Array.from({ length: audio.numberOfChannels }, (_, index) => audio.getChannelData(index));
  return channels[0].map((_, time) => channels.reduce((sum, channel) => sum + channel[time], 0) / channels.length);
}

function setBusy(isBusy: boolean) {
  input.disabled = button.disabled = isBusy;
}

async function show(sound: Blob) {
  setBusy(true);
  showStatus('Transcribing');
  try {
    const start = performance.now();
    const samples = await samplesOf(sound);
    for (let first = 0; first < samples.length; first += windowSamples) {
      const row = addRow('…');
      for await (const text of transcribe(samples.subarray(first, first + windowSamples))) row.textContent = text;
    }
    const seconds = (performance.now() - start) / 1000;
    showStatus(`Transcribed ${(samples.length / sampleRate).toFixed(1)} s of sound in ${seconds.toFixed(1)} s`);
  } finally {
    setBusy(false);
  }
}

async function record() {
  setBusy(true);
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).finally(() => setBusy(false));
  const recorder = new MediaRecorder(stream);
  recorder.ondataavailable = ({ data }) => {
    for (const track of stream.getTracks()) track.stop();
    Object.assign(button, { textContent: 'Record', onclick: record });
    show(data);
  };
  recorder.start();
  input.disabled = true;
  Object.assign(button, { textContent: 'Stop', onclick: () => recorder.stop() });
  showStatus('Recording');
}

input.onchange = () => input.files?.[0] && show(input.files[0]);
button.onclick = record;
setBusy(false);
showStatus('Ready');
