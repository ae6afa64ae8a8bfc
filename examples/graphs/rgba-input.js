import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';

/**
 * Puts resizing and normalisation in front of a model whose input is RGB in the shape [1, 3, height, width]. It then
 * takes `rgba`, bytes in the shape [height, width, 4] as a canvas has them, of any size.
 *
 * @param {string} path Of the model.
 * @param {{ mean: number[], deviation: number[] }} normalization For each channel, on the scale of 0 to 255.
 * @returns {Promise<Uint8Array>} An ONNX file.
 */
export async function withRgbaInput(path, { mean, deviation }) {
  const model = await Graph.load(path);
  const [input] = model.inputs;
  const size = input?.dims?.slice(2).filter((dim) => typeof dim === 'number');
  if (!input || size?.length !== 2) throw new Error(`${path} doesn't take images of a fixed size.`);

  const graph = await Graph.create();
  const integers = (/** @type {number[]} */ ...items) => graph.constant(tensor(items, undefined, 'int64'));
  const byChannel = (/** @type {number[]} */ items) => graph.constant(tensor(items, [3, 1, 1]));

  let x = graph.input('rgba', 'uint8', ['height', 'width', 4]);
  [x] = graph.add('Slice', [x, integers(0), integers(3), integers(2)]).outputs;
  [x] = graph.add('Transpose', [x], { perm: [2, 0, 1] }).outputs;
  [x] = graph.add('Unsqueeze', [x, integers(0)]).outputs;
  [x] = graph.add('Cast', [x], { to: 'float32' }).outputs;
  [x] = graph.add('Resize', [x, null, null, integers(1, 3, ...size)], { mode: 'linear' }).outputs;
  [x] = graph.add('Sub', [x, byChannel(mean)]).outputs;
  [x] = graph.add('Div', [x, byChannel(deviation)]).outputs;

  // The model's nodes are converted to this graph's opset on the way in.
  const results = graph.append(model, { connect: { [input.name]: x } });
  for (const [name, value] of Object.entries(results)) graph.output(name, value);
  return graph.toOnnx();
}
