import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { ToleranceSearch } from '../../../dist/cli/shrinking/tolerance.js';
import { assertRefused, enterFolder, jsonOf, tenrec, tensorFile } from '../../support/command-line.js';
import { formula, noise, runModel } from '../../support/graphs.js';
import { node } from '../../support/model-builder.js';
import { fileOf, relativeError } from '../../support/shrinking.js';

const feeds = { x: noise([8, 64], 5) };
const square = (seed) => noise([64, 64], seed);
// The gate shuts the input of a row of huge weights, whose size leaves the other rows only a few levels.
const weights = {
  first: square(1),
  gate: tensor(Float32Array.from({ length: 64 }, (_, index) => Math.sign(index))),
  touchy: tensor(
    square(2).data.map((weight, index) => (index < 64 ? 30 : weight)),
    [64, 64],
  ),
  last: square(3),
};
const description = formula('MatMul(MatMul(Mul(MatMul(x, first), gate), touchy), last)', weights);
const model = fileOf({ ...description, inputs: { x: ['float32', ['batch', 64]] } }, feeds);
const files = { 'model.onnx': model, 'samples/a.pb': tensorFile(feeds.x) };
const errorOf = async (path) => relativeError((await runModel(path, feeds)).y, (await runModel(model, feeds)).y);

test('it writes a smaller model, and reports the size, the time and the error on made-up inputs', async (t) => {
  enterFolder(t, files);
  const { status, stdout } = await tenrec('quantize model.onnx --dim batch=2');
  assert.equal(status, 0);
  for (const line of [
    /inputs are made up/,
    /int8 +3 layers/,
    /model\.int8\.onnx .* ×0\.\d+ .*s +×/,
    /y +0\.\d+ +cosine/,
  ])
    assert.match(stdout, line);
  assert.ok(readFileSync('model.int8.onnx').length < 0.3 * model.length);
  assert.deepEqual((await Graph.load('model.int8.onnx')).inputs[0].dims, ['batch', 64]);
});

test('the error that it gives is that of the file on the samples', async (t) => {
  enterFolder(t, files);
  const result = await jsonOf(
    'quantize model.onnx -o small.onnx --mode static --samples samples --layer last=original',
  );
  assert.deepEqual(
    result.layers.map(({ precision }) => precision),
    ['static', 'static', 'original'],
  );
  assert.ok(Math.abs(result.error / (await errorOf('small.onnx')) - 1) < 1e-3);
  assert.deepEqual(result.files, [{ path: 'small.onnx', bytes: readFileSync('small.onnx').length }]);
});

test('a tolerance leaves only the layer that hurts in higher precision', async (t) => {
  enterFolder(t, files);
  const result = await jsonOf('quantize model.onnx -o small.onnx --samples samples --tolerance 0.01');
  assert.deepEqual(result.raised, { touchy: 'float16' });
  assert.ok((await errorOf('small.onnx')) <= 0.01);

  const { raised } = await jsonOf('quantize model.onnx -o mixed.onnx -m static --samples samples --tolerance 0.03');
  assert.deepEqual(raised, { touchy: 'float16' });
});

test('a tolerance that is out of reach writes nothing', async (t) => {
  enterFolder(t, files);
  await assertRefused('quantize model.onnx --tolerance 0.001 --layer touchy=int4', 1, /nothing was written/);
  assert.deepEqual(readdirSync('.').sort(), ['model.onnx', 'samples']);
});

test('among many layers, the search finds the few that hurt in fewer trials than there are layers', async () => {
  const layers = Array.from({ length: 300 }, (_, index) => ({ name: `w${index}`, precision: 'int4', weights: 1000 }));
  const noises = { int4: 1, int8: 1 / 16, float16: 1 / 1000, original: 0 };
  const sensitivities = { w17: 0.2, w204: 4, w205: Infinity };
  let trials = 0;
  async function trial(precisions) {
    trials++;
    const errorIn = ({ name }) => noises[precisions[name] ?? 'int4'] * (sensitivities[name] ?? 0.001) || 0;
    return Math.hypot(...layers.map(errorIn));
  }
  const raised = await new ToleranceSearch(layers, 0.03, trial).run(await trial({}));
  assert.deepEqual(raised, { w17: 'int8', w204: 'float16', w205: 'original' });
  assert.ok(trials < 100, `${trials} trials`);
});

