#include "editing/scope.h"

#include <algorithm>

#include "base/error.h"
#include "editing/captures.h"

namespace tenrec {
namespace {

size_t place_of(const Values& values, const Value& value) {
  return std::find(values.begin(), values.end(), &value) - values.begin();
}

uint8_t& flag_at(SmallVector<uint8_t>& flags, size_t id) {
  while (flags.size() <= id) flags.push_back(0);
  return flags[id];
}

}  // namespace

bool is_output(const Value& value) {
  for (const Use& use : value.uses()) {
    if (use.node == nullptr) return true;
  }
  return false;
}

Scope::Scope(size_t id, Graph& graph, Scope* parent, Node* owner)
    : id(id), graph(graph), parent(parent), owner(owner), order(graph) {
  for (Value* input : graph.inputs().slice(own_inputs().size())) graph.rename(*input, {});
}

Scope::Scope(size_t id, std::unique_ptr<Graph> draft, Scope& parent) : Scope(id, *draft, &parent, nullptr) {
  draft_ = std::move(draft);
}

Value& Scope::original(Value& value) const {
  if (value.kind() != Value::Kind::Input || !value.name().empty() || parent == nullptr) return value;
  const size_t from_end = graph.inputs().size() - place_of(graph.inputs(), value);
  if (owner == nullptr) return *draft_captures_[draft_captures_.size() - from_end];
  return parent->original(*owner->input(owner->input_count() - from_end));
}

Scope& Scope::home_of(const Value& value) {
  if (value.kind() == Value::Kind::Undefined)
    fail(ErrorCode::InvalidGraph, "value \"{}\" has been removed", value.name());
  if (&value.graph() == &graph) return *this;
  if (parent == nullptr) fail(ErrorCode::InvalidGraph, "value \"{}\" belongs to another graph", value.name());
  return parent->home_of(value);
}

Value& Scope::reach(Value& value, FunctionRef<void(Scope&, Node&, Value&)> on_capture) {
  Scope& home = home_of(value);
  if (&home == this) return value;
  Value* inner = nullptr;
  if (owner != nullptr) {
    Value& outer = parent->reach(value, on_capture);
    on_capture(*parent, *owner, outer);
    inner = &stand_in(*owner, graph, capture(*owner, outer));
  } else if (const size_t place = place_of(draft_captures_, value); place < draft_captures_.size()) {
    inner = graph.inputs()[own_inputs().size() + place];
  } else {
    inner = &graph.add_input({});
    draft_captures_.push_back(&value);
  }
  inner->type = value.type;
  inner->contents = value.contents;
  folded(*inner) = home.known_elements(value);
  return *inner;
}

void Scope::drop_unused_captures() {
  if (owner != nullptr) {
    tenrec::drop_unused_captures(*owner);
    return parent->drop_unused_captures();
  }
  for (size_t place = draft_captures_.size(); place-- > 0;) {
    Value& inner = *graph.inputs()[own_inputs().size() + place];
    if (!inner.uses().empty()) continue;
    graph.remove(inner);
    draft_captures_.erase(place);
  }
}

const Tensor& Scope::known_elements(const Value& value) {
  return value.initializer.is_none() ? folded(value) : value.initializer;
}

Tensor& Scope::folded(const Value& value) {
  if (folded_.size() <= value.id()) folded_.resize(graph.value_id_limit());
  return folded_[value.id()];
}

uint8_t& Scope::is_unchecked(const Node& node) { return flag_at(unchecked_, node.id()); }
uint8_t& Scope::input_changes(const Node& node) { return flag_at(input_changes_, node.id()); }
uint8_t& Scope::is_left_to_host(const Node& node) { return flag_at(left_to_host_, node.id()); }
uint8_t& Scope::has_made_up_name(const Value& value) { return flag_at(made_up_, value.id()); }

void Scope::forget(const Graph& subgraph) {
  if (Scope* child = child_for(subgraph)) child->is_gone_ = true;
  children_.erase(&subgraph);
}

void Scope::forget_subgraphs(const Node& node) {
  for (const Subgraph& subgraph : node.subgraphs) forget(*subgraph.graph);
}

}  // namespace tenrec
