import assert from 'node:assert/strict';
import { closeSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { temporaryFolder } from '../support/fixtures.js';
import { countCalls, isThorough, plainDevice } from '../support/gpu.js';
import { formula, ints, loadGraph, noise } from '../support/graphs.js';
import { buildModel, node } from '../support/model-builder.js';

const webgpu = { backend: 'webgpu', threads: 1 };
const description = {
  inputs: { x: ['float32', [1, 4, 'height', 8]] },
  ...formula('Softmax(Resize(Conv(x, w), _, scales))', { w: noise([4, 4, 1, 3]), scales: tensor([1, 1, 2, 2]) }),
};

test('buffers stay level over 1,000 runs of changing shapes, with results that are kept and runs that fail', async (t) => {
  const model = await loadGraph(description, {}, webgpu);
  t.after(() => model.dispose());
  async function runs(count) {
    for (let run = 0; run < count; run++) {
      const { y } = await model.run({ x: noise([1, 4, 1 + (run % 20), 8]) }, { keepOnGpu: run % 2 ? ['y'] : [] });
      y.dispose?.();
      if (run % 10 === 5) await assert.rejects(model.run({ x: ints([1]) }, { keepOnGpu: ['y'] }));
    }
  }
  await runs(40);
  const before = model.memory.gpu;
  const { createBuffer, destroy } = await countCalls(() => runs(1000));
  assert.deepEqual([destroy, model.memory.gpu], [createBuffer, before]);
});

test('100 loads leave no buffer, and compile nothing again', async () => {
  async function cycle() {
    const model = await loadGraph(description, {}, webgpu);
    await model.run({ x: noise([1, 4, 3, 8]) });
    model.dispose();
  }
  await cycle();
  const { createBuffer, destroy, createShaderModule } = await countCalls(async () => {
    for (let turn = 0; turn < 100; turn++) await cycle();
  });
  assert.deepEqual([destroy, createShaderModule], [createBuffer, 0]);
});

// It needs 6 GB of memory. The weights' file is sparse: each layer is zeros, but for its last row, which holds its number.
if (isThorough) {
  test('a model of 5 GB runs under the default limits, in a small heap', async (t) => {
    const [depth, columns, layers] = [8192, 5120, 30];
    const layerBytes = 4 * depth * columns;
    const names = Array.from({ length: layers }, (_, layer) => `w${layer}`);
    const weights = (layer) => ({
      type: 'float32',
      dims: [depth, columns],
      external: { location: 'weights.bin', offset: layer * layerBytes, length: layerBytes },
    });
    const bytes = buildModel({
      inputs: { x: ['float32', [1, depth]] },
      initializers: Object.fromEntries(names.map((name, layer) => [name, weights(layer)])),
      nodes: [
        ...names.map((name) => node('MatMul', ['x', name], `${name}x`)),
        node(
          'Concat',
          names.map((name) => `${name}x`),
          'y',
          { axis: 0 },
        ),
      ],
      outputs: ['y'],
    });
    const folder = temporaryFolder(t, { 'model.onnx': bytes });
    const file = openSync(join(folder, 'weights.bin'), 'w');
    ftruncateSync(file, layers * layerBytes);
    for (let layer = 1; layer <= layers; layer++)
      writeSync(file, new Float32Array(columns).fill(layer), 0, 4 * columns, layer * layerBytes - 4 * columns);
    closeSync(file);

    const gpu = await plainDevice();
    t.after(() => gpu.destroy());
    const model = await load(join(folder, 'model.onnx'), { gpu, threads: 1 });
    t.after(() => model.dispose());
    const { y } = await model.run({ x: tensor(new Float32Array(depth).fill(2), [1, depth]) });
    assert.ok(y.data.every((value, index) => value === 2 * (Math.floor(index / columns) + 1)));
    assert.ok(model.memory.gpu > 5e9 && model.memory.heap < 64e6, JSON.stringify(model.memory));
  });
}
