// Files from the hub, and cases that the Python scripts fetch or make for tests.
import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cacheFolder } from '../../scripts/lib/paths.js';
import { folderMadeBy } from '../../scripts/lib/python.js';
import { describeCase, findCases } from './case-finder.js';

/** The folder that a script fills. If it can't run, skips the test `t` instead. */
function folderFrom(t, ...script) {
  const { folder, skip } = folderMadeBy(...script);
  return skip ? t.skip(skip) : folder;
}

/** Returns the folder of a recipe, fetching it if need be. Where that can't be done, skips the test `t` instead. */
export function recipeFolder(t, name) {
  return folderFrom(t, 'models.py', [name], 'hub', `${name} can't be fetched from the hub`);
}

/** The case in a recipe's folder. */
export function hubCase(t, name) {
  const folder = recipeFolder(t, name);
  return folder && findCases(folder)[0];
}

/** Returns the cases of scikit-learn's pipelines, training them if need be, or skips the test `t`. */
export function classicalCases(t) {
  const folder = folderFrom(t, 'classical_models.py', [], 'classical', "scikit-learn can't be installed");
  return folder && findCases(folder);
}

/** The folder in the cache that has these files of a repository. If one can't be fetched, skips the test `t` instead. */
export async function hubFolder(t, repository, files) {
  const folder = join(cacheFolder, 'repositories', repository);
  for (const file of files) {
    const path = join(folder, file);
    if (existsSync(path)) continue;
    const response = await fetch(`https://huggingface.co/${repository}/resolve/main/${file}`).catch(() => undefined);
    if (!response?.ok) return t.skip(`${file} of ${repository} can't be fetched from the hub`);
    mkdirSync(dirname(path), { recursive: true });
    await writeFile(`${path}.part`, response.body);
    renameSync(`${path}.part`, path);
  }
  return folder;
}

/** The folder of tiny decoders from onnxruntime-genai's builder, made if need be. Where it can't be, skips the test `t`. */
export function tinyDecoders(t) {
  return folderFrom(t, 'tiny_decoders.py', [], 'language', "the model builder can't be installed");
}

/** The folder of what ONNX Runtime's converter makes of the cases in `folder`. Where it can't run, skips the test `t`. */
export function ortFiles(t, folder) {
  return folderFrom(t, 'ort_models.py', [folder], 'hub', "ONNX Runtime can't be installed");
}

/** The folder of the TFLite models in MediaPipe's wheel. Where that can't be fetched, skips the test `t`. */
export function mediaPipeFolder(t) {
  return folderFrom(t, 'mediapipe_models.py', [], 'hub', "MediaPipe's models can't be fetched");
}

/** The cases of a suite in scripts/python/tflite, made if need be. Where they can't be, skips the test `t`. */
export function tfliteCases(t, suite, ...args) {
  const requirements = suite === 'converted' ? 'tensorflow' : 'litert';
  const folder = folderFrom(t, 'tflite_cases.py', [suite, ...args], requirements, `${requirements} can't be installed`);
  return folder && readdirSync(folder).map((name) => describeCase(join(folder, name)));
}
