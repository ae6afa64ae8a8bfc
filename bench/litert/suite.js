// @ts-check
// Finds the TFLite files of `--tflite`, and installs their peer.
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ScriptError } from '../../scripts/lib/commands.js';
import { cacheFolder } from '../../scripts/lib/paths.js';
import { folderMadeBy } from '../../scripts/lib/python.js';
import { installOnce } from '../../tests/support/tarballs.js';

/** @import { Case } from '../types.js' */

export const liteRtVersion = '2.5.3';

/** Returns the folder of its packages. */
export function installLiteRt() {
  const project = join(cacheFolder, 'litert-js');
  installOnce(project, { private: true, dependencies: { '@litertjs/core': liteRtVersion } });
  return join(project, 'node_modules/@litertjs');
}

/** @param {boolean} quantised */
function suiteFolder(quantised) {
  const { folder, skip } = quantised
    ? folderMadeBy('int8_tflite.py', [], 'tensorflow', "TensorFlow can't be installed")
    : folderMadeBy('mediapipe_models.py', [], 'hub', "MediaPipe's models can't be fetched");
  if (folder === undefined) throw new ScriptError(`${skip}.`);
  return folder;
}

/** @param {string} path */
function filesAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new ScriptError(`"${path}" is not a TFLite file, nor a folder of them.`);
  if (!stats.isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => (name.endsWith('.tflite') ? join(path, name) : []));
}

/**
 * @param {string[]} chosen Files or folders. None means the whole suite.
 * @param {boolean} quantised
 * @param {RegExp} filter
 * @returns {Case[]}
 */
export function tfliteCases(chosen, quantised, filter) {
  const cases = (chosen.length > 0 ? chosen : [suiteFolder(quantised)])
    .flatMap(filesAt)
    .map((path) => ({
      name: basename(path, '.tflite'),
      folder: resolve(dirname(path)),
      tflite: basename(path),
      dataSets: [],
    }))
    .filter(({ name }) => filter.test(name));
  if (cases.length === 0) throw new ScriptError('There is no model to measure.');
  return cases;
}
