// Finds cases: folders in ONNX's test layout, with model.onnx and test_data_set_N/{input,output}_K.pb.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';

const { compare } = new Intl.Collator('en', { numeric: true });

const list = (folder, prefix = '') =>
  readdirSync(folder)
    .filter((name) => name.startsWith(prefix))
    .sort(compare);

export function describeCase(folder) {
  const files = (dataSet, prefix) => list(join(folder, dataSet), prefix).map((file) => `${dataSet}/${file}`);
  const toleranceFile = join(folder, 'tolerance.json');
  return {
    name: basename(folder),
    folder,
    tolerance: existsSync(toleranceFile) ? JSON.parse(readFileSync(toleranceFile, 'utf8')) : undefined,
    dataSets: list(folder, 'test_data_set_').map((dataSet) => ({
      inputs: files(dataSet, 'input_'),
      outputs: files(dataSet, 'output_'),
    })),
  };
}

/** Every case in or under `folder`, as plain data that can be sent to a page: `{ name, folder, tolerance, dataSets }`. */
export function findCases(folder) {
  if (existsSync(join(folder, 'model.onnx'))) return [describeCase(resolve(folder))];
  return list(folder)
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isDirectory())
    .flatMap(findCases);
}
