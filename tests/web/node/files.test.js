import assert from 'node:assert/strict';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { load } from 'tenrec';
import { assertOffsets, externalModel, externalWeights, temporaryFolder, tenrecError } from '../../support/fixtures.js';

const splitFiles = { 'é #1/model.onnx': externalModel('data\\weights.bin'), 'é #1/data/weights.bin': externalWeights };

test('a model and its external data load from a path or a file: URL', async (t) => {
  const path = join(temporaryFolder(t, splitFiles), 'é #1/model.onnx');
  for (const source of [path, pathToFileURL(path), pathToFileURL(path).href]) await assertOffsets(await load(source));
});

test('a missing file, a folder and missing external data are named', async (t) => {
  const folder = temporaryFolder(t, { 'model.onnx': externalModel('weights.bin') });
  await assert.rejects(load(join(folder, 'absent.onnx')), tenrecError('fetch-failed', /absent\.onnx.*no such file/));
  await assert.rejects(load(folder), tenrecError('fetch-failed', /directory/));
  await assert.rejects(load(join(folder, 'model.onnx')), tenrecError('fetch-failed', /weights\.bin.*no such file/));
});

test("external data outside the model's folder is refused", async (t) => {
  const folder = temporaryFolder(t, {
    'inner/model.onnx': externalModel('../outer.bin'),
    'outer.bin': externalWeights,
  });
  await assert.rejects(load(join(folder, 'inner/model.onnx')), tenrecError('invalid-model', /outer\.bin/));
});

test('files are closed, whether the load succeeds or fails', async (t) => {
  const folder = temporaryFolder(t, { ...splitFiles, 'empty.onnx': '' });
  const path = join(folder, 'é #1/model.onnx');
  // A new descriptor is the lowest free one.
  function freeDescriptors() {
    const descriptors = [openSync(path), openSync(path), openSync(path)];
    for (const descriptor of descriptors) closeSync(descriptor);
    return descriptors;
  }
  const before = freeDescriptors();
  await load(path);
  await assert.rejects(load(join(folder, 'empty.onnx')));
  assert.deepEqual(freeDescriptors(), before);
});
