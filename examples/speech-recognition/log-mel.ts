// Whisper's front end: a log-mel spectrogram, as a small graph that the engine runs.
import { type Tensor, tensor } from 'tenrec';
import { Graph, type Value } from 'tenrec/graph';

export const sampleRate = 16_000;
/** Whisper hears 30 s at a time. */
export const windowSamples = 30 * sampleRate;
const frameSamples = 400;
const hopSamples = 160;

// Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
const logStep = Math.log(6.4) / 27;
const toHertz = (mel: number) => 1000 * (mel < 15 ? mel / 15 : Math.exp((mel - 15) * logStep));
const highestMel = 15 + Math.log(sampleRate / 2 / 1000) / logStep;

/** For each band, the weights of the frequencies: a triangle of area 1 between the centres of its neighbours. */
function melFilters(bands: number): number[][] {
  return Array.from({ length: bands }, (_, band) => {
    const [low, centre, high] = [0, 1, 2].map((edge) => toHertz((highestMel * (band + edge)) / (bands + 1)));
    return Array.from({ length: frameSamples / 2 + 1 }, (_, bin) => {
      const hertz = (bin * sampleRate) / frameSamples;
      const height = Math.min((hertz - low) / (centre - low), (high - hertz) / (high - centre));
      return (Math.max(0, height) * 2) / (high - low);
    });
  });
}

/** Resolves to a function that turns up to 30 s of samples into features of the shape [1, bands, 3000]. */
export async function loadLogMel(bands: number) {
  const graph = await Graph.create();
  const op = (name: string, inputs: Value[], attributes = {}) => graph.add(name, inputs, attributes).outputs[0];
  const float = (value: number) => graph.constant(tensor([value], []));
  const integer = (value: number) => graph.constant(tensor([value], [], 'int64'));
  const integers = (...values: number[]) => graph.constant(tensor(values, [values.length], 'int64'));

  // Each frame is centred on its moment, and the one at the very end is left out.
  const pads = integers(0, frameSamples / 2, 0, 0, frameSamples / 2 - hopSamples, 0);
  const padded = op('Pad', [graph.input('samples', 'float32', [1, windowSamples, 1]), pads], { mode: 'reflect' });
  const spectrum = op('STFT', [padded, integer(hopSamples), op('HannWindow', [integer(frameSamples)])]);
  const power = op('ReduceSumSquare', [spectrum, integers(-1)], { keepdims: 0 });
  const mel = op('MatMul', [graph.constant(tensor(melFilters(bands))), op('Transpose', [power], { perm: [0, 2, 1] })]);
  const bels = op('Div', [op('Log', [op('Max', [mel, float(1e-10)])]), float(Math.LN10)]);
  // The 80 dB below the peak are kept, and scaled to lie roughly between -1 and 1.
  const loud = op('Max', [bels, op('Sub', [op('ReduceMax', [bels]), float(8)])]);
  graph.output('features', op('Div', [op('Add', [loud, float(4)]), float(4)]));
  const model = await graph.compile();

  return async (samples: Float32Array) => {
    const window = new Float32Array(windowSamples);
    window.set(samples);
    const feeds = { samples: tensor(window, [1, windowSamples, 1]) };
    return (await model.run<{ features: Tensor<'float32'> }>(feeds)).features;
  };
}
