import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { dependencyProgram } from '../../scripts/lib/dependencies.js';
import { offsetModel, temporaryFolder } from '../support/fixtures.js';
import { packTarballs, switchedToTenrec } from '../support/tarballs.js';

const peerEntries = ['common', 'node', 'web', 'web/all', 'web/jspi', 'web/wasm', 'web/webgl', 'web/webgpu'];

/** Code as it is written for onnxruntime. */
const typedForPeer = `
  import ort, { env, InferenceSession, type OnnxValue, Tensor, type TypedTensor } from 'onnxruntime-web/wasm';
  env.wasm.wasmPaths = { wasm: '/engine.wasm' };
  const options: InferenceSession.SessionOptions = { executionProviders: [{ name: 'cpu', useArena: true }], logId: '' };
  const ids: TypedTensor<'int64'> = new Tensor('int64', [1, 2], [2]);
  export const floats: Float32Array = new Tensor(new Float32Array(2)).data;
  export const words: string[] = new Tensor(['a']).reshape([1, 1]).data;
  export const remake = (type: Tensor.Type, data: Tensor.DataType): Tensor => new ort.Tensor(type, data);
  export async function run(): Promise<OnnxValue> {
    const session: InferenceSession = await InferenceSession.create(new Uint8Array(), options);
    const feeds: InferenceSession.FeedsType = { ids, picture: await Tensor.fromImage(new ImageData(1, 1)) };
    const results: InferenceSession.ReturnType = await session.run(feeds, ['y'], { terminate: false });
    const image: ImageData = results.y.toImageData({ format: 'RGB' });
    return new Tensor('uint8', image.data);
  }
  // @ts-expect-error
  new Tensor('float', [1]);`;

const project = {
  'model.onnx': offsetModel,
  'main.js': `
    import { load, tensor } from 'tenrec';
    const model = await load('model.onnx');
    console.log((await model.run({ x: tensor([[1, 2]]) })).y.data.join());`,
  'ort.js': `
    import ort from 'tenrec/ort';
    const session = await ort.InferenceSession.create('model.onnx');
    console.log((await session.run({ x: new ort.Tensor('float32', [1, 2], [1, 2]) })).y.data.join());`,
  'required.cjs': `
    const assert = require('node:assert');
    const { load, tensor, TenrecError, compileEngine } = require('tenrec');
    const ort = require('tenrec/ort');
    (async () => {
      const imported = await import('tenrec');
      assert.equal(imported.TenrecError, TenrecError);
      assert.equal(await imported.compileEngine(), await compileEngine());
      assert.throws(() => require('tenrec/image').fromImage(null), TenrecError);
      for (const name of ${JSON.stringify(peerEntries.map((entry) => `onnxruntime-${entry}`))}) {
        const modules = [require(name), await import(name)].flatMap((module) => [module, module.default]);
        for (const module of modules) assert.equal(module.Tensor, ort.Tensor, name);
      }
      console.log((await (await load('model.onnx')).run({ x: tensor([[1, 2]]) })).y.data.join());
    })();`,
  'peer.mts': typedForPeer,
  'peer.cts': typedForPeer,
  'typed.cts': `
    import { load, type Model } from 'tenrec';
    import { fromImage } from 'tenrec/image';
    export const model: Promise<Model> = load('model.onnx');
    export const bytes: Uint8Array = fromImage(new OffscreenCanvas(1, 1), { type: 'uint8' }).data;`,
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

test('the packed tarballs, installed in an empty folder', async (t) => {
  const folder = temporaryFolder(t, project);
  const run = (program, args, options) => execFileSync(program, args, { cwd: folder, encoding: 'utf8', ...options });
  const tarballs = packTarballs(folder);
  const { 'tenrec-ort': standIn, tenrec } = tarballs;
  const dependencies = { tenrec, 'onnxruntime-web': standIn, 'onnxruntime-node': standIn };
  writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify(switchedToTenrec({ type: 'module', dependencies }, tarballs)),
  );
  run('npm', ['install', '--ignore-scripts', '--offline', '--no-audit', '--no-fund']);
  const installed = join(folder, 'node_modules/tenrec');

  await t.test('runs a model with no other program to hand', () => {
    for (const main of ['main.js', 'ort.js']) assert.equal(run(process.execPath, [main], { env: {} }), '11,22\n');
  });

  await t.test("gives require and import one copy, also under onnxruntime's names and without require(esm)", () => {
    const flags = process.features.require_module ? ['--no-experimental-require-module'] : [];
    assert.equal(run(process.execPath, [...flags, 'required.cjs']), '11,22\n');
  });

  await t.test('has no dependency and no install script', () => {
    const { dependencies, scripts } = JSON.parse(readFileSync(join(installed, 'package.json')));
    assert.equal(dependencies, undefined);
    for (const name of ['preinstall', 'install', 'postinstall', 'prepare']) assert.equal(scripts[name], undefined);
  });

  await t.test('carries the licence and the notice', () => {
    assert.ok(existsSync(join(installed, 'LICENSE')));
    assert.match(readFileSync(join(installed, 'NOTICE'), 'utf8'), /protozero/);
  });

  await t.test('has types that a strict project accepts', () => {
    const options = ['--noEmit', '--strict', '--module', 'node16', '--target', 'es2022'];
    assert.equal(run(dependencyProgram('tsc'), [...options, 'typed.ts', 'typed.cts', 'peer.mts', 'peer.cts']), '');
  });
});
