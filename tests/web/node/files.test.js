import assert from 'node:assert/strict';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'tenrec';
import { externalModel, externalWeights, temporaryFolder, tenrecError } from '../../support/fixtures.js';

const splitFiles = { 'é #1/model.onnx': externalModel('data\\weights.bin'), 'é #1/data/weights.bin': externalWeights };

test('a missing file, a folder and missing external data are named', async (t) => {
  const folder = temporaryFolder(t, { 'model.onnx': externalModel('weights.bin') });
  await assert.rejects(load(join(folder, 'absent.onnx')), tenrecError('fetch-failed', /absent\.onnx.*no such file/));
  await assert.rejects(load(folder), tenrecError('fetch-failed', /directory/));
  await assert.rejects(load(join(folder, 'model.onnx')), tenrecError('fetch-failed', /weights\.bin.*no such file/));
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
