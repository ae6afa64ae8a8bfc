import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRefused, enterFolder, fedFrom, jsonOf } from '../../support/command-line.js';
import { identityModel } from '../../support/fixtures.js';
import { wavFile } from '../../support/media-files.js';
import { buildModel, node } from '../../support/model-builder.js';

const waveform = ['float32', ['batch', 'samples']];
const samples = [0.5, -1, 0.25];

test('every width and encoding of WAV gives the same samples', async (t) => {
  const widths = [8, 16, 24, 32].map((bits) => ({ bits }));
  const floats = [32, 64].map((bits) => ({ bits, encoding: 3 }));
  for (const format of [...widths, ...floats, { isStreamed: true }])
    for (const isExtensible of [false, true])
      assert.deepEqual((await fedFrom(t, waveform, wavFile(samples, { ...format, isExtensible }))).data, samples);
});

test("a sound takes on the input's channels, length and type", async (t) => {
  const stereo = wavFile([0.5, 0, -1, 0.5], { channels: 2 });
  for (const [type, options, dims, data] of [
    [waveform, '', [1, 2], [0.25, -0.25]],
    [['float32', [1, 2, 'time']], '', [1, 2, 2], [0.5, -1, 0, 0.5]],
    [['float32', ['time', 2]], '', [2, 2], [0.5, 0, -1, 0.5]],
    [['int16', [1, 9, 1]], '', [1, 9, 1], [8192, -8192, 0, 0, 0, 0, 0, 0, 0]],
    [waveform, '--shape x=1,9', [1, 9], [0.25, -0.25, 0, 0, 0, 0, 0, 0, 0]],
  ]) {
    const fed = await fedFrom(t, type, stereo, options);
    assert.deepEqual([fed.dims, fed.data], [dims, data]);
  }
  const { note } = await fedFrom(t, ['float32', [10]], wavFile(Array(30).fill(0)));
  assert.equal(note, '16000 Hz, cut from 30 samples');
});

const tone = (hertz, rate, at) => 0.4 * Math.sin((2 * Math.PI * hertz * at) / rate);
const chord = wavFile(
  Array.from({ length: 4410 }, (_, at) => tone(440, 44100, at) + tone(15000, 44100, at)),
  { rate: 44100 },
);

test('resampling keeps a tone in time, and drops what the new rate would fold back', async (t) => {
  const { data, note } = await fedFrom(t, waveform, chord, '--sample-rate 16000');
  assert.deepEqual([data.length, note], [1600, '44100 Hz resampled to 16000']);
  for (let at = 50; at < 1550; at++) assert.ok(Math.abs(data[at] - tone(440, 16000, at)) < 1e-3);
});

test("a model's input for the rate always agrees with the sound", async (t) => {
  const inputs = { sr: ['int64', []], audio: waveform };
  const nodes = [node('Identity', 'sr', 'rate'), node('Size', 'audio', 'length')];
  enterFolder(t, { 'm.onnx': buildModel({ inputs, nodes, outputs: ['rate', 'length'] }), 'a.wav': chord });
  for (const [options, rate] of [
    ['', 16000],
    ['sr=8000', 8000],
    ['--sample-rate 22050', 22050],
  ])
    assert.deepEqual(
      (await jsonOf(`run m.onnx a.wav ${options}`)).outputs.flatMap(({ data }) => data),
      [rate, rate / 10],
    );
  await assertRefused('run m.onnx a.wav sr=8000 --sample-rate 16000', 2, /but input "sr" is 8000/);
  await assertRefused('run m.onnx a.wav --sample-rate 16', 2, /in hertz/);
});

test('what is no waveform is refused', async (t) => {
  enterFolder(t, {
    'm.onnx': identityModel(['float32', [1, 80, 'frames']]),
    'a.wav': chord,
    'empty.wav': wavFile([]),
    'adpcm.wav': wavFile(samples, { encoding: 2 }),
    'a.mp3': 'ID3',
  });
  await assertRefused('run m.onnx a.wav', 6, /\[1, 80, frames\] is no waveform/);
  await assertRefused('run m.onnx empty.wav', 6, /it has no sound/);
  await assertRefused('run m.onnx adpcm.wav', 6, /compressed WAV/);
  await assertRefused('run m.onnx a.mp3', 6, /not a WAV file/);
});
