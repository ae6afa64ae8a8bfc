import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { root } from '../../../scripts/lib/paths.js';
import { assertRefused, enterFolder, jsonOf, tenrec, tensorFile } from '../../support/command-line.js';
import { offsetModel } from '../../support/fixtures.js';
import { buildModel, node } from '../../support/model-builder.js';

const commands = ['inspect', 'run', 'bench', 'test', 'optimize', 'convert'];

test('the overview names each command, and each has help of its own', async () => {
  const overview = await tenrec('');
  for (const command of commands) {
    assert.match(overview.stdout, new RegExp(`^  ${command} `, 'm'));
    const help = await tenrec(`${command} --help`);
    assert.match(help.stdout, new RegExp(`Usage\n  tenrec ${command} .*--json`, 's'));
    assert.deepEqual(await tenrec(`help ${command}`), { ...help, status: 0 });
  }
});

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json')));
  assert.equal((await tenrec('--version')).stdout, `${version}\n`);
  assert.deepEqual(await jsonOf('--version'), { version });
});

test('a wrong command line is explained', async (t) => {
  enterFolder(t, { 'm.onnx': offsetModel });
  for (const [words, message] of [
    ['walk', /"walk" is not a command/],
    ['m.onnx', /tenrec run m\.onnx/],
    ['run', /run needs MODEL/],
    ['inspect m.onnx n.onnx', /"n\.onnx" is one too many/],
    ['run m.onnx --fast', /no option --fast/],
    ['run m.onnx --dim --top 1', /--dim needs NAME=SIZE/],
    ['run m.onnx --dim batch=-1', /written as batch=1/],
    ['run m.onnx --dim size=1', /no input has a dimension "size".*"batch"/],
    ['inspect m.onnx --dot=yes', /--dot takes no value/],
    ['run m.onnx --threads 0', /from 1 to 64/],
    ['bench m.onnx --time soon', /--time needs a number/],
    ['bench m.onnx --time 1 --runs 1', /not both/],
  ]) {
    await assertRefused(words, 2, message);
  }
});

test('each kind of failure has its exit code, and is JSON too', async (t) => {
  const withNode = (op) => buildModel({ inputs: { x: ['float32', [1]] }, nodes: [node(op, 'x', 'y')], outputs: ['y'] });
  enterFolder(t, { 'm.onnx': offsetModel, 'cut.onnx': offsetModel.slice(0, 40), 'odd.onnx': withNode('Frobnicate') });
  await assertRefused('run none.onnx', 3, /none\.onnx could not be read: no such file or directory\.$/m);
  await assertRefused('run cut.onnx', 4, /cut\.onnx/);
  await assertRefused('run odd.onnx', 5, /Frobnicate/);
  await assertRefused('run m.onnx --dim batch=1000000000000', 7, /large|limit|memory/);
  const { error } = await jsonOf('run m.onnx x=[1]', [], 6);
  assert.deepEqual([error.code, error.input], ['invalid-input', 'x']);
});

test("no control character of a model's reaches the terminal", async (t) => {
  const evil = '\x1b]0;title\x07\x9b2J\u202e\u2066\u061c\r\n\x7f';
  const model = (op) =>
    buildModel({
      name: evil,
      opsets: { [evil]: 1 },
      properties: { [evil]: evil },
      inputs: { [`x${evil}`]: ['float32', [evil]] },
      initializers: { text: tensor([evil]) },
      nodes: [{ ...node(op, `x${evil}`, `y${evil}`), name: evil }, node('Identity', 'text', 'copy')],
      outputs: [`y${evil}`, 'copy'],
    });
  enterFolder(t, {
    [`cases/${evil}/model.onnx`]: model('Neg'),
    [`cases/${evil}/test_data_set_0/input_0.pb`]: tensorFile(tensor([1])),
    [`cases/${evil}/test_data_set_0/output_0.pb`]: tensorFile(tensor([1])),
    'good.onnx': model('Neg'),
    'bad.onnx': model(evil),
  });
  const terminal = { isTTY: true, hasColors: () => false };
  for (const words of [
    ...['inspect good.onnx', 'inspect bad.onnx', 'inspect bad.onnx --dot', 'run good.onnx --top 1', 'run bad.onnx'],
    ...['run good.onnx -i z=1', 'run good.onnx --dim z=1', 'bench good.onnx --time 0 --profile', 'test cases'],
  ]) {
    for (const more of [[], ['--json']]) {
      const { stdout, stderr } = await tenrec(words, more, terminal);
      const shown = stdout + stderr.replaceAll('\r\x1b[K', '');
      assert.match(shown, /\\u202e/, words);
      assert.doesNotMatch(shown, /(?!\n)[\p{Cc}\p{Bidi_Control}]/u, words);
    }
  }
  assert.equal((await jsonOf('inspect good.onnx')).inputs[0].name, `x${evil}`);
});

test('a terminal gets colours and progress, which is erased, and a pipe gets neither', async (t) => {
  enterFolder(t, { 'm.onnx': offsetModel });
  const shown = await tenrec('bench m.onnx --time 0', [], { isTTY: true, columns: 60, hasColors: () => true });
  assert.ok(shown.stdout.includes('\x1b[1mMedian'));
  if (process.env.TERM !== 'dumb') assert.ok(shown.stderr.includes('Measuring') && shown.stderr.endsWith('\r\x1b[K'));
  const piped = await tenrec('bench m.onnx --time 0');
  assert.deepEqual([piped.stderr, piped.stdout.includes('\x1b')], ['', false]);
});

test('a closed pipe is no error', async (t) => {
  enterFolder(t, { 'm.onnx': offsetModel });
  const child = spawn(process.execPath, [
    join(root, 'dist/cli/main.js'),
    'run',
    'm.onnx',
    '--dim=batch=50000',
    '--json',
  ]);
  child.stdout.once('data', () => child.stdout.destroy());
  const [complaint, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  assert.deepEqual([complaint, status], ['', 0]);
});
