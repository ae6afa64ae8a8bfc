#pragma once

#include <emscripten/val.h>

#include "graph/step_context.h"

// Nodes as a back end in JavaScript gets them. web/gpu/kernels/nodes.ts declares these.
namespace tenrec::bindings {

// With the shapes that it has at load, in which an open size is -1.
emscripten::val describe_node(const Node& node);

// With the shapes that it has in one plan, and what the operator's rules make of them.
emscripten::val describe_step(const StepContext& context);

}  // namespace tenrec::bindings
