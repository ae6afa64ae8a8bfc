#pragma once

#include <optional>
#include <vector>

#include "editing/scope.h"
#include "onnx/import/graph_importer.h"

namespace tenrec {

// Shapes, axes and the like are small. Weights are left unread and unfolded, unless an importer insists on them.
constexpr size_t kLargestFollowed = 4 << 10;

// What is known of a value before the model runs.
struct Facts {
  ValueType type;
  std::optional<Dims> contents{};
  Tensor folded{};
};

Facts facts_of(Scope& scope, const Value& value);
// Returns whether that is news to the value's readers.
bool set_facts(Scope& scope, Value& value, const Facts& facts);

// The facts of a node's outputs, from importing it into a scratch graph. Nothing for an operator that has no importer,
// a node that is left to the host, or inputs of unknown types. Throws what loading the node would.
std::optional<std::vector<Facts>> infer_outputs(const OnnxModel& model, Scope& scope, const Node& node);
// The same from what `known` says of the inputs, of which only those up to `largest_constant` bytes are constants.
std::optional<std::vector<Facts>> import_into(Graph& scratch, ImportSession& session, const Node& node,
                                              FunctionRef<Facts(const Value&)> known, size_t largest_constant);

}  // namespace tenrec
