import { Graph } from 'tenrec/graph';

/**
 * Cuts the head off an image classifier. What is left gives `embedding`, a unit vector for each image, so that the dot
 * product of two says how alike the images are.
 *
 * @param {string} path Of the classifier.
 * @returns {Promise<Uint8Array>} An ONNX file.
 */
export async function embeddingModel(path) {
  const classifier = await Graph.load(path);
  // The last layer with weights turns features into the classes' scores.
  const head = classifier.nodes.findLast(({ op }) => ['Gemm', 'MatMul', 'Conv'].includes(op));
  if (!head) throw new Error(`${path} has no layer that could be a classifier's head.`);

  const graph = classifier.extract(classifier.inputs, [head.inputs[0]]);
  let features = graph.outputs;
  if (head.op === 'Conv') features = graph.add('GlobalAveragePool', features).outputs;
  features = graph.add('Flatten', features).outputs;
  graph.outputs = graph.add('LpNormalization', features, { axis: 1 }, { outputs: ['embedding'] }).outputs;
  return graph.toOnnx();
}
