import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { load, tensor } from 'tenrec';
import { exitCodes } from '../../dist/cli/failure.js';
import { root } from '../../scripts/lib/paths.js';
import { findCases } from '../support/case-finder.js';
import { tensorFile } from '../support/command-line.js';
import { temporaryFolder } from '../support/fixtures.js';
import { needsShared, sharedModels } from '../support/shared-models.js';
import { installOnce, packTarballs } from '../support/tarballs.js';

const page = readFileSync(join(root, 'docs/cli.md'), 'utf8');

/** The files that the page's commands name. */
async function writePageFiles(folder) {
  const model = join(root, 'models/digits.onnx');
  for (const copy of ['models/digits.onnx', 'cases/digits/model.onnx']) cpSync(model, join(folder, copy));
  const image = tensor(new Float32Array(784).fill(0.5), [1, 1, 28, 28]);
  const { probabilities } = await (await load(model)).run({ image });
  const dataSet = join(folder, 'cases/digits/test_data_set_0');
  mkdirSync(dataSet);
  writeFileSync(join(dataSet, 'input_0.pb'), tensorFile(image));
  writeFileSync(join(dataSet, 'output_0.pb'), tensorFile(probabilities));
}

test('the command line, from the installed tarball', { concurrency: 2 }, async (t) => {
  const folder = temporaryFolder(t);
  installOnce(folder, { dependencies: { tenrec: packTarballs(folder).tenrec } });
  const execute = async (program, args) => (await promisify(execFile)(program, args, { cwd: folder })).stdout;
  const program = join(folder, 'node_modules/.bin/tenrec');
  const tenrec = async (...args) => JSON.parse(await execute(program, [...args, '--json']));

  await writePageFiles(folder);

  async function checkPage() {
    const script = Array.from(page.matchAll(/^```sh\n(.*?)^```/gms), ([, block]) => block).join('');
    await execute('sh', ['-ec', script]);
    for (const file of [
      'digits.dot',
      'results/probabilities.npy',
      'trace.json',
      'fixed.onnx',
      'digits.optimized.onnx_data',
    ])
      assert.ok(existsSync(join(folder, file)), file);

    for (const command of ['inspect', 'run', 'bench', 'compare', 'types', 'test', 'optimize', 'quantize', 'convert']) {
      const help = await execute(program, [command, '--help']);
      for (const [option] of help.matchAll(/--[a-z-]+/g)) assert.ok(page.includes(`\`${option}`), option);
    }
    for (const [, status, codes] of page.matchAll(/^\| (\d) \| (`.*`) \|/gm))
      for (const [code] of codes.matchAll(/[a-z-]+/g)) assert.equal(exitCodes[code], Number(status), code);
  }

  async function checkModel({ name, folder: original, dataSets }) {
    const model = join(original, 'model.onnx');
    const { loads, outputs } = await tenrec('inspect', model);
    assert.ok(loads);

    const ran = await tenrec('run', model, '--output', `outputs/${name}`);
    assert.deepEqual(ran.outputs.map(({ name }) => name).sort(), outputs.map(({ name }) => name).sort());
    assert.ok(ran.outputs.every(({ file }) => existsSync(join(folder, file))));

    const inputs = dataSets[0].inputs.map((file) => join(original, file));
    const timed = await tenrec('bench', model, ...inputs, '--time=0', '--profile');
    assert.ok(timed.profile.steps.length > 0 && !timed.inputs.some(({ madeUp }) => madeUp));

    const copy = join(folder, 'optimized', name);
    cpSync(original, copy, { recursive: true, filter: (path) => path !== model });
    await tenrec('optimize', model, '--output', join(copy, 'model.onnx'));
    assert.equal((await tenrec('test', original, copy)).passed, 2);
  }

  await Promise.all([
    t.test('runs the commands of docs/cli.md, which has every option and exit code', checkPage),
    t.test('says how to get WebGPU', async () => {
      const args = ['run', 'models/digits.onnx', '--backend'];
      await assert.rejects(tenrec(...args, 'webgpu'), { code: 5, stderr: /npm install webgpu/ });
      assert.match((await tenrec(...args, 'auto')).engine.backendReason, /npm install webgpu/);
    }),
    t.test('has every command work on the embedded model', () => checkModel(findCases(join(folder, 'cases'))[0])),
    t.test('has every command work on each real model', needsShared, async (t) => {
      for (const model of sharedModels()) await t.test(model.name, () => checkModel(model));
    }),
  ]);
});