test("a model that Tenrec can't run is shrunk unmeasured, unless the work needs it to run", async (t) => {
  const nodes = [node('MatMul', ['x', 'first'], 'a'), node('vendor.Secret', 'a', 'y')];
  const foreign = { nodes, initializers: { first: weights.first }, opsets: { vendor: 1 }, outputs: { y: ['float32'] } };
  enterFolder(t, { 'model.onnx': fileOf(foreign, feeds) });
  await assertRefused('quantize model.onnx --tolerance 0.1', 5, /Secret/);
  const { unmeasured, bytesBefore, bytesAfter } = await jsonOf('quantize model.onnx');
  assert.match(unmeasured, /Secret/);
  assert.ok(bytesAfter < 0.3 * bytesBefore);
});

test('external data stays external, and no file that was read is written over', async (t) => {
  const saved = (await Graph.load(model)).toOnnx({ externalData: 'small.onnx_data' });
  enterFolder(t, { ...files, 'model.onnx': saved.model, ...saved.externalData, 'taken.onnx': 'text' });
  symlinkSync('model.onnx', 'link.onnx');
  for (const output of ['model.onnx', 'link.onnx', 'small.onnx', 'samples/a.pb'])
    await assertRefused(`quantize model.onnx --samples samples --force -o ${output}`, 2, /files that were read/);
  await assertRefused('quantize model.onnx -o taken.onnx', 2, /taken\.onnx exists/);
  assert.deepEqual(new Uint8Array(readFileSync('model.onnx')), saved.model);

  const result = await jsonOf('quantize model.onnx -o out/half.onnx --mode float16');
  assert.deepEqual(readdirSync('out').sort(), ['half.onnx', 'half.onnx_data']);
  assert.ok(result.bytesBefore > 49152 && (await errorOf('out/half.onnx')) < 0.001);
});

test('nor is one under a path that goes through a new folder, or back from a link', async (t) => {
  const saved = (await Graph.load(model)).toOnnx({ externalData: 'weights' });
  const deep = { 'deep/in.onnx': saved.model, 'deep/weights': saved.externalData.weights, 'deep/er/file': '' };
  enterFolder(t, { ...files, ...deep, 'deep/model.onnx': 'text', 'taken.onnx': 'text' });
  symlinkSync('deep/er', 'link', 'junction');
  await assertRefused('quantize model.onnx -o new/../model.onnx', 2, /files that were read/);
  await assertRefused('bench model.onnx --trace new/../model.onnx', 2, /files that were read/);
  await assertRefused('quantize model.onnx -o new/../taken.onnx', 2, /taken\.onnx exists/);
  // Windows shortens `link/..` as text.
  if (process.platform === 'win32') return;
  await assertRefused('quantize link/../in.onnx -f -o deep/weights', 2, /files that were read/);
  await jsonOf('quantize model.onnx -f -o link/../model.onnx --external-data');
  assert.deepEqual(readFileSync('model.onnx'), Buffer.from(model));
  assert.ok((await errorOf('deep/model.onnx')) > 0);
});

test('a model that keeps state is measured from its first state', async (t) => {
  const nodes = [node('MatMul', ['x', 'first'], 'a'), node('Add', ['a', 'sum'], 'next'), node('Neg', 'next', 'y')];
  const type = ['float32', [8, 64]];
  const graph = await Graph.load(
    fileOf(
      { nodes, initializers: { first: weights.first }, inputs: { sum: type }, outputs: { y: type, next: type } },
      feeds,
    ),
  );
  graph.setMetadata({ properties: { 'tenrec.state:next': 'sum' } });
  enterFolder(t, { 'model.onnx': graph.toOnnx() });
  const { error, raised } = await jsonOf('quantize model.onnx --tolerance 0.01');
  assert.ok(error > 0);
  assert.deepEqual(raised, {});
});

test('wrong options are refused before any work', async (t) => {
  enterFolder(t, files);
  await assertRefused('quantize model.onnx --mode int3', 2, /--mode needs int8, int4/);
  await assertRefused('quantize model.onnx --mode static', 2, /static needs --samples/);
  await assertRefused('quantize model.onnx --mode int4 --block-size 20', 2, /--block-size needs one of 16/);
  await assertRefused('quantize model.onnx --block-size 32', 2, /is for --mode int4/);
  await assertRefused('quantize model.onnx --tolerance 1%', 2, /--tolerance needs a number/);
  await assertRefused('quantize model.onnx --layer first=int3', 2, /--layer is written as/);
  await assertRefused('quantize model.onnx --layer nothing=int8', 6, /"nothing", which is no layer/);
});
