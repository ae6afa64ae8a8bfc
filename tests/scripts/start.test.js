import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { root } from '../../scripts/lib/paths.js';
import { offsetModel, temporaryFolder } from '../support/fixtures.js';

const start = (cwd, ...args) => spawnSync('npm', ['start', '--prefix', root, '--', ...args], { cwd, encoding: 'utf8' });

test('npm start classifies the sample digit', () => {
  assert.match(start(root).stdout, /This is a 3, with probability (9\d|100)/);
});

test('npm start runs a model, by a path from where it was typed, at the sizes given', (t) => {
  const { stdout } = start(temporaryFolder(t, { 'net.onnx': offsetModel }), 'net.onnx', '--dim', 'batch=3');
  assert.match(stdout, /y +float32 +\[3, 2\] +10\.\d+ to (20\.\d+|21),/);
  assert.match(stdout, /Ran in [\d.]+ [µm]?s/);
});

test('npm start passes a command on, and its exit code back', (t) => {
  const { status, stderr } = start(temporaryFolder(t, { 'net.onnx': '' }), 'inspect', 'net.onnx');
  assert.equal(status, 4);
  assert.match(stderr, /^tenrec: net\.onnx is empty/m);
});
