// @ts-check
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ScriptError } from '../scripts/lib/commands.js';
import { cacheFolder, sharedFolder } from '../scripts/lib/paths.js';
import { findCases } from '../tests/support/case-finder.js';

const sharedModelsFolder = join(sharedFolder, 'models');
const hubModelsFolder = join(cacheFolder, 'models');

const sharedModels = [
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
const hubModels = ['all-MiniLM-L6-v2', 'resnet50', 'whisper-tiny-encoder', 'piper-ljspeech'];

/** @param {string} name */
const folderOf = (name) => [sharedModelsFolder, hubModelsFolder].map((parent) => join(parent, name)).find(existsSync);

/**
 * The float models on which speed is judged, less those that aren't on this machine.
 * @param {RegExp} filter
 */
function floatSuite(filter) {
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
 * @param {string[]} chosen Names of models, or folders that hold cases. None means the float suite.
 * @param {RegExp} filter
 */
export function chooseCases(chosen, filter) {
  const folders = chosen.length > 0 ? chosen.map(locate) : floatSuite(filter);
  /** @type {import('./types.js').Case[]} */
  const found = folders.flatMap(findCases);
  const cases = found.filter(({ name }) => filter.test(name));
  if (cases.length === 0) throw new ScriptError('There is no model to measure.');
  return cases;
}
