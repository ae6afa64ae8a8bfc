#pragma once

#include <optional>
#include <vector>

#include "editing/scope.h"
#include "onnx/graph_importer.h"

namespace tenrec {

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
// or inputs of unknown types. Throws what loading the node would.
std::optional<std::vector<Facts>> infer_outputs(const OnnxModel& model, Scope& scope, const Node& node);

}  // namespace tenrec
