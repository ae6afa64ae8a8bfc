import { loadGenerator } from 'tenrec/generate';
import { Graph } from 'tenrec/graph';
import { InferenceSession, Tensor } from 'tenrec/ort';
import { dims, generateInWorker, pixels, summarize } from './run-model.js';

globalThis.run = async (generatorOptions) => {
  const graph = await Graph.load('/model.onnx');
  const session = await InferenceSession.create(graph.toOnnx());
  return summarize(
    (await session.run({ x: new Tensor('float32', pixels, dims) })).d,
    await generateInWorker({ loadGenerator }, '/decoder.onnx', generatorOptions),
  );
};
