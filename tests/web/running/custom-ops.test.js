import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { tenrecError } from '../../support/fixtures.js';
import { formula, ints, loadGraph, plain, runGraph, scalar } from '../../support/graphs.js';
import { node } from '../../support/model-builder.js';

const x = tensor([1, 2, 3]);
const mapped = (input, change) => ({ ...input, data: input.data.map(change) });
const scale = {
  name: 'Scale',
  infer: ([input]) => [input],
  run: ([input], { by = 2 }) => [mapped(input, (value) => value * by)],
};
const later = { ...scale, run: async (...args) => scale.run(...args) };
const scaled = {
  nodes: [node('Neg', 'x', 'a'), { ...node('Scale', 'a', 'b', { by: 10 }), name: 'mine' }, node('Abs', 'b', 'y')],
};

test('a function computes an operator that Tenrec lacks, between built-in ones', async () => {
  assert.deepEqual((await runGraph(scaled, { x }, { ops: [scale] })).y, tensor([10, 20, 30]));
});

test('it overrides a built-in operator within its domain and versions alone', async () => {
  const run = async (where) =>
    plain((await runGraph(formula('Neg(x)'), { x }, { ops: [{ ...scale, name: 'Neg', ...where }] })).y).data;
  for (const where of [{}, { domain: 'ai.onnx', since: 13 }, { until: 99 }])
    assert.deepEqual(await run(where), [2, 4, 6]);
  for (const where of [{ domain: 'other' }, { since: 99 }, { until: 5 }])
    assert.deepEqual(await run(where), [-1, -2, -3]);
});

test('its shape rule sees symbolic dimensions, absent inputs and every kind of attribute', async () => {
  let seen;
  const infer = (inputs, attributes) => {
    seen = { inputs, attributes };
    return [{ type: 'int64', dims: [inputs[0].dims[0], 2] }];
  };
  const attributes = { count: 3, word: 'é"', list: [1, 2], words: ['a'], rate: 0.5, table: tensor([[1, 2]]) };
  const model = await loadGraph(
    { inputs: { x: ['float32', ['length']] }, nodes: [node('Scale', ['x', ''], 'y', attributes)] },
    {},
    { ops: [{ ...scale, infer }] },
  );
  assert.deepEqual(seen, { inputs: [{ type: 'float32', dims: ['length'] }, null], attributes });
  assert.deepEqual(model.outputs, [{ name: 'y', type: 'int64', dims: ['length', 2] }]);
});

test('strings and narrow floats cross to it and back', async () => {
  const echo = { ...scale, run: (inputs) => inputs };
  for (const value of [tensor(['a', 'ü']), tensor(Uint16Array.of(0x3c00, 0xc000), [2], 'float16')]) {
    assert.deepEqual((await runGraph(formula('Scale(x)'), { x: value }, { ops: [echo] })).y, value);
  }
});

test('an asynchronous one works inside a loop, and runSync refuses it', async () => {
  const body = {
    inputs: { i: ['int64', []], going: ['bool', []], sum: ['float32', []] },
    nodes: [node('Identity', 'going', 'still'), node('Scale', 'sum', 'next')],
    outputs: ['still', 'next'],
  };
  const feeds = { count: ints([5], []), x: scalar(1) };
  const model = await loadGraph({ nodes: [node('Loop', ['count', '', 'x'], 'y', { body })] }, feeds, { ops: [later] });
  assert.throws(() => model.runSync(feeds), tenrecError('unsupported', /asynchronously/));
  assert.deepEqual((await model.run(feeds)).y, scalar(32));
});

test('what it throws is the cause of an error that names the node, and the model goes on', async () => {
  const cause = new Error('no luck');
  const isBlamed = (error) => error.code === 'operator-failed' && error.node === 'mine' && error.cause === cause;
  const fail = () => {
    throw cause;
  };
  await assert.rejects(loadGraph(scaled, { x }, { ops: [{ ...scale, infer: fail }] }), isBlamed);
  for (const failure of [fail, async () => fail()]) {
    const runs = [failure, scale.run];
    const model = await loadGraph(scaled, { x }, { ops: [{ ...scale, run: (...args) => runs.shift()(...args) }] });
    await assert.rejects(model.run({ x }), isBlamed);
    assert.deepEqual((await model.run({ x })).y, tensor([10, 20, 30]));
  }
});

test('results that contradict the shape rule are refused', async () => {
  for (const [results, message] of [
    [[tensor([1, 2])], /is float32 \[2\], but must be float32 \[3\]/],
    [[ints([1, 2, 3])], /is int64/],
    [[], /an array of 1/],
    [undefined, /returned undefined/],
    [[{ ...x, data: new Float32Array(1) }], /length 3/],
  ]) {
    await assert.rejects(
      runGraph(scaled, { x }, { ops: [{ ...scale, run: () => results }] }),
      tenrecError('operator-failed', message),
    );
  }
  const infer = () => [{ type: 'float32', dims: [-1] }];
  await assert.rejects(
    loadGraph(scaled, { x }, { ops: [{ ...scale, infer }] }),
    tenrecError('operator-failed', /dims/),
  );
  await assert.rejects(loadGraph(scaled, { x }, { ops: [{ name: 'Scale' }] }), tenrecError('invalid-input', /"ops"/));
});

test('it may not run its own model, and may dispose of it', async () => {
  for (const [meddle, expected] of [
    [(model) => model.runSync({ x }), tenrecError('operator-failed', /inside one of its own operators/)],
    [(model) => model.dispose(), tenrecError('disposed', /disposed/)],
  ]) {
    for (const method of ['run', 'runSync']) {
      const run = (inputs) => {
        meddle(model);
        return inputs;
      };
      const model = await loadGraph(scaled, { x }, { ops: [{ ...scale, run }] });
      await assert.rejects(async () => model[method]({ x }), expected);
    }
  }
});
