import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ScriptError } from './commands.js';
import { sharedFolder } from './paths.js';
import { folderMadeBy } from './python.js';

/**
 * ONNX's backend test data: the copy beside the repository, or else the one in ONNX's wheel, which is fetched once.
 * @returns {import('./python.js').Made}
 */
export function findOnnxTestData() {
  const folder = join(sharedFolder, 'onnx-tests');
  if (existsSync(folder)) return { folder };
  return folderMadeBy('onnx_test_data.py', [], 'hub', "ONNX's test data can't be fetched");
}

/** The same folder, for a command that has nothing to do without it. */
export function requireOnnxTestData() {
  const { folder, skip } = findOnnxTestData();
  if (folder === undefined) throw new ScriptError(`${skip}.`);
  return folder;
}
