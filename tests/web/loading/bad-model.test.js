import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { load } from 'tenrec';
import { assertOffsets, offsetModel, temporaryFolder, tenrecError } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const bytes = (text) => Buffer.from(text.padEnd(64, '\0'), 'latin1');

const badFiles = [
  ['an empty file', new Uint8Array(), /is empty/],
  ['a file that is cut short', offsetModel.subarray(0, 60), /cut short/],
  ['an HTML page', bytes('\n<!DOCTYPE html><title>Not found</title>'), /HTML page/],
  ['a Git LFS pointer', bytes('version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n'), /Git LFS/],
  ['gzip', gzipSync(offsetModel), /gzip/],
  ['TFLite', bytes('\x7c\0\0\0TFL3'), /FlatBuffer/],
  ['an .ort file', bytes('\x7c\0\0\0ORTM'), /FlatBuffer/],
  ['safetensors', bytes('\x08\0\0\0\0\0\0\0{"a":{}}'), /safetensors/],
  ['a zipped PyTorch checkpoint', bytes('PK\x03\x04'), /PyTorch/],
  ['a pickled PyTorch checkpoint', bytes('\x80\x02\x8a\x0a'), /PyTorch/],
  ['other bytes', bytes('hello'), /not an ONNX model/],
];
for (const [name, contents, message] of badFiles) {
  test(`${name} is called what it is`, async (t) => {
    const path = join(temporaryFolder(t, { 'net.onnx': contents }), 'net.onnx');
    await assert.rejects(load(path), tenrecError('invalid-model', [message, /net\.onnx/]));
    await assertOffsets(await load(offsetModel));
  });
}

test('a model cut at any length is refused', async () => {
  for (let length = 1; length < offsetModel.length; length++) {
    await assert.rejects(load(offsetModel.subarray(0, length)), tenrecError('invalid-model', /\w/), `length ${length}`);
  }
});

test('one error lists every unsupported operator, those in subgraphs too', async () => {
  const branch = { nodes: [node('Hidden', 'x', 'inner')], outputs: ['inner'] };
  const model = buildModel({
    opsets: { 'com.example': 1 },
    inputs: { x: ['float32', [1]], condition: ['bool', []] },
    nodes: [
      node('Frobnicate', 'x', 'a'),
      node('com.example.Twiddle', 'a', 'b'),
      node('If', 'condition', 'c', { then_branch: branch, else_branch: branch }),
      node('Add', ['b', 'c'], 'y'),
    ],
    outputs: ['y'],
  });
  await assert.rejects(load(model), tenrecError('unsupported', [/Frobnicate/, /com\.example.*Twiddle/, /Hidden/]));
});

test('an error shows its code where it is printed', async () => {
  const error = await load(new Uint8Array()).catch((error) => error);
  assert.match(String(error), /^TenrecError \[invalid-model\]: /);
  assert.match(error.stack, /^TenrecError \[invalid-model\]: /);
});
