// Compiles programs against the built declarations.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { dependencyProgram } from '../../scripts/lib/dependencies.js';
import { root } from '../../scripts/lib/paths.js';
import { sourceFiles } from '../../scripts/lib/source-tools.js';
import { assertRefused, enterFolder, tenrec } from '../support/command-line.js';
import { buildModel, node } from '../support/model-builder.js';

const x = ['float32', [1, 2]];
const plain = buildModel({
  inputs: { ids: ['int64', ['n']], x },
  nodes: [node('Neg', 'x', 'y'), node('Neg', 'ids', 'next')],
  outputs: ['y', 'next'],
});

const oddNames = [
  'a"; b: 1; "',
  "it's",
  'end\\',
  'two\nlines',
  '\u2028',
  '*/ c',
  '`',
  '__proto__',
  'new',
  '0',
  '入力',
  '\u202e😀',
];

const models = {
  'plain.onnx': plain,
  'odd.onnx': buildModel({
    inputs: Object.fromEntries(oddNames.map((name) => [name, ['float32', [`${name} */ injected: 1; /*`]]])),
    nodes: [node('Concat', oddNames, 'y', { axis: 0 })],
    outputs: ['y'],
  }),
  'containers.onnx': buildModel({
    inputs: { x },
    nodes: [
      node('ai.onnx.ml.ZipMap', 'x', 'scores', { classlabels_strings: ['a', 'b'] }),
      node('SplitToSequence', 'x', 'parts'),
    ],
    outputs: ['scores', 'parts'],
    opsets: { 'ai.onnx.ml': 1 },
  }),
  'custom.onnx': buildModel({
    inputs: { x },
    nodes: [node('my.domain.Own', 'x', 'y')],
    outputs: ['y'],
    opsets: { 'my.domain': 1 },
  }),
};

const blocksInDocs = () =>
  sourceFiles('*.md', ':!docs/api-record.md').flatMap((path) =>
    Array.from(readFileSync(join(root, path), 'utf8').matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code),
  );

test('signatures catch wrong code, while that of the release and of the docs compiles', async (t) => {
  enterFolder(t, {
    ...models,
    ...Object.fromEntries(blocksInDocs().map((code, index) => [`docs-${index}.ts`, code])),
    'odd-names.ts': `export const oddNames = ${JSON.stringify(oddNames)} as const;`,
    'package.json': '{ "type": "module" }',
    'tsconfig.json': JSON.stringify({ compilerOptions: { strict: true, noEmit: true, module: 'nodenext', types: [] } }),
  });
  cpSync(join(root, 'tests/package/types'), '.', { recursive: true });
  cpSync(join(root, 'models/digits.onnx'), 'digits.onnx');
  mkdirSync('node_modules');
  symlinkSync(root, 'node_modules/tenrec', 'junction');
  const commands = Object.fromEntries(
    [...Object.keys(models), 'digits.onnx'].map((file) => [file.split('.')[0], file]),
  );
  for (const [name, words] of Object.entries({ ...commands, stream: 'plain.onnx --name Stream --state next=ids' })) {
    const { stdout, stderr } = await tenrec(`types ${words}`);
    assert.equal(stderr, '');
    assert.match(stdout, /^[ -~\n]+$/);
    writeFileSync(`${name}.ts`, stdout);
  }
  const { status, stdout } = spawnSync(dependencyProgram('tsc'), { encoding: 'utf8' });
  assert.deepEqual([stdout, status], ['', 0]);
});

test('a signature shows the shapes, and needs a sound name', async (t) => {
  enterFolder(t, { 'm.onnx': plain });
  assert.match((await tenrec('types m.onnx')).stdout, /\/\*\* \[n\] \*\/\n {4}ids: Tensor<'int64'>;/);
  await assertRefused('types m.onnx --name a-b', 2, /--name needs/);
  await assertRefused('types m.onnx --state next=none', 6, /"none"/);
});
