// @ts-check
// Tenrec beside LiteRT.js, on a page.
import { tensor } from 'tenrec';
import { valueMismatch } from '../../tests/support/compare.js';
import { noise } from '../../tests/support/tensors.js';
import { timeInTurns } from '../timing.js';

/** @import { Model, Tensor } from 'tenrec' */
/** @import { Job, PeerRefusal, Timing } from '../types.js' */

/** In int8, a step of rounding in one layer moves all that follow. */
const tolerances = { float: { rtol: 1e-3, atol: 1e-5, ofPeak: true }, int8: { rtol: 0.15, atol: 0, ofPeak: true } };

/** LiteRT.js passes over these custom operators without an error, and leaves their outputs unwritten. */
const lackedOperators = /Landmarks2TransformMatrix|TransformLandmarks|TransformTensorBilinear/;

/**
 * Noise for each input, with 1 for any size that is open.
 * @param {Model} model
 * @returns {Record<string, Tensor>}
 */
export function noiseFor({ inputs }) {
  const feeds = inputs
    .filter(({ optional }) => !optional)
    .map(({ name, type, dims }) => {
      const shape = (dims ?? []).map((dim) => (typeof dim === 'number' ? dim : 1));
      const data = Array.from(noise(shape).data, (value) => Math.abs(Number(value)));
      const elements = type === 'float32' ? data : data.map((value) => Math.floor(value * 100));
      return [name, tensor(elements, shape, /** @type {'float32'} */ (type))];
    });
  return Object.fromEntries(feeds);
}

/** @type {Promise<any> | undefined} */
let starting;

/** @param {Job} job */
async function startLiteRt({ liteRt, threads }) {
  const library = await import(`${liteRt}/core/dist/index.js`);
  await library.loadLiteRt(`${liteRt}/core/wasm/`, { threads: threads > 1 });
  return library;
}

/**
 * Like Tenrec's, a run copies the inputs in and the outputs out.
 * @param {any} library
 * @param {any} compiled
 * @param {Record<string, Tensor>} feeds
 * @returns {Promise<Float32Array[]>}
 */
async function runOnLiteRt(library, compiled, feeds) {
  const inputs = Object.values(feeds).map(({ data, dims }) => new library.Tensor(data, dims));
  const outputs = await compiled.run(inputs);
  const results = outputs.map((/** @type {any} */ output) => output.toTypedArray());
  for (const held of [...inputs, ...outputs]) held.delete();
  return results;
}

/**
 * @param {{ name: string, model: Model, modelBytes: Uint8Array, feeds: Record<string, Tensor> }} subject
 * @param {Job} job
 * @returns {Promise<Timing | PeerRefusal>}
 */
export async function compareWithLiteRt(subject, job) {
  const { model, modelBytes, feeds } = subject;
  const lacked = lackedOperators.exec(new TextDecoder().decode(modelBytes));
  if (lacked) return { model: subject.name, refusal: `it has no ${lacked[0]}` };
  starting ??= startLiteRt(job);
  const library = await starting;
  const ours = await model.run(feeds);
  /** @type {any} */
  let compiled;
  const peer = () => runOnLiteRt(library, compiled, feeds);
  try {
    let theirs;
    try {
      const options = { accelerator: 'wasm', cpuOptions: { numThreads: job.threads } };
      compiled = await library.loadAndCompile(modelBytes, options);
      theirs = await peer();
    } catch (error) {
      return { model: subject.name, refusal: String(error) };
    }
    const steps = await model.profile(feeds);
    const tolerance = tolerances[steps.some(({ op }) => op.includes('Quantize')) ? 'int8' : 'float'];
    for (const [index, { name }] of compiled.getOutputDetails().entries()) {
      const result = ours[name] ?? Object.values(ours)[index];
      const mismatch = valueMismatch(result, { ...result, data: theirs[index] }, tolerance);
      if (mismatch) throw new Error(`the engines disagree on output "${name}": ${mismatch}`);
    }
    const times = await timeInTurns({ tenrec: () => model.run(feeds), peer }, job);
    return { model: subject.name, threads: model.engine.threads, ...times };
  } finally {
    compiled?.delete();
  }
}
