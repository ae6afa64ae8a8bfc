// @ts-check
// Hands a model's convolutions to onnxruntime-web, while Tenrec runs the rest.
// Use it as `load(source, { devices: [onnxruntimeDevice(['wasm'])] })`.
import * as ort from 'onnxruntime-web';

/** @param {import('tenrec').Tensor} tensor */
const toOrtTensor = ({ type, data, dims }) =>
  new ort.Tensor(/** @type {ort.Tensor.Type} */ (type), /** @type {ort.Tensor.DataType} */ (data), dims);

/**
 * @param {string[]} executionProviders
 * @returns {import('tenrec').Device}
 */
export const onnxruntimeDevice = (executionProviders) => ({
  name: 'onnxruntime',
  // With the activations between them, a chain of convolutions is one part, and its tensors cross over only once.
  supports: ({ domain, op }) => domain === '' && ['Conv', 'Relu'].includes(op),
  async compile(part) {
    const session = await ort.InferenceSession.create(part.toOnnx(), { executionProviders });
    part.dispose();
    return {
      async run(feeds) {
        const inputs = Object.entries(feeds).map(([name, tensor]) => [name, toOrtTensor(tensor)]);
        // Its tensors have the type, dims and data that Tenrec asks for.
        return /** @type {import('tenrec').Results} */ (await session.run(Object.fromEntries(inputs)));
      },
      dispose: () => session.release(),
    };
  },
});
