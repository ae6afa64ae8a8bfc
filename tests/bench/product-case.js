import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildModel, buildTensor, node } from '../support/model-builder.js';
import { noise } from '../support/tensors.js';

/** Writes the case of a product with the identity matrix, whose expected output is right if `outputSeed` is 1. */
export function writeProductCase(folder, outputSeed = 1) {
  const dims = [128, 128];
  const data = Float32Array.from({ length: 128 * 128 }, (_, index) => Number(index % 129 === 0));
  const model = buildModel({
    inputs: { x: ['float32', dims] },
    initializers: { w: { type: 'float32', dims, data } },
    nodes: [node('MatMul', ['x', 'w'], 'y')],
    outputs: { y: ['float32', dims] },
  });
  mkdirSync(join(folder, 'test_data_set_0'), { recursive: true });
  writeFileSync(join(folder, 'model.onnx'), model);
  writeFileSync(join(folder, 'test_data_set_0/input_0.pb'), buildTensor(noise(dims, 1)));
  writeFileSync(join(folder, 'test_data_set_0/output_0.pb'), buildTensor(noise(dims, outputSeed)));
}
