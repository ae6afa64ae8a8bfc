import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { assertRefused, enterFolder, jsonOf, tensorFile } from '../../support/command-line.js';
import { offsetModel } from '../../support/fixtures.js';
import { node } from '../../support/model-builder.js';
import { buildOrt, onnxToOrt } from '../../support/ort-builder.js';
import { runOnPeer } from '../../support/peer.js';

const file = onnxToOrt(offsetModel);

test('the result is named after the input, and runs on onnxruntime-web', async (t) => {
  enterFolder(t, { 'in/net.ort': file });
  const { files, nodes } = await jsonOf('convert in/net.ort');
  assert.deepEqual([files.map(({ path }) => path), nodes], [['net.onnx'], 1]);
  const { y } = await runOnPeer(readFileSync('net.onnx'), { x: tensor([[1, 2]]) });
  assert.deepEqual([...y.data], [11, 22]);
});

test('a file is replaced only with --force, and the input never', async (t) => {
  enterFolder(t, { 'net.ort': file, 'net.onnx': 'precious' });
  await assertRefused('convert net.ort', 2, /net\.onnx exists/);
  await assertRefused('convert net.ort -o net.ort --force', 2, /were read/);
  await jsonOf('convert net.ort --force');
});

test('operators that Tenrec lacks are all named, and are written only on request', async (t) => {
  const nodes = [node('com.example.First', 'x', 'a'), node('com.example.Second', 'a', 'y')];
  enterFolder(t, {
    'net.ort': buildOrt({ opsets: { 'com.example': 1 }, inputs: { x: ['float32'] }, nodes, outputs: ['y'] }),
  });
  await assertRefused('convert net.ort', 5, /com\.example\.First, com\.example\.Second/);
  assert.ok(!existsSync('net.onnx'));
  assert.equal((await jsonOf('convert net.ort --keep-unknown')).unsupported.length, 2);
  assert.ok(existsSync('net.onnx'));
});

test('the other commands take the file as it is', async (t) => {
  enterFolder(t, {
    'case/net.ort': file,
    'case/test_data_set_0/input_0.pb': tensorFile(tensor([[1, 2]])),
    'case/test_data_set_0/output_0.pb': tensorFile(tensor([[11, 22]])),
  });
  assert.equal((await jsonOf('inspect case/net.ort')).loads, true);
  assert.deepEqual((await jsonOf('run case/net.ort -i x=[[1,2]]')).outputs[0].data, [11, 22]);
  assert.equal((await jsonOf('test case')).passed, 1);
  assert.equal((await jsonOf('optimize case/net.ort')).files[0].path, 'net.optimized.onnx');
  await assertRefused('case/net.ort', 2, /a command must come first/);
});

test("a converted model's own state is none of its results", async (t) => {
  const one = ['float32', [1]];
  const model = buildOrt({
    properties: { 'tenrec.state:next': 'sum' },
    inputs: { x: one, sum: one },
    nodes: [node('Add', ['x', 'sum'], 'next'), node('Neg', 'next', 'y')],
    outputs: { y: one, next: one },
  });
  enterFolder(t, { 'net.ort': model });
  await jsonOf('convert net.ort');
  assert.equal((await jsonOf('compare net.ort net.onnx')).error, 0);
  assert.doesNotMatch((await jsonOf('types net.onnx')).types, /next/);
});
