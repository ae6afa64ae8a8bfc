// Cases in ONNX's test layout: a folder with a model and test_data_set_N/{input,output}_K.pb.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { type LoadOptions, load, type Model, type Value, type ValueInfo } from 'tenrec';
import { readValue } from 'tenrec/graph';
import { runnerOf } from './backend.js';
import { difference, type Tolerance } from './comparison.js';
import { fail } from './failure.js';
import { blaming, listFolder, readFile, statOf } from './files.js';
import { isObject, parseJson } from './formats/json.js';
import { counted } from './terminal/quantities.js';

export const defaultTolerance: Tolerance = { rtol: 1e-3, atol: 1e-5, ofPeak: false, share: 0 };

export const isDataSet = (name: string) => /^test_data_set_\d+$/.test(name);

/** The folders in or under this one that have a data set. `visited` keeps links from leading in circles. */
export function findCases(folder: string, visited: Set<string>): string[] {
  const names = listFolder(folder);
  if (visited.has(realpathSync(folder))) return [];
  visited.add(realpathSync(folder));
  if (names.some(isDataSet)) return [folder];
  return names
    .filter((name) => !name.startsWith('.') && name !== 'node_modules' && statOf(join(folder, name))?.isDirectory())
    .flatMap((name) => findCases(join(folder, name), visited));
}

/** The model zoo's cases name their one model after themselves. */
function modelIn(folder: string): string {
  const names = listFolder(folder);
  const [models = []] = ['.onnx', '.tflite', '.ort']
    .map((ending) => names.filter((name) => name.endsWith(ending)))
    .filter((found) => found.length > 0);
  return join(folder, models.length === 1 ? (models[0] as string) : 'model.onnx');
}

async function toleranceIn(folder: string): Promise<Partial<Tolerance>> {
  const path = join(folder, 'tolerance.json');
  if (!statOf(path)) return {};
  const bytes = readFile(path);
  return blaming(path, () => {
    const json = parseJson(bytes);
    const isSound = ([key, value]: [string, unknown]) =>
      Object.hasOwn(defaultTolerance, key) && typeof value === typeof defaultTolerance[key as keyof Tolerance];
    if (isObject(json) && Object.entries(json).every(isSound)) return json;
    fail(
      'invalid-input',
      'it may have only the numbers "rtol", "atol" and "share", and "ofPeak", which is true or false.',
    );
  });
}

/** A file's number is the place of its value among the model's. */
async function readValues(dataSet: string, kind: string, infos: readonly ValueInfo[]): Promise<[string, Value][]> {
  const values: [string, Value][] = [];
  for (const name of listFolder(dataSet)) {
    const [, found, index] = /^(input|output)_(\d+)\.pb$/.exec(name) ?? [];
    if (found !== kind) continue;
    const path = join(dataSet, name);
    const info =
      infos[Number(index)] ??
      fail('invalid-input', `there is ${path}, but the model has ${counted(infos.length, kind)}.`);
    const bytes = readFile(path);
    values.push([info.name, await blaming(path, () => readValue(bytes, info.type))]);
  }
  return values;
}

async function checkDataSet(model: Model, folder: string, name: string, tolerance: Tolerance): Promise<void> {
  const dataSet = join(folder, name);
  const feeds = Object.fromEntries(await readValues(dataSet, 'input', model.inputs));
  const expected = await readValues(dataSet, 'output', model.outputs);
  if (expected.length === 0) fail('invalid-input', `${dataSet} has no output_0.pb to compare with.`);
  const results = await blaming(name, () => runnerOf<Record<string, Value>>(model)(feeds));
  for (const [output, value] of expected) {
    const found = difference(results[output] as Value, value, tolerance);
    if (found) fail('test-failed', `${name}: output "${output}" ${found}.`);
  }
}

/** Throws the reason if the case fails. `overrides` go before the case's own tolerance. */
export async function checkCase(
  folder: string,
  overrides: Partial<Tolerance>,
  options: Pick<LoadOptions, 'threads' | 'backend'>,
): Promise<void> {
  const tolerance = { ...defaultTolerance, ...(await toleranceIn(folder)), ...overrides };
  const model = await load(modelIn(folder), options);
  try {
    for (const name of listFolder(folder).filter(isDataSet)) await checkDataSet(model, folder, name, tolerance);
  } finally {
    model.dispose();
  }
}
