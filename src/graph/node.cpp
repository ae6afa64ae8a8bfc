#include "graph/node.h"

#include "base/error.h"
#include "graph/graph.h"

namespace tenrec {

void Origin::blame(Error& error) const {
  if (!error.node.empty() || name.empty()) return;
  error.node = name;
  error.message = text("node \"{}\" ({}): {}", name, op, error.message);
}

void Origin::transpose(const Ints& layout) {
  if (layout.size() > kMaxRank) return;
  const bool was_transposed = rank == layout.size();
  rank = static_cast<uint8_t>(layout.size());
  for (size_t axis = 0; axis < rank; ++axis)
    places[axis] = static_cast<uint8_t>(layout[was_transposed ? places[axis] : axis]);
}

Dims Origin::as_in_file(const Dims& held) const {
  if (held.size() > rank) return held;
  const size_t missing = rank - held.size();
  Dims dims;
  for (size_t axis = missing; axis < rank; ++axis) {
    if (places[axis] < missing) return held;
    dims.push_back(held[places[axis] - missing]);
  }
  return dims;
}

Node::Node(Graph& graph, size_t id) : graph_(&graph), id_(id) {}
Node::~Node() = default;

Values Node::inputs() const {
  Values values;
  for (const Use& use : inputs_) values.push_back(use.value);
  return values;
}

Values Node::inputs_with(size_t slot, Value* value) const {
  Values values = inputs();
  if (slot >= values.size()) values.resize(slot + 1);
  values[slot] = value;
  return values;
}

void Node::set_input(size_t slot, Value* value) {
  if (slot < inputs_.size()) return relink(inputs_[slot], value);
  set_inputs(inputs_with(slot, value));
}

void Node::set_inputs(const Values& values) {
  std::vector<Use> uses(values.size());
  for (Use& use : inputs_) relink(use, nullptr);
  inputs_.swap(uses);
  for (size_t slot = 0; slot < values.size(); ++slot) {
    inputs_[slot].node = this;
    inputs_[slot].slot = slot;
    relink(inputs_[slot], values[slot]);
  }
}

Node* produced_by(const Value* value, std::string_view op) {
  Node* producer = value == nullptr ? nullptr : value->producer();
  return producer != nullptr && producer->is(op) ? producer : nullptr;
}

}  // namespace tenrec
