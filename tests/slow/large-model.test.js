// Needs 3 GB of memory. The weights' file is sparse, so it takes little disk.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { closeSync, existsSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { load, tensor } from 'tenrec';
import { pinnedNode } from '../../scripts/lib/toolchain.js';
import { temporaryFolder } from '../support/fixtures.js';
import { buildModel, node } from '../support/model-builder.js';
import { formula, ints, noise } from '../support/tensors.js';

const side = 2048;
const layers = 150;
const layerBytes = 4 * side * side;
/** More than any gap that loading leaves low in the heap, so what is this long lies after the weights. */
const long = 4 << 20;

/** Each layer is zeros, but for its last row, which holds the layer's number from 1. */
function writeModel(t) {
  const names = Array.from({ length: layers }, (_, layer) => `w${layer}`);
  const weights = (layer) => ({
    type: 'float32',
    dims: [side, side],
    external: { location: 'weights.bin', offset: layer * layerBytes, length: layerBytes },
  });
  const model = buildModel({
    inputs: {
      x: ['float32', [1, side]],
      step: ['float32', [long]],
      sum: ['float32', [long]],
      words: ['string', [2]],
      order: ['int64', [2]],
    },
    initializers: Object.fromEntries(names.map((name, layer) => [name, weights(layer)])),
    nodes: [
      ...names.map((name) => node('MatMul', ['x', name], `${name}x`)),
      node(
        'Concat',
        names.map((name) => `${name}x`),
        'y',
        { axis: 0 },
      ),
      node('Add', ['sum', 'step'], 'nextSum'),
      node('Neg', 'nextSum', 'negated'),
      node('Gather', ['words', 'order'], 'swapped'),
    ],
    outputs: ['y', 'nextSum', 'negated', 'swapped'],
  });
  const folder = temporaryFolder(t, { 'model.onnx': model });
  const file = openSync(join(folder, 'weights.bin'), 'w');
  ftruncateSync(file, layers * layerBytes);
  for (let layer = 1; layer <= layers; layer++)
    writeSync(file, new Float32Array(side).fill(layer), 0, 4 * side, layer * layerBytes - 4 * side);
  closeSync(file);
  return join(folder, 'model.onnx');
}

for (const threads of [1, 2]) {
  test(`a model of 2.5 GB runs on ${threads} threads, with its inputs, outputs, strings and state above 2 GiB`, async (t) => {
    const model = await load(writeModel(t), { threads, state: { nextSum: 'sum' } });
    t.after(() => model.dispose());
    assert.ok(model.memory.weights > 2.5e9 && model.memory.heap < 2.6e9, JSON.stringify(model.memory));

    const words = ['é'.repeat(long), `${'a'.repeat(long)}z`];
    const step = noise([long]);
    const x = tensor(new Float32Array(side).fill(2), [1, side]);
    const feeds = { x, step, words: tensor(words), order: ints([1, 0]) };
    const state = model.createState({ sum: step });
    for (const factor of [2, 3]) {
      const { y, negated, swapped } = await model.run(feeds, { state });
      assert.ok(y.data.every((value, index) => value === 2 * (Math.floor(index / side) + 1)));
      assert.ok(negated.data.every((value, index) => value === -Math.fround(factor * step.data[index])));
      assert.ok(swapped.data[0] === words[1] && swapped.data[1] === words[0]);
      // The first run starts the workers, and the second has them.
      await sleep(300);
    }
    assert.ok(
      state
        .clone()
        .read()
        .sum.data.every((value, index) => value === Math.fround(3 * step.data[index])),
    );
    assert.deepEqual([model.engine.threads, model.engine.reason], [threads, undefined]);
  });
}

if (
  existsSync(pinnedNode) &&
  execFileSync(pinnedNode, ['--version'], { encoding: 'utf8' }).trim() !== process.version
) {
  test("it runs in the toolchain's Node.js too", () => {
    execFileSync(pinnedNode, [fileURLToPath(import.meta.url)], {
      env: { ...process.env, NODE_TEST_CONTEXT: undefined },
    });
  });
}

test('an arena of over half the most that a heap can be fits after a smaller one', async () => {
  const source = formula('ReduceMax(Tile(x, count))');
  const inputs = { x: ['float32', [1024]], count: ['int64', [1]] };
  const model = await load(buildModel({ inputs, ...source, outputs: ['y'] }));
  const x = tensor(new Float32Array(1024).fill(7));
  for (const mebibytes of [1800, 2400]) {
    assert.deepEqual((await model.run({ x, count: ints([256 * mebibytes]) })).y, tensor([7]));
    assert.ok(model.memory.arena >= mebibytes * 2 ** 20);
  }
  model.dispose();
});
