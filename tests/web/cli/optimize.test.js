import assert from 'node:assert/strict';
import { linkSync, readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { assertRefused, enterFolder, jsonOf } from '../../support/command-line.js';
import { assertOffsets, externalModel, externalWeights, offsetModel, temporaryFolder } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';
import { startServer } from '../../support/server.js';

const ones = new Float32Array(300).fill(1);
/** y = x + 1, by way of a node that does nothing, with weights that are large enough to stay external. */
const wideModel = (location) =>
  buildModel({
    inputs: { x: ['float32', ['batch', 300]] },
    initializers: { ones: { type: 'float32', dims: [300], external: { location } } },
    nodes: [node('Identity', 'x', 'same'), node('Add', ['same', 'ones'], 'y')],
    outputs: ['y'],
  });

async function assertAddsOne(path) {
  const { y } = await (await load(path)).run({ x: tensor(ones, [1, 300]) });
  assert.deepEqual([...y.data], Array(300).fill(2));
}

test('the result is simpler, has the sizes given, and keeps its weights beside it', async (t) => {
  enterFolder(t, { 'in/net.onnx': wideModel('w/data'), 'in/w/data': ones });
  const { nodesBefore, nodesAfter, files } = await jsonOf('optimize in/net.onnx --dim batch=1');
  assert.deepEqual([nodesBefore, nodesAfter], [2, 1]);
  assert.deepEqual(
    files.map(({ path }) => path),
    ['net.optimized.onnx', 'net.optimized.onnx_data'],
  );
  assert.deepEqual((await load('net.optimized.onnx')).inputs[0].dims, [1, 300]);
  await assertAddsOne('net.optimized.onnx');
});

test('a file is replaced only with --force', async (t) => {
  enterFolder(t, { 'm.onnx': offsetModel, 'other.onnx': 'precious' });
  linkSync('m.onnx', 'link.onnx');
  await assertRefused('optimize m.onnx -o ./m.onnx', 2, /is the input/);
  await assertRefused('optimize m.onnx -o link.onnx', 2, /is the input/);
  await assertRefused('optimize m.onnx -o other.onnx', 2, /other\.onnx exists/);
  await assertRefused('optimize m.onnx -o .', 2, /is a folder/);
  assert.equal(readFileSync('other.onnx', 'utf8'), 'precious');
  await jsonOf('optimize m.onnx -o other.onnx --force');
  await assertOffsets(await load('other.onnx'));
});

test("the input's weights are replaced only along with the input", async (t) => {
  enterFolder(t, {
    'old.onnx': wideModel('new.onnx_data'),
    'new.onnx_data': ones,
    'own.onnx': wideModel('own.onnx_data'),
    'own.onnx_data': ones,
  });
  await assertRefused('optimize old.onnx -o new.onnx --force', 2, /new\.onnx_data is one of the files that were read/);
  await jsonOf('optimize own.onnx -o own.onnx --force');
  await assertAddsOne('own.onnx');
  assert.equal(readdirSync('.').length, 4);
});

test('a model and its weights come from a URL', async (t) => {
  const folder = temporaryFolder(t, { 'a/net.onnx': externalModel('weights'), 'a/weights': externalWeights });
  const { origin, close } = await startServer({ folder });
  t.after(close);
  enterFolder(t, {});
  await jsonOf(`optimize ${origin}/a/net.onnx?v=1`);
  await assertOffsets(await load('net.optimized.onnx'));
  assert.deepEqual((await jsonOf(`run ${origin}/a/net.onnx?v=1 [[1,2]]`)).outputs[0].data, [11, 22]);
  await assertRefused(`run ${origin}/none.onnx`, 3, /404/);
});
