// @ts-check
// Two ways to supply an operator that Tenrec lacks: Snake(x) = x + sin(alpha * x)^2 / alpha.
// Use either as `load(source, { ops: [snakeExpansion] })`.
import { tensor } from 'tenrec';

/**
 * Made of existing operators, so it runs at the engine's speed. Prefer this where it can be done.
 * @type {import('tenrec').CustomOp}
 */
export const snakeExpansion = {
  domain: 'com.example',
  name: 'Snake',
  expand(graph, [x], { alpha = 1 }) {
    const rate = graph.constant(tensor(Number(alpha)));
    const [angle] = graph.add('Mul', [x, rate]).outputs;
    const [sine] = graph.add('Sin', [angle]).outputs;
    const [square] = graph.add('Mul', [sine, sine]).outputs;
    const [ripple] = graph.add('Div', [square, rate]).outputs;
    return graph.add('Add', [x, ripple]).outputs;
  },
};

/**
 * A function, which can compute anything. `infer` says that the output has the input's type and shape.
 * @type {import('tenrec').CustomOp}
 */
export const snakeFunction = {
  domain: 'com.example',
  name: 'Snake',
  infer: (inputs) => inputs,
  run(inputs, { alpha = 1 }) {
    const { data, dims } = /** @type {import('tenrec').Tensor<'float32'>} */ (inputs[0]);
    const rate = Number(alpha);
    const results = data.map((x) => x + Math.sin(rate * x) ** 2 / rate);
    return [tensor(results, dims)];
  },
};
