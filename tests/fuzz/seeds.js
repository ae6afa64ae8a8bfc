// The models that fuzzing starts from.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { schema } from '../support/onnx-schema.js';

const largestSeed = 32 << 10;

/** Returns the file, which is named for its contents, or undefined if the model is too large to fuzz quickly. */
export function saveSeed(folder, bytes) {
  if (bytes.length > largestSeed) return undefined;
  const file = join(folder, createHash('sha1').update(bytes).digest('hex'));
  writeFileSync(file, bytes);
  return file;
}

/** A case's model, with its small inputs as their defaults. Made-up shapes and axes would seldom be valid. */
export function seedOfCase({ folder, dataSets }) {
  const model = schema.Model.decode(readFileSync(join(folder, 'model.onnx')));
  const { inputs, initializers } = model.graph;
  const fed = inputs.filter((input) => !initializers.some(({ name }) => name === input.name));
  for (const [index, file] of dataSets[0].inputs.entries()) {
    if (!fed[index].type.tensor) continue;
    const tensor = schema.Tensor.decode(readFileSync(join(folder, file)));
    const isSmall = tensor.dims.reduce((count, dim) => count * Number(dim), 1) <= 16;
    if (isSmall && (index > 0 || fed.length === 1) && tensor.dims.length < 3) {
      initializers.push(Object.assign(tensor, { name: fed[index].name }));
    }
  }
  return schema.Model.encode(model).finish();
}
