// Runs the command line within this process, which spares a test the start of Node.js and of the engine.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { runCommandLine } from '../../dist/cli/dispatch.js';
import { writeNpy } from '../../dist/cli/formats/npy.js';
import { identityModel, temporaryFolder } from './fixtures.js';
import { typeNumber } from './model-builder.js';
import { schema } from './onnx-schema.js';

/** `words` is split at spaces, and `more` is not. `terminal` has what the streams should have beside `write`. */
export async function tenrec(words, more = [], terminal = {}) {
  const written = { stdout: '', stderr: '' };
  const stream = (name) => ({ ...terminal, write: (text) => (written[name] += text) });
  const args = [...words.split(' ').filter(Boolean), ...more];
  const status = await runCommandLine(args, { stdout: stream('stdout'), stderr: stream('stderr') });
  return { status, ...written };
}

/** What a command that ends with `status` prints with `--json`. */
export async function jsonOf(words, more = [], status = 0) {
  const result = await tenrec(`${words} --json`, more);
  assert.equal(result.status, status, result.stderr);
  return JSON.parse(result.stdout);
}

export async function assertRefused(words, status, message, more = []) {
  const result = await tenrec(words, more);
  assert.match(result.stderr, /^tenrec: .*\n$/);
  assert.match(result.stderr, message);
  assert.deepEqual([result.status, result.stdout], [status, '']);
}

/** Works in a new folder with these files until the test ends. */
export function enterFolder(test, files) {
  const before = process.cwd();
  test.after(() => process.chdir(before));
  process.chdir(temporaryFolder(test, files));
}

export const encode = (message, fields) => schema[message].encode(schema[message].fromObject(fields)).finish();

export const tensorFields = ({ type, dims, data }, name) => ({
  name,
  dims,
  dataType: typeNumber(type),
  rawData: new Uint8Array(data.buffer),
});

export const tensorFile = (value, name) => encode('Tensor', tensorFields(value, name));

export const npyFile = (value) => Buffer.concat(writeNpy(value));

/** What an input of this type and shape gets from the file: `dims`, `data`, and the report's `note`. */
export async function fedFrom(test, type, file, options = '') {
  const folder = temporaryFolder(test, { 'm.onnx': identityModel(type), file });
  const { inputs, outputs } = await jsonOf(`run ${options}`, [join(folder, 'm.onnx'), join(folder, 'file')]);
  return { dims: outputs[0].dims, data: outputs[0].data, note: inputs[0].note };
}
