#include "editing/optimize/rewriter.h"

#include <algorithm>

#include "editing/captures.h"

namespace tenrec {
namespace {

// Takes out the nodes and values from these ids on, which nothing older reads.
void remove_from(Scope& scope, size_t node_id, size_t value_id) {
  Graph& graph = scope.graph;
  for (Node* node = graph.nodes().last(); node != nullptr; node = node->link.previous) {
    if (node->id() < node_id) continue;
    scope.forget_subgraphs(*node);
    graph.remove(*node);
  }
  for (; value_id < graph.value_id_limit(); ++value_id) graph.remove(graph.value_with_id(value_id));
}

}  // namespace

Rewriter::Rewriter(Transaction& edit, Scope& scope, Proofs& proofs, OptimizationReport& report)
    : edit(edit),
      scope(scope),
      graph(scope.graph),
      proofs(proofs),
      report(report),
      old_values_(graph.value_id_limit()) {
  edit.on_failure([&scope, outputs = graph.outputs(), nodes = graph.node_id_limit(), values = old_values_] {
    scope.graph.set_outputs(outputs);
    remove_from(scope, nodes, values);
  });
  for (const Value* output : graph.outputs()) marks(*output) |= kOutput;
}

void Rewriter::free_on_success() {
  marks_.resize(std::max(graph.node_id_limit(), graph.value_id_limit()));
  edit.on_success([&scope = scope, marks = marks_] { free_gone(scope, marks); });
}

void Rewriter::free_gone(Scope& scope, const SmallVector<uint8_t>& marks) {
  Graph& graph = scope.graph;
  for (Node& node : graph.nodes()) {
    if ((marks[node.id()] & kGoneNode) == 0) {
      drop_unused_captures(node);
      continue;
    }
    for (const Value* output : node.outputs()) {
      if (output != nullptr) scope.folded(*output).clear();
    }
    scope.forget_subgraphs(node);
    graph.remove(node);
  }
  for (size_t id = 0; id < graph.value_id_limit(); ++id) {
    if ((marks[id] & kGoneValue) != 0) graph.remove(graph.value_with_id(id));
  }
}

uint8_t& Rewriter::marks(size_t id) {
  while (marks_.size() <= id) marks_.push_back(0);
  return marks_[id];
}

// Not all opsets have an Identity for what isn't a tensor.
bool Rewriter::is_replaceable(const Node& node) {
  for (const Value* output : node.outputs()) {
    if (output != nullptr && is_output(*output) &&
        (output->type.container != Container::Tensor || output->type.optional))
      return false;
  }
  return node.domain.empty() && !node.has_control_edges() && node.output() != nullptr;
}

bool Rewriter::is_ordered(const Node& node, const Value* except) {
  for (const Value* input : node.inputs()) {
    if (input != nullptr && input != except && (marks(*input) & kOrdered) != 0) return true;
  }
  return !node.control_predecessors().empty();
}

Node& Rewriter::add_node(std::string_view op, const std::string& prefix, const Values& inputs, const Values& outputs,
                         const Node& replaced) {
  Node& node = graph.add_node(op, inputs, outputs, next_);
  graph.name_node(node, edit.fresh_name(scope, prefix));
  node.version = replaced.version;
  scope.order.number(node);
  return node;
}

Value& Rewriter::add_constant(const Tensor& elements, const std::string& prefix) {
  Value& value = graph.add_value(edit.fresh_name(scope, prefix));
  graph.define_constant(value, elements);
  return value;
}

void Rewriter::replace_uses(Value& from, Value& to) {
  while (const Use* use = from.uses().first()) {
    if (use->node != nullptr) {
      edit.relink(*use->node, use->slot, &to);
    } else {
      graph.set_output(use->slot, to);
    }
  }
}

void Rewriter::replace(Node& node, std::span<Value* const> values, Count count, bool renames) {
  for (size_t slot = 0; slot < values.size(); ++slot) {
    Value* old = node.output(slot);
    Value* value = values[slot];
    if (old == nullptr) continue;
    const bool was_output = is_output(*old);
    if (was_output && !can_be_output(*value)) {
      if (value->name().empty() && value->is_constant()) graph.rename(*value, edit.fresh_name(scope, old->name()));
      value = add_node("Identity", "Identity", {value}, {&graph.add_value()}, node).output();
      set_facts(scope, *value, facts_of(scope, *old));
    }
    replace_uses(*old, *value);
    if (!was_output && !renames) continue;
    const std::string name = old->name();
    const uint8_t is_made_up = scope.has_made_up_name(*old);
    edit.set_name(scope, *old, {});
    edit.set_name(scope, *value, name);
    scope.has_made_up_name(*value) = is_made_up;
    if (!was_output) continue;
    marks(*value) |= kOutput;
    edit.remember(*value);
    value->type = old->type;
    value->unread_fields = old->unread_fields;
  }
  remove(node);
  ++report[count];
}

void Rewriter::remove(Node& node) {
  const Values inputs = node.inputs();
  for (const Value* output : node.outputs()) {
    if (output != nullptr) proofs.forget_elements(*output);
  }
  for (size_t slot = 0; slot < inputs.size(); ++slot) edit.relink(node, slot, nullptr);
  while (ControlEdge* edge = node.control_predecessors().last()) {
    graph.remove(*edge);
    edit.on_failure([&node, edge] { node.graph().add_control_edge(*edge->from, node); });
  }
  marks(node.id()) |= kGoneNode;
  for (Value* input : inputs) free_if_unused(input);
}

bool Rewriter::free_if_unused(Value* value) {
  if (value == nullptr || !proofs.is_fixed(*value) || !value->uses().empty()) return false;
  // Taking an input from a subgraph would shift the others.
  if (!value->is_constant() && scope.parent != nullptr) return false;
  if ((marks(*value) & kGoneValue) != 0) return false;
  marks(*value) |= kGoneValue;
  // Only the weights that were there at the start are needed for undoing.
  if (value->id() >= old_values_) value->initializer.clear();
  return true;
}

}  // namespace tenrec
