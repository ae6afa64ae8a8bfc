import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { dependencyProgram } from '../../scripts/lib/dependencies.js';
import { root } from '../../scripts/lib/paths.js';
import { offsetModel, temporaryFolder } from '../support/fixtures.js';

const project = {
  'package.json': '{ "private": true, "type": "module" }',
  'model.onnx': offsetModel,
  'main.js': `
    import { load, tensor } from 'tenrec';
    const model = await load('model.onnx');
    console.log((await model.run({ x: tensor([[1, 2]]) })).y.data.join());`,
  'ort.js': `
    import ort from 'tenrec/ort';
    const session = await ort.InferenceSession.create('model.onnx');
    console.log((await session.run({ x: new ort.Tensor('float32', [1, 2], [1, 2]) })).y.data.join());`,
  'typed.ts': `
    import { load, type Tensor, tensor } from 'tenrec';
    import { InferenceSession, Tensor as OrtTensor } from 'tenrec/ort';
    using model = await load('model.onnx', { dims: { batch: 1 } });
    const { y } = await model.run<{ y: Tensor<'float32'> }>({ x: tensor([[1, 2]]) });
    export const data: Float32Array = y.data;
    // @ts-expect-error
    tensor([1], [1], 'float');
    await (await InferenceSession.create('model.onnx')).run({ x: new OrtTensor('float32', data, [1, 2]) });`,
};

test('the packed tarball, installed in an empty folder', async (t) => {
  const folder = temporaryFolder(t, project);
  const run = (program, args, options) => execFileSync(program, args, { cwd: folder, encoding: 'utf8', ...options });
  const [{ filename }] = JSON.parse(run('npm', ['pack', '--json', '--pack-destination', folder], { cwd: root }));
  run('npm', ['install', '--ignore-scripts', '--offline', '--no-audit', '--no-fund', `./${filename}`]);
  const installed = join(folder, 'node_modules/tenrec');

  await t.test('runs a model with no other program to hand', () => {
    for (const main of ['main.js', 'ort.js']) assert.equal(run(process.execPath, [main], { env: {} }), '11,22\n');
  });

  await t.test('has no dependency and no install script', () => {
    const { dependencies, scripts } = JSON.parse(readFileSync(join(installed, 'package.json')));
    assert.equal(dependencies, undefined);
    for (const name of ['preinstall', 'install', 'postinstall']) assert.equal(scripts[name], undefined);
  });

  await t.test('carries the licence and the notice', () => {
    assert.ok(existsSync(join(installed, 'LICENSE')));
    assert.match(readFileSync(join(installed, 'NOTICE'), 'utf8'), /protozero/);
  });

  await t.test('has types that a strict project accepts', () => {
    const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022'];
    assert.equal(run(dependencyProgram('tsc'), [...options, 'typed.ts']), '');
  });
});
