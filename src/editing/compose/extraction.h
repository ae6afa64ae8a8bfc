#pragma once

#include <memory>
#include <span>

#include "editing/scope.h"
#include "onnx/onnx_model.h"

// Parts of a model as models of their own, with the same names and types. Each has the constants, functions and opsets
// that it needs, and the source's metadata. Both throw `invalid-graph`, with the names involved.
namespace tenrec {

// `nodes` are in an order in which they can run. Whatever else they read, and each output that they don't compute, must
// be among `inputs` or be a constant. Control edges to other nodes are left out. It takes time by the size of the part.
// `scope` is needed only if they are of a subgraph, whose stand-ins it resolves.
std::unique_ptr<OnnxModel> model_of_nodes(const OnnxModel& source, std::span<Node* const> nodes, const Values& inputs,
                                          const Values& outputs, const Scope* scope = nullptr);

// The nodes that the outputs need, with the sources of their control edges, cut off at the inputs.
std::unique_ptr<OnnxModel> extract(const OnnxModel& source, const Scope& scope, const Values& inputs,
                                   const Values& outputs);

}  // namespace tenrec
