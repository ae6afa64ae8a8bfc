import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { root } from '../../scripts/lib/paths.js';
import { offsetModel, temporaryFolder } from '../support/fixtures.js';
import { buildModel, node } from '../support/model-builder.js';

const start = (cwd, ...args) => spawnSync('npm', ['start', '--prefix', root, '--', ...args], { cwd, encoding: 'utf8' });

test('npm start classifies the sample digit', () => {
  assert.match(start(root).stdout, /This is a 3, with probability (9\d|100)/);
});

test('npm start runs a model, by a path from where it was typed, at the sizes given', (t) => {
  const { stdout } = start(temporaryFolder(t, { 'net.onnx': offsetModel }), 'net.onnx', 'batch=3');
  assert.match(stdout, /y: float32 \[3, 2\] {2}10\.5 20\.92/);
  assert.match(stdout, /A run takes [\d.]+ ms/);
});

test('npm start finds sizes that a model accepts', (t) => {
  const model = buildModel({
    inputs: { x: ['float32', ['batch', 'length']] },
    initializers: { shape: tensor([-1n, 7n]) },
    nodes: [node('Reshape', ['x', 'shape'], 'y')],
    outputs: ['y'],
  });
  assert.match(start(temporaryFolder(t, { 'net.onnx': model }), 'net.onnx').stdout, /y: float32 \[32, 7\]/);
});

test('npm start explains a bad file without a stack', (t) => {
  const { status, stderr } = start(root, join(temporaryFolder(t, { 'net.onnx': '' }), 'net.onnx'));
  assert.equal(status, 1);
  assert.match(stderr, /TenrecError \[invalid-model\]: .*net\.onnx is empty/);
  assert.doesNotMatch(stderr, /^\s+at /m);
});
