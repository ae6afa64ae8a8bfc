import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { readNpy } from '../../../dist/cli/formats/npy.js';
import { assertRefused, enterFolder, jsonOf, npyFile, tenrec, tensorFile } from '../../support/command-line.js';
import { identityModel, offsetModel } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const vector = ['float32', ['n']];
const difference = buildModel({
  inputs: { a: vector, 'b=c': vector },
  nodes: [node('Sub', ['a', 'b=c'], 'y')],
  outputs: ['y'],
});

test('inputs come by name, by order, or by the names in their files', async (t) => {
  enterFolder(t, {
    'm.onnx': difference,
    'five.npy': npyFile(tensor([5], [1], 'float64')),
    'k=2.json': '[2]',
    'named.pb': tensorFile(tensor([2]), 'b=c'),
    'both.json': '{"b=c": [2], "a": {"dims": [1], "data": [5]}}',
  });
  for (const inputs of [
    'five.npy k=2.json',
    '-i b=c=k=2.json -i a=[5]',
    'named.pb five.npy',
    'both.json',
    '[2] -i a=five.npy',
  ]) {
    const { outputs } = await jsonOf(`run m.onnx ${inputs}`);
    assert.deepEqual(outputs, [{ name: 'y', type: 'float32', dims: [1], data: [3] }], inputs);
  }
});

test('the inputs that are left are made up to fit, and marked', async (t) => {
  enterFolder(t, { 'm.onnx': difference });
  const { inputs } = await jsonOf('run m.onnx [1,2,3]');
  assert.deepEqual(
    inputs.map(({ dims, madeUp }) => [dims, madeUp]),
    [
      [[3], false],
      [[3], true],
    ],
  );
  assert.match((await tenrec('run m.onnx --shape a=7')).stdout, /b=c +float32 +\[7\] .* made up/);
});

test('a wrong input is named, with its file', async (t) => {
  enterFolder(t, { 'm.onnx': identityModel(['int8', [1]]), 'half.npy': npyFile(tensor([0.5])), 'a.npz': 'PK' });
  await assertRefused('run m.onnx half.npy', 6, /input "x" from half\.npy: .*int8 can't hold 0\.5/);
  await assertRefused('run m.onnx a.npz', 6, /a\.npz: it could not be unzipped/);
  await assertRefused('run m.onnx -i z=[1]', 6, /no input "z". It has: "x"/);
  await assertRefused('run m.onnx none.npy', 3, /none\.npy could not be read/);
  await assertRefused('run m.onnx [1] [2]', 2, /no input is left/);
  await assertRefused('run m.onnx x=[1] x=[2]', 2, /given twice/);
});

test('where nothing can be made up, the error says what to give', async (t) => {
  const model = (dims) =>
    buildModel({
      inputs: { x: ['float32', dims] },
      initializers: { shape: tensor([1009n]) },
      nodes: [node('Reshape', ['x', 'shape'], 'y')],
      outputs: ['y'],
    });
  enterFolder(t, { 'named.onnx': model(['the length']), 'unnamed.onnx': model([1, null]) });
  await assertRefused('run named.onnx', 6, /--dim 'the length=N', or values with --input x=FILE/);
  await assertRefused('run unnamed.onnx', 6, /--shape x=1,N/);
  assert.equal((await tenrec('run named.onnx --dim', ['the length=1009'])).status, 0);
  assert.equal((await tenrec('run unnamed.onnx --shape x=1,1009')).status, 0);
});

test('the summary has the range, and --top the largest elements', async (t) => {
  enterFolder(t, { 'm.onnx': identityModel(vector) });
  assert.match((await tenrec('run m.onnx [1,NaN,7,-3,7]')).stdout, /y +float32 +\[5\] +-3 to 7, mean 3, but for 1 NaN/);
  const { outputs } = await jsonOf('run m.onnx [1,NaN,7,-3,7] --top 3');
  assert.deepEqual(
    outputs[0].top.map(({ index, value }) => `${index}: ${value}`),
    ['2: 7', '4: 7', '0: 1'],
  );
});

test('outputs get files of their own within the folder, whatever they are called', async (t) => {
  const stems = [
    ['../../up', '__.._up'],
    ['/etc/x', '_etc_x'],
    ['C:\\x', 'C_x'],
    ['Y', 'Y'],
    ['y', 'y_2'],
    ['y_2', 'y_2_2'],
    ['NUL', '_NUL'],
    ['com1.a', '_com1.a'],
    ['-rf', '_rf'],
    ['出力', '_'],
    ['__proto__', '__proto__'],
    ['n'.repeat(300), 'n'.repeat(100)],
  ];
  const names = stems.map(([name]) => name);
  const nodes = names.map((name, index) => node('Constant', [], name, { value: tensor([index]) }));
  enterFolder(t, { 'm.onnx': buildModel({ nodes, outputs: names }) });
  const { outputs } = await jsonOf('run m.onnx -o deep/out');
  assert.deepEqual(
    outputs.map(({ file }) => file),
    stems.map(([, stem]) => `deep/out/${stem}.npy`),
  );
  for (const [index, { file }] of outputs.entries()) assert.deepEqual(readNpy(readFileSync(file)), tensor([index]));
  assert.equal(readdirSync('.', { recursive: true }).length, 3 + stems.length);
});

test('a sequence is written as JSON, which can be an input', async (t) => {
  enterFolder(t, { 'm.onnx': identityModel({ sequence: vector }) });
  await jsonOf('run m.onnx [[1],[2,3]] -o .');
  const { outputs } = await jsonOf('run m.onnx y.json');
  assert.deepEqual(
    outputs[0].data.map(({ data }) => data),
    [[1], [2, 3]],
  );
});

test('an input is never overwritten, and a failed write leaves nothing', async (t) => {
  const twoOutputs = buildModel({
    inputs: { x: vector },
    nodes: [node('Neg', 'x', 'a'), node('Abs', 'x', 'b')],
    outputs: ['a', 'b'],
  });
  enterFolder(t, {
    'm.onnx': offsetModel,
    'y.npy': npyFile(tensor([[1, 2]])),
    'two.onnx': twoOutputs,
    'out/b.npy/file': '',
  });
  await assertRefused('run m.onnx y.npy -o .', 2, /y\.npy is one of the files that were read/);
  await assertRefused('run two.onnx -o out', 3, /b\.npy could not be written/);
  assert.deepEqual(readdirSync('out'), ['b.npy']);
});
