// @ts-check
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ScriptError } from '../scripts/lib/commands.js';
import { cacheFolder, sharedFolder } from '../scripts/lib/paths.js';
import { findCases } from '../tests/support/case-finder.js';

/** @import { Case } from './types.js' */

const sharedModelsFolder = join(sharedFolder, 'models');
const hubModelsFolder = join(cacheFolder, 'models');

const sharedFloatModels = [
  'basic-pitch',
  'deeplabv3',
  'deimv2-atto',
  'dtln-1',
  'g1-policy',
  'gtcrn',
  'magika',
  'mnist',
  'nnsplit-de',
  'openseeface-landmarks',
  'ppocr-det',
  'ppocr-rec',
  'silero-vad',
  'super-resolution',
  'ultraface-rfb-320',
  'yolox-nano',
];

const sharedGpuModels = [
  'basic-pitch',
  'deeplabv3',
  'deimv2-atto',
  'magika',
  'mnist',
  'openseeface-landmarks',
  'ppocr-det',
  'ppocr-rec',
  'squeezenet-fp16',
  'super-resolution',
  'ultraface-rfb-320',
  'yolox-nano',
];
/** They are fetched on request, and the means shouldn't depend on whether they were. */
const extraGpuModels = ['all-MiniLM-L6-v2'];

/** @type {Record<string, string>} */
const floatOriginals = {
  'all-MiniLM-L6-v2-int8': 'all-MiniLM-L6-v2',
  'resnet18-qdq': 'resnet18',
  'resnet18-qoperator': 'resnet18',
  'kokoro-int8': 'kokoro',
  'distilgpt2-token-fp16': 'distilgpt2-token',
};
/** They are so small that the way to them counts, so they run as a program written for onnxruntime-web would run them. */
const tinyModels = ['g1-policy', 'scikit-logistic', 'scikit-forest', 'catboost'];
const hardKinds = [
  'volume-5-channels',
  'volume-6-channels',
  'groups-of-4',
  'transposed-4x4',
  'shuffle-by-gather',
  'shuffle-by-split',
  'kokoro',
  'kokoro-int8',
  'dynamic-int8-product',
  'distilgpt2-token',
  'distilgpt2-token-fp16',
  't5-small-token',
];
const languageModels = ['q4', 'q4-int8', 'int8', 'traced-q4', 'traced-int8'].map((form) => `smollm2-135m-${form}`);
const loopedModel = 'resnet50';

/** The models on which speed is judged. */
const suites = {
  float: {
    sharedModels: sharedFloatModels,
    hubModels: ['all-MiniLM-L6-v2', 'resnet50', 'whisper-tiny-encoder', 'piper-ljspeech'],
  },
  quantised: {
    sharedModels: [],
    hubModels: ['all-MiniLM-L6-v2-int8', 'resnet18-qdq', 'resnet18-qoperator', ...languageModels],
  },
  kinds: { sharedModels: tinyModels.slice(0, 1), hubModels: [...tinyModels.slice(1), ...hardKinds] },
  generation: { sharedModels: [], hubModels: ['smollm2-135m-q4'] },
  start: { sharedModels: ['mnist', 'yolox-nano'], hubModels: ['all-MiniLM-L6-v2', loopedModel] },
  gpu: { sharedModels: sharedGpuModels, hubModels: extraGpuModels },
};

/** @param {string} name */
const folderOf = (name) => [sharedModelsFolder, hubModelsFolder].map((parent) => join(parent, name)).find(existsSync);

/**
 * The folders of a suite's models, less those that aren't on this machine.
 * @param {keyof typeof suites} suite
 * @param {RegExp} filter
 */
function suiteFolders(suite, filter) {
  const { sharedModels, hubModels } = suites[suite];
  /** @param {string[]} names */
  const missing = (names) => names.filter((name) => filter.test(name) && !folderOf(name)).join(' ');
  if (missing(sharedModels))
    console.error(`Left out, as they aren't in ${sharedModelsFolder}: ${missing(sharedModels)}`);
  if (missing(hubModels)) console.error(`Left out until fetched by: npm run models -- ${missing(hubModels)}`);
  return [...sharedModels, ...hubModels].flatMap((name) => folderOf(name) ?? []);
}

/** @param {string} nameOrFolder */
function locate(nameOrFolder) {
  const folder = (!nameOrFolder.includes('/') && folderOf(nameOrFolder)) || nameOrFolder;
  if (existsSync(folder)) return folder;
  throw new ScriptError(
    `"${nameOrFolder}" is not a folder, nor a model in ${sharedModelsFolder} or ${hubModelsFolder}.`,
  );
}

/**
 * Adds what only the benchmark needs to know of a case.
 * @param {Case} testCase
 * @param {keyof typeof suites} suite
 * @returns {Case}
 */
function annotate(testCase, suite) {
  const original = floatOriginals[testCase.name];
  const textFile = join(testCase.folder, 'tokens.json');
  const text = existsSync(textFile) ? JSON.parse(readFileSync(textFile, 'utf8')) : undefined;
  return {
    ...testCase,
    original: original && folderOf(original),
    text,
    loops: testCase.name === loopedModel,
    usesOrt: suite === 'kinds' && tinyModels.includes(testCase.name),
    isExtra: extraGpuModels.includes(testCase.name),
  };
}

/**
 * @param {string[]} chosen Names of models, or folders that hold cases. None means the whole suite.
 * @param {keyof typeof suites} suite
 * @param {RegExp} filter
 */
export function chooseCases(chosen, suite, filter) {
  const folders = chosen.length > 0 ? chosen.map(locate) : suiteFolders(suite, filter);
  const found = folders.flatMap(findCases).map((testCase) => annotate(testCase, suite));
  const cases = found.filter(({ name }) => filter.test(name));
  if (cases.length === 0) throw new ScriptError('There is no model to measure.');
  return cases;
}
