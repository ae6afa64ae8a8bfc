// Sorts the files in and under a folder into samples, each of which is the inputs of one run.
import { realpathSync } from 'node:fs';
import { extname, join } from 'node:path';
import type { Model } from 'tenrec';
import { isDataSet } from '../cases.js';
import { listFolder, statOf } from '../files.js';
import { extensionsFor } from './contents.js';
import { claimOf, placeInTestLayout, stemOf } from './file-names.js';

type Signature = Pick<Model, 'inputs' | 'outputs'>;

export interface SampleFiles {
  samples: string[][];
  /** Files of kinds that hold no input of this model. */
  passedOver: string[];
}

/**
 * Files that are named after inputs belong together if the rest of their names is the same. Any other file is a sample
 * of its own, along with those that have an input's name and no more.
 */
function groupFiles(paths: readonly string[], { inputs, outputs }: Signature): string[][] {
  const [inputNames, outputNames] = [inputs.map(({ name }) => name), outputs.map(({ name }) => name)];
  const groups = new Map<string, string[]>();
  const loose: string[] = [];
  for (const path of paths) {
    const stem = stemOf(path);
    const claim = placeInTestLayout(path) === undefined ? claimOf(stem, inputNames) : { rest: '' };
    if (/^output_\d+$/.test(stem) || (!claim && claimOf(stem, outputNames)?.isWhole)) continue;
    if (claim && inputs.length > 1) groups.set(claim.rest, [...(groups.get(claim.rest) ?? []), path]);
    else loose.push(path);
  }
  const plain = groups.get('') ?? [];
  groups.delete('');
  const others = [...groups.values(), ...loose.map((path) => [path])];
  if (plain.length === 0) return others;
  const isShared = others.length > 0 && others.every(({ length }) => length + plain.length <= inputs.length);
  return isShared ? others.map((files) => [...files, ...plain]) : [plain, ...others];
}

/** `visited` keeps links from leading in circles. */
export function findSamples(folder: string, model: Signature, visited = new Set<string>()): SampleFiles {
  const names = listFolder(folder).filter((name) => !name.startsWith('.') && !/^(node_modules|__MACOSX)$/.test(name));
  if (visited.has(realpathSync(folder))) return { samples: [], passedOver: [] };
  visited.add(realpathSync(folder));
  // A case in ONNX's test layout has other files beside its data sets.
  const paths = (names.some(isDataSet) ? names.filter(isDataSet) : names).map((name) => join(folder, name));
  const files = paths.filter((path) => statOf(path)?.isFile());
  const extensions = extensionsFor(model.inputs);
  const holdsInput = (path: string) => extensions.includes(extname(path).toLowerCase());
  const below = paths.filter((path) => statOf(path)?.isDirectory()).map((path) => findSamples(path, model, visited));
  return {
    samples: [...groupFiles(files.filter(holdsInput), model), ...below.flatMap(({ samples }) => samples)],
    passedOver: [...files.filter((path) => !holdsInput(path)), ...below.flatMap(({ passedOver }) => passedOver)],
  };
}
