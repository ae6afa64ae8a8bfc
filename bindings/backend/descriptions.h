#pragma once

#include <emscripten/val.h>

#include "graph/step_context.h"

// Nodes as a back end in JavaScript gets them. web/gpu/kernels/nodes.ts declares these.
namespace tenrec::bindings {

// A constant input without the folds that the back end has no need of: a Cast of halves, and a MatMul's Transpose. A
// weight that is tied to another is then the same tensor.
struct StoredWeight {
  Tensor tensor;
  bool is_transposed = false;
};
StoredWeight as_stored(const Node& node, size_t slot);

// Whether a weight goes to the back end as the float16 numbers that its file has.
bool is_half(const Tensor& weight);

// With the shapes that it has at load, in which an open size is -1.
emscripten::val describe_node(const Node& node);

// With the shapes that it has in one plan, and what the operator's rules make of them.
emscripten::val describe_step(const StepContext& context);

}  // namespace tenrec::bindings
