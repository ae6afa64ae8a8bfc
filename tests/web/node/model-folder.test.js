import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, linkSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { load } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { InferenceSession } from 'tenrec/ort';
import { assertRefused } from '../../support/command-line.js';
import { assertOffsets, externalModel, externalWeights, temporaryFolder, tenrecError } from '../../support/fixtures.js';

const model = externalModel('data/w.bin');
const weights = externalWeights;
const [modelHash, weightsHash] = ['ab', 'cd'].map((digits) => digits.repeat(32));

/** A string is the target of a symbolic link. Returns the path of `pack/model.onnx`. */
function layOut(t, entries) {
  const isLink = ([, contents]) => typeof contents === 'string';
  const folder = temporaryFolder(t, Object.fromEntries(Object.entries(entries).filter((entry) => !isLink(entry))));
  for (const [name, target] of Object.entries(entries).filter(isLink)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    symlinkSync(target.startsWith('/') ? folder + target : target, join(folder, name));
  }
  return join(folder, 'pack/model.onnx');
}

const plain = { 'pack/model.onnx': model };
const inBlobs = { 'blobs/m': model, 'pack/model.onnx': '../blobs/m' };
const leaving = {
  'a link to a file': { ...plain, secret: weights, 'pack/data/w.bin': '../../secret' },
  'an absolute link': { ...plain, secret: weights, 'pack/data/w.bin': '/secret' },
  'a link to a folder': { ...plain, 'other/w.bin': weights, 'pack/data': '../other' },
  'a chain of links': { ...plain, secret: weights, 'pack/data/w.bin': '../next', 'pack/next': '../secret' },
  'a link to a folder whose name starts alike': { ...plain, 'pack2/w.bin': weights, 'pack/data': '../pack2' },
  'a link into blobs, where the model is not': { ...plain, 'blobs/w': weights, 'pack/data/w.bin': '../../blobs/w' },
  'a link beside the target of the model': {
    'downloads/m': model,
    'downloads/secret': weights,
    'pack/model.onnx': '../downloads/m',
    'pack/data/w.bin': '../../downloads/secret',
  },
  'a link that is only named blobs': {
    'downloads/m': model,
    'downloads/secret': weights,
    'pack/blobs': '../downloads',
    'pack/model.onnx': 'blobs/m',
    'pack/data/w.bin': '../blobs/secret',
  },
  'a blob that is a link': { ...inBlobs, secret: weights, 'blobs/w': '../secret', 'pack/data/w.bin': '../../blobs/w' },
  'a link below blobs': { ...inBlobs, 'blobs/deep/w.bin': weights, 'pack/data': '../blobs/deep' },
  "a link into another model's blobs": { ...inBlobs, 'other/blobs/w.bin': weights, 'pack/data': '../other/blobs' },
};
const refused = tenrecError('invalid-model', /"data\/w\.bin", which leaves the model's folder/);

for (const [name, entries] of Object.entries(leaving)) {
  test(`external data does not leave the folder by ${name}`, (t) => assert.rejects(load(layOut(t, entries)), refused));
}

test('no way of loading follows a link out of the folder, unless the caller names it', async (t) => {
  const path = layOut(t, leaving['a link to a file']);
  await assert.rejects(load(pathToFileURL(path)), refused);
  await assert.rejects(load(path, { worker: true }), refused);
  await assert.rejects(Graph.load(path), refused);
  await assert.rejects(InferenceSession.create(path), refused);
  const output = `${path}.out`;
  for (const command of ['inspect', 'run', 'bench']) await assertRefused(command, 4, /symbolic link/, [path]);
  await assertRefused('optimize', 4, /symbolic link/, [path, '-o', output]);
  assert.ok(!existsSync(output));
  await assertOffsets(await load(path, { externalData: { 'data/w.bin': join(dirname(path), 'data/w.bin') } }));
});

const snapshot = (folder, up) => ({
  [`hub/repo/${folder}/model.onnx`]: `${up}/blobs/m`,
  [`hub/repo/${folder}/data/w.bin`]: `../${up}/blobs/w`,
  pack: `hub/repo/${folder}`,
});
const ownBlobs = { 'hub/repo/blobs/m': model, 'hub/repo/blobs/w': weights };
const sharedBlob = (name, hash, contents) => ({
  [`hub/blobs/${hash.slice(0, 2)}/${hash}`]: contents,
  [`hub/repo/blobs/${name}`]: `../../blobs/${hash.slice(0, 2)}/${hash}`,
});
const staying = {
  'by links within the folder': { ...plain, 'pack/v2/w': weights, 'pack/v2/w.bin': 'w', 'pack/data': '/pack/v2' },
  'in a folder that is reached by a link': { 'real/model.onnx': model, 'real/data/w.bin': weights, pack: 'real' },
  'beside a link to the model': { 'other/m': model, 'pack/model.onnx': '../other/m', 'pack/data/w.bin': weights },
  "in Hugging Face's cache": { ...ownBlobs, ...snapshot('snapshots/1', '../..') },
  "in a subfolder in Hugging Face's cache": { ...ownBlobs, ...snapshot('snapshots/1/onnx', '../../..') },
  "by links to Hugging Face's links": {
    ...ownBlobs,
    ...snapshot('snapshots/1', '../..'),
    pack: 'mine',
    'mine/model.onnx': '/hub/repo/snapshots/1/model.onnx',
    'mine/data': '/hub/repo/snapshots/1/data',
  },
  "in the store that Hugging Face's repositories share": {
    ...ownBlobs,
    ...sharedBlob('w', weightsHash, weights),
    ...snapshot('snapshots/1', '../..'),
  },
  'in that store, with the model': {
    ...sharedBlob('m', modelHash, model),
    ...sharedBlob('w', weightsHash, weights),
    ...snapshot('snapshots/1', '../..'),
  },
};
for (const [name, entries] of Object.entries(staying)) {
  test(`external data is found ${name}`, async (t) => assertOffsets(await load(layOut(t, entries))));
}

test("a worker and the Graph API open a model in Hugging Face's cache", async (t) => {
  const path = layOut(t, staying["in a subfolder in Hugging Face's cache"]);
  await assertOffsets(await load(path, { worker: true }));
  await assertOffsets(await (await Graph.load(path)).compile());
});

test('external data may be a hard link, but no pipe or folder', async (t) => {
  const path = layOut(t, { 'pack/model.onnx': externalModel('w.bin'), store: weights });
  linkSync(join(path, '../../store'), join(path, '../w.bin'));
  await assertOffsets(await load(path));
  for (const make of [mkdirSync, (pipe) => execFileSync('mkfifo', [pipe])]) {
    const path = layOut(t, { 'pack/model.onnx': externalModel('w.bin') });
    make(join(path, '../w.bin'));
    await assert.rejects(load(path), tenrecError('invalid-model', /not a regular file/));
  }
});
