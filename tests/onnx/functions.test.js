import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { formula, plain, runGraph, scalar } from '../support/graphs.js';
import { float, node, reference } from '../support/model-builder.js';

const define = (name, nodes, rest) => ({ domain: 'local', name, inputs: ['x'], outputs: ['y'], nodes, ...rest });

async function call(functions, nodes) {
  const outputs = nodes.flatMap((each) => each.outputs);
  const results = await runGraph({ functions, nodes, outputs, opsets: { local: 1 } }, { x: scalar(-100) });
  return outputs.map((name) => plain(results[name]).data[0]);
}

describe('model-local functions', () => {
  const leak = [node('LeakyRelu', 'x', 'y', { alpha: reference('slope') })];

  test("a reference takes the caller's attribute, else the function's default, else the operator's", async () => {
    const functions = [define('Plain', leak), define('Half', leak, { defaults: { slope: 0.5 } })];
    const nodes = [
      node('local.Half', 'x', 'a', { slope: float(2) }),
      node('local.Half', 'x', 'b'),
      node('local.Plain', 'x', 'c'),
    ];
    assert.deepEqual(await call(functions, nodes), [-200, -50, -1]);
  });

  test('references pass through nested calls and subgraphs', async () => {
    const branch = { nodes: [node('local.Inner', 'x', 'z', { slope: reference('gain') })], outputs: ['z'] };
    const choose = node('If', 'c', 'y', { then_branch: branch, else_branch: { nodes: [], outputs: ['x'] } });
    const functions = [
      define('Outer', [node('Less', ['x', 'minus'], 'c'), node('Neg', 'x', 'minus'), choose]),
      define('Inner', leak),
    ];
    assert.deepEqual(await call(functions, [node('local.Outer', 'x', 'a', { gain: float(3) })]), [-300]);
  });

  test('overloads of one name are different functions', async () => {
    const functions = [
      define('F', formula('Neg(x)').nodes),
      define('F', formula('Add(x, x)').nodes, { overload: 'twice' }),
    ];
    const nodes = [node('local.F', 'x', 'a'), { ...node('local.F', 'x', 'b'), overload: 'twice' }];
    assert.deepEqual(await call(functions, nodes), [100, -200]);
  });

  test('a caller may leave out trailing inputs and outputs', async () => {
    const clip = define('F', formula('y = Clip(x, low); z = Neg(x)').nodes, {
      inputs: ['x', 'low'],
      outputs: ['y', 'z'],
    });
    assert.deepEqual(await call([clip], [node('local.F', 'x', 'a')]), [-100]);
  });

  test('a function has opsets of its own', async () => {
    const old = define('F', [node('Clip', 'x', 'y', { min: float(-7) })], { opsets: { '': 6 } });
    assert.deepEqual(await call([old], [node('local.F', 'x', 'a')]), [-7]);
  });

  test('recursion is refused', async () => {
    const functions = [define('F', [node('local.G', 'x', 'y')]), define('G', [node('local.F', 'x', 'y')])];
    await assert.rejects(call(functions, [node('local.F', 'x', 'a')]), { code: 'limit', message: /nested more than/ });
  });

  test('an unknown operator inside a function is named', async () => {
    const run = call([define('F', [node('Mystery', 'x', 'y')])], [node('local.F', 'x', 'a')]);
    await assert.rejects(run, { code: 'unsupported', message: /Mystery/ });
  });
});
