import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { needsChromium } from '../support/browser.js';
import { temporaryFolder } from '../support/fixtures.js';
import { hubCase, hubFolder } from '../support/hub.js';
import { needsShared } from '../support/shared-models.js';
import { tracksFace } from './face-tracking.js';
import { segmentsVideo, wallKey } from './live-video.js';
import { openExample, serveExamples, servers } from './pages.js';

const tokenizerFiles = ['tokenizer.json', 'tokenizer_config.json'];
const pathsIn = (folder, files) => Object.fromEntries(files.map((file) => [file, join(folder, file)]));
const microphonePlaying = (recording) => ({
  flags: [
    '--use-fake-ui-for-media-stream',
    '--use-fake-device-for-media-stream',
    `--use-file-for-fake-audio-capture=${recording}`,
  ],
});

async function searchesByMeaning(t, base) {
  const repository = 'Xenova/all-MiniLM-L6-v2';
  const files = [...tokenizerFiles, 'onnx/model_quantized.onnx'];
  const folder = await hubFolder(t, repository, files);
  if (!folder) return;
  const { page, rows, until } = await openExample(t, `${base}semantic-search/`, {
    [repository]: pathsIn(folder, files),
  });
  await until('input:enabled');
  assert.equal(await page.evaluate(() => crossOriginIsolated), true);
  assert.match((await rows())[0], /^Request a refund/);

  const first = await page.locator('li').first().elementHandle();
  await page.fill('input', 'where is my package?');
  await first.waitForElementState('hidden');
  assert.match((await rows())[0], /^Track a parcel/);
}

async function classifiesPictures(t, base) {
  // ResNet-50 stands in for MobileNetV4: it has the same classes and preprocessing, and other suites need it anyway.
  const resnet = hubCase(t, 'resnet50');
  const labels = resnet && (await hubFolder(t, 'microsoft/resnet-50', ['config.json']));
  if (!labels) return;
  const { page, failure, rows, until } = await openExample(t, `${base}image-classification/`, {
    'onnx-community/mobilenetv4_conv_small.e2400_r224_in1k': {
      'onnx/model.onnx': join(resnet.folder, 'model.onnx'),
      'config.json': join(labels, 'config.json'),
    },
  });
  await until('input:enabled');
  await page.setInputFiles('input', join(sharedFolder, 'samples/chelsea.png'));
  await until('canvas');
  assert.match((await rows())[0], /\bcat\b/);

  await page.setInputFiles('input', join(sharedFolder, 'samples/coffee.png'));
  await until('li:first-child:has-text("espresso")');

  await page.setInputFiles('input', { name: 'notes.png', mimeType: 'image/png', buffer: Buffer.from('not a picture') });
  assert.match(await failure.innerText(), /could not be decoded/);
}

/** A WAV file with 2 s of faint noise, then 3 s of the sample that have no pause, then silence. */
function speechAfterNoise() {
  const [headerSize, second] = [44, 32_000];
  const sample = readFileSync(join(sharedFolder, 'samples/speech.wav'));
  const noise = Int16Array.from({ length: second }, (_, index) => 300 * Math.sin(index * index));
  const speech = sample.subarray(headerSize + 6.5 * second, headerSize + 9.5 * second);
  const parts = [sample.subarray(0, headerSize), new Uint8Array(noise.buffer), speech];
  return Buffer.concat(parts, sample.length);
}

async function hearsSpeech(t, base) {
  const recording = join(temporaryFolder(t, { 'speech.wav': speechAfterNoise() }), 'speech.wav');
  const { page, rows, until } = await openExample(
    t,
    `${base}voice-detection/`,
    { 'onnx-community/silero-vad': { 'onnx/model.onnx': join(sharedFolder, 'models/silero-vad/model.onnx') } },
    microphonePlaying(recording),
  );
  await until('button:enabled');
  await page.click('button');
  await until('li');
  const [row] = await rows();
  const [start, end] = row.match(/\d+\.\d/g).map(Number);
  // The recording starts to play a little before the worklet listens.
  assert.ok(start > 0.5 && Math.abs(end - start - 3) < 0.7, row);

  await page.click('button');
  await until('output:has-text("The microphone is off")');
}

