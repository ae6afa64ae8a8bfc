// Models, files and assertions that the package's suites share.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { TenrecError, tensor } from 'tenrec';
import { buildModel, node } from './model-builder.js';

const offsetGraph = (offset) => ({
  inputs: { x: ['float32', ['batch', 2]] },
  initializers: { offset },
  nodes: [node('Add', ['x', 'offset'], 'y')],
  outputs: { y: ['float32', ['batch', 2]] },
});

/** y = x + [10, 20] */
export const offsetModel = buildModel(offsetGraph(tensor([10, 20])));

/** The same model, with its weights at `location` in a file that holds `externalWeights`. */
export const externalModel = (location) =>
  buildModel(offsetGraph({ type: 'float32', dims: [2], external: { location, offset: 4, length: 8 } }));
export const externalWeights = new Uint8Array(Float32Array.of(-1, 10, 20).buffer);

/** y = x + a weight from each location, whose files are like `externalWeights`. */
export function scatteredModel(locations) {
  const weightAt = (location) => [
    location,
    { type: 'float32', dims: [1], external: { location, offset: 4, length: 4 } },
  ];
  return buildModel({
    inputs: { x: ['float32', [1, 2]] },
    initializers: Object.fromEntries(locations.map(weightAt)),
    nodes: [node('Sum', ['x', ...locations], 'y')],
    outputs: ['y'],
  });
}

/** Asserts that a loaded model is the offset model, and works. */
export async function assertOffsets(model) {
  assert.deepEqual(await model.run({ x: tensor([[1, 2]]) }), { y: tensor([[11, 22]]) });
}

/** Returns its one input, `x`, as `y`. */
export const identityModel = (type) =>
  buildModel({ opset: 25, inputs: { x: type }, nodes: [node('Identity', 'x', 'y')], outputs: { y: type } });

/** A check for `assert.throws` and `assert.rejects`: a TenrecError with this code, message and further properties. */
export const tenrecError =
  (code, message, properties = {}) =>
  (error) => {
    assert.ok(error instanceof TenrecError, error);
    assert.equal(error.code, code, error.message);
    for (const pattern of [message].flat()) assert.match(error.message, pattern);
    for (const [name, value] of Object.entries(properties)) assert.equal(error[name], value);
    return true;
  };

/** Writes files into a folder that goes when the test ends. */
export function temporaryFolder(test, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'tenrec-'));
  test.after(() => rmSync(folder, { recursive: true }));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}
