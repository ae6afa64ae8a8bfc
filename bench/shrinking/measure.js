// @ts-check
// Shrinks real models with the command line, and holds the results against those of ONNX Runtime's quantiser.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readTensorName, readValue } from 'tenrec/graph';
import { root, sharedFolder } from '../../scripts/lib/paths.js';
import { folderMadeBy, runPython } from '../../scripts/lib/python.js';
import { loadPeer, toPeerFeeds } from '../peer.js';

/** @import { Tensor } from 'tenrec' */

/**
 * @typedef {object} Shrinking
 * @property {string} mode
 * @property {number} bytesBefore
 * @property {number} bytesAfter
 * @property {number} error Relative, of the first output, on samples that the quantiser hasn't seen.
 * @property {number} cosine The lowest on any of those.
 * @property {number} peerError With ONNX Runtime's quantiser.
 * @property {number} slowdown A run's time over the original's.
 * @property {number} seconds Of the whole command, with its measuring.
 * @property {number} peakBytes
 */

/**
 * The modes that suit each model. SmolLM2 is the traced export, since onnx.checker refuses the model builder's as it is.
 * @type {Record<string, string[]>}
 */
export const suitedModes = {
  'all-MiniLM-L6-v2': ['int8', 'int4', 'float16', 'dynamic', 'static'],
  resnet18: ['int8', 'float16', 'static'],
  'yolox-nano': ['int8', 'float16', 'static'],
  'smollm2-135m-traced': ['int8', 'int4', 'float16', 'dynamic'],
};

/** @param {string} name */
function findCase(name) {
  if (name !== 'yolox-nano') return folderMadeBy('models.py', [name], 'hub', `${name} can't be fetched from the hub`);
  const folder = join(sharedFolder, 'models', name);
  return existsSync(folder) ? { folder } : { skip: `${name} is not in ${sharedFolder}` };
}

/** @param {string[]} args */
function quantize(args) {
  const start = performance.now();
  const program = ['--import', new URL('peak-memory.js', import.meta.url).href, join(root, 'dist/cli/main.js')];
  const printed = execFileSync(process.execPath, [...program, 'quantize', ...args, '--threads=1', '--json']);
  const seconds = (performance.now() - start) / 1000;
  const [{ bytesBefore, bytesAfter, models }, peakBytes] = `${printed}`
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return { bytesBefore, bytesAfter, slowdown: models[1].milliseconds / models[0].milliseconds, seconds, peakBytes };
}

/**
 * Throws unless onnxruntime-web runs the file, and gives numbers.
 * @param {string} file
 * @param {string} dataSet
 */
async function runOnPeer(file, dataSet) {
  /** @type {Record<string, Tensor>} */
  const feeds = {};
  for (const bytes of readdirSync(dataSet).map((name) => readFileSync(join(dataSet, name))))
    feeds[`${await readTensorName(bytes)}`] = /** @type {Tensor} */ (await readValue(bytes));
  const peer = await loadPeer(readFileSync(file), 1);
  try {
    for (const [name, { data }] of Object.entries(await peer.run(toPeerFeeds(feeds))))
      if (data instanceof Float32Array && !data.every(Number.isFinite)) throw new Error(`${name} of ${file} has NaNs.`);
  } finally {
    await peer.release();
  }
}

/**
 * Throws unless each file passes onnx.checker and runs on onnxruntime-web. `skip` says why the model can't be had.
 * @param {string} name
 * @returns {Promise<{ results: Shrinking[], skip?: undefined } | { results?: undefined, skip: string }>}
 */
export async function measureShrinking(name) {
  const found = findCase(name);
  if (found.skip !== undefined) return { skip: found.skip };
  const samples = folderMadeBy('shrinking_samples.py', [found.folder], 'export', `${name} has no samples`);
  if (samples.skip !== undefined) return { skip: samples.skip };
  const original = join(found.folder, 'model.onnx');
  const scratch = mkdtempSync(join(tmpdir(), 'tenrec-shrinking-'));
  try {
    const made = (suitedModes[name] ?? []).map((mode) => {
      const file = join(scratch, `${mode}.onnx`);
      const calibration = mode === 'static' ? ['--samples', join(samples.folder, 'calibration')] : [];
      return { mode, file, ...quantize([original, '--mode', mode, '--output', file, ...calibration]) };
    });
    for (const { file } of made) await runOnPeer(file, join(samples.folder, 'trial/test_data_set_1'));
    const files = made.map(({ mode, file }) => `${mode}=${file}`);
    const judged = runPython('judge_quantised.py', [original, samples.folder, ...files], 'torch');
    if (judged.status !== 0) throw new Error(`What was made of ${name} could not be judged.`);
    const verdicts = JSON.parse(judged.stdout);
    return { results: made.map(({ file: _, ...figures }) => ({ ...figures, ...verdicts[figures.mode] })) };
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