async function chats(t, base) {
  const folder = hubCase(t, 'smollm2-135m-q4')?.folder;
  if (!folder) return;
  const { page, rows, until } = await openExample(t, `${base}text-generation/`, {
    'HuggingFaceTB/SmolLM2-135M-Instruct': {
      ...pathsIn(folder, tokenizerFiles),
      'onnx/model_q4.onnx': join(folder, 'model.onnx'),
    },
  });
  const idle = 'button[type=submit]:enabled';
  await until(idle);
  assert.ok(page.workers().length > 0);

  // Pressing Stop from within the page makes its moment independent of the machine's speed.
  await page.evaluate(() => {
    const list = document.querySelector('ol');
    const stopAtName = () =>
      list.lastChild.textContent.includes('Zorbo') && document.querySelector('[type=button]').click();
    new MutationObserver(stopAtName).observe(list, { childList: true, subtree: true });
  });
  // For the second message, only the cache holds the name.
  for (const message of ['Write a long story about a dragon whose name is Zorbo.', "What is the dragon's name?"]) {
    await page.fill('input', message);
    await page.click(idle);
    await until(idle);
    // A token that is under way may still arrive.
    assert.match((await rows()).at(-1), /Zorbo.{0,20}$/s);
  }
}

async function transcribes(t, base) {
  const repository = 'Xenova/whisper-tiny';
  const models = ['onnx/encoder_model.onnx', 'onnx/decoder_model_merged_quantized.onnx'];
  const files = ['config.json', 'generation_config.json', ...tokenizerFiles, ...models];
  const folder = await hubFolder(t, repository, files);
  if (!folder) return;
  const speech = join(sharedFolder, 'samples/speech.wav');
  const hub = { [repository]: pathsIn(folder, files) };
  const { page, failure, rows, until } = await openExample(
    t,
    `${base}speech-recognition/`,
    hub,
    microphonePlaying(speech),
  );
  const done = 'output:has-text("Transcribed")';
  await until('input:enabled');
  await page.setInputFiles('input', speech);
  await until(done);
  assert.match((await rows())[0], /dripping blood.*thousands of spectators/);

  await page.click('button');
  await until('output:has-text("Recording")');
  // The microphone plays in real time.
  await page.waitForTimeout(6000);
  await page.click('button');
  await until(done);
  assert.match((await rows())[1], /dripping blood/);

  await page.setInputFiles('input', { name: 'notes.wav', mimeType: 'audio/wav', buffer: Buffer.from('not a sound') });
  assert.match(await failure.innerText(), /Unable to decode/);
}

async function reportsMissingModels(t, base) {
  const { page, failure } = await openExample(t, base, {}, { webGpu: true });
  const links = await page.locator('a').evaluateAll((anchors) => anchors.map(({ href }) => href));
  assert.equal(links.length, 7);
  for (const link of links) {
    await page.goto(link);
    assert.match(await failure.innerText(), /404/);
  }
}

for (const [name, serve] of Object.entries(servers)) {
  test(`the pages, from ${name}`, needsChromium, async (t) => {
    const base = await serveExamples(t, serve);
    await t.test('search finds articles that share no word with the query', (t) => searchesByMeaning(t, base));
    await t.test('classification names a cat and a coffee, and refuses a text', needsShared, (t) =>
      classifiesPictures(t, base),
    );
    await t.test('voice detection finds the speech between noise and silence', needsShared, (t) =>
      hearsSpeech(t, base),
    );
    await t.test('generation streams a reply, stops, and remembers the conversation', (t) => chats(t, base));
    await t.test('recognition transcribes a file and the microphone, and refuses a text', needsShared, (t) =>
      transcribes(t, base),
    );
    await t.test('segmentation follows a person in a video, and reads no pixel back', needsShared, (t) =>
      segmentsVideo(t, base, wallKey),
    );
    await t.test('tracking finds a face, follows it, and finds it again', needsShared, (t) => tracksFace(t, base));
    await t.test('each page in the index says so when the hub lacks its model', (t) => reportsMissingModels(t, base));
  });
}
