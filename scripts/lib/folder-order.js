// Which folders may import which. `npm run lint -- imports` checks it.

/**
 * A folder may import those above it in its list, other than those that follow it in its own row. An import of a type
 * counts too. `/**` takes in a folder's rooms; any other room has a row of its own.
 * @type {[folder: string, ...without: string[]][][]}
 */
export const folderOrders = [
  [
    ['src/base'],
    ['src/tensor'],
    ['src/kernels/simd'],
    ['src/kernels/elementwise'],
    ['src/kernels/reduce'],
    ['src/kernels/gemm'],
    ['src/kernels/convolution'],
    ['src/kernels/integer'],
    ['src/kernels/low_bit'],
    ['src/kernels/attention'],
    ['src/kernels/recurrent'],
    ['src/kernels/sampling'],
    ['src/kernels/signal'],
    ['src/kernels/classical'],
    ['src/graph', 'src/kernels'],
    ['src/ops/**'],
    ['src/cpu/**'],
    ['src/builder'],
    ['src/onnx'],
    ['src/onnx/read'],
    ['src/onnx/import/**'],
    ['src/onnx/write'],
    ['src/formats'],
    ['src/formats/tflite/**', 'src/onnx/import'],
    ['src/formats/ort', 'src/formats/tflite'],
    ['src/formats/convert'],
    ['src/passes', 'src/onnx/write', 'src/formats'],
    ['src/editing'],
    ['src/editing/opsets'],
    ['src/editing/optimize'],
    ['src/editing/quantize'],
    ['src/editing/compose'],
    ['src/runtime/memory', 'src/editing', 'src/onnx/write', 'src/formats'],
    ['src/runtime/plan', 'src/editing', 'src/onnx/write', 'src/formats'],
    ['src/runtime/model', 'src/editing', 'src/onnx/write', 'src/formats'],
    ['bindings', 'src/editing', 'src/onnx/write', 'src/formats'],
    ['bindings/backend', 'src/editing', 'src/onnx/write', 'src/formats'],
    ['bindings/model', 'src/editing', 'src/onnx/write', 'src/formats'],
    ['bindings/editor', 'src/formats'],
    ['bindings/converter', 'src/editing', 'bindings/backend', 'bindings/model', 'bindings/editor'],
  ],
  [
    ['web/base'],
    ['web/tensors'],
    ['web/image'],
    ['web/files'],
    ['web/engine'],
    ['web/formats'],
    ['web/running'],
    ['web/worker'],
    ['web/gpu/shaders'],
    ['web/gpu/device'],
    ['web/gpu/kernels'],
    ['web/gpu'],
    ['web/loading'],
    ['web/graph'],
    ['web/ort', 'web/graph'],
    ['web/generate'],
    ['web'],
    ['web/bundled'],
    ['web/node'],
  ],
  // It imports the package by name, as any program would.
  [['web/cli/**']],
];

/**
 * No files import each other in a circle, except that those of this folder may do so for types. Its public classes
 * refer to one another: a node has a graph, a graph has nodes, and it compiles with devices that are handed graphs.
 */
export const folderOfMutualTypes = 'web/graph';
