#include "graph/liveness.h"

namespace tenrec {

Liveness::Liveness(const Graph& graph, std::span<Value* const> given)
    : graph_(&graph), values_(graph.value_id_limit()), nodes_(graph.node_id_limit()) {
  for (const Value* value : given) {
    if (&value->graph() == graph_) values_[value->id()] = kGiven;
  }
}

void Liveness::need(std::span<Value* const> values) {
  mark(values);
  spread();
}

void Liveness::need(const Node& node) {
  mark(node);
  spread();
}

void Liveness::mark(std::span<Value* const> values) {
  for (const Value* value : values) {
    if (value == nullptr || &value->graph() != graph_) continue;
    uint8_t& marks = values_[value->id()];
    if (marks == 0 && value->producer() != nullptr) mark(*value->producer());
    marks |= kNeeded;
  }
}

void Liveness::mark(const Node& node) {
  if (is_needed(node)) return;
  nodes_[node.id()] = 1;
  waiting_.push_back(&node);
}

void Liveness::spread() {
  while (!waiting_.empty()) {
    const Node& node = *waiting_.back();
    waiting_.pop_back();
    mark(node.inputs());
    for (const ControlEdge& edge : node.control_predecessors()) mark(*edge.from);
  }
}

SmallVector<Node*> dead_nodes(const Graph& graph, FunctionRef<bool(const Node&)> stays) {
  Liveness liveness(graph);
  liveness.need(graph.outputs());
  SmallVector<Node*> dead;
  for (Node* node = graph.nodes().last(); node != nullptr; node = node->link.previous) {
    if (liveness.is_needed(*node)) continue;
    if (stays(*node)) {
      liveness.need(*node);
    } else {
      dead.push_back(node);
    }
  }
  return dead;
}

}  // namespace tenrec
