// Files from the hub, and cases that the Python scripts fetch or make for tests.
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cacheFolder } from '../../scripts/lib/paths.js';
import { runPython } from '../../scripts/lib/python.js';
import { findCases } from './case-finder.js';

/** The status with which the Python scripts say that a tool or the network is missing. */
const unavailable = 69;

/** The folder that a script printed. If it couldn't run, skips the test `t` for that reason instead. */
function folderFrom(t, { error, status, stdout }, command, reason) {
  if (error?.code === 'ENOENT') return t.skip('python3 is not on PATH');
  if (status === unavailable) return t.skip(`${reason}; ${command} says why`);
  if (status !== 0) throw new Error(`${command} failed.`, { cause: error });
  return stdout.trim();
}

function casesFrom(...args) {
  const folder = folderFrom(...args);
  return folder && findCases(folder);
}

/** Returns the case of a recipe, fetching it if need be. Where that can't be done, skips the test `t` instead. */
export function hubCase(t, name) {
  const reason = `${name} can't be fetched from the hub`;
  return casesFrom(t, runPython('models.py', [name]), `npm run models -- ${name}`, reason)?.[0];
}

/** Returns the cases of scikit-learn's pipelines, training them if need be, or skips the test `t`. */
export function classicalCases(t) {
  const command = 'python3 scripts/python/launch.py classical scripts/python/classical_models.py';
  return casesFrom(t, runPython('classical_models.py', [], 'classical'), command, "scikit-learn can't be installed");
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
  const command = 'python3 scripts/python/launch.py language scripts/python/tiny_decoders.py';
  return folderFrom(t, runPython('tiny_decoders.py', [], 'language'), command, "the model builder can't be installed");
}
