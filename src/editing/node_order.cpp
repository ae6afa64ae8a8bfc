#include "editing/node_order.h"

#include <algorithm>

#include "base/error.h"

namespace tenrec {
namespace {

constexpr int64_t kSpacing = int64_t{1} << 32;
// A run of insertions at one place takes small steps, and so seldom uses up the gap.
constexpr int64_t kStep = int64_t{1} << 12;

}  // namespace

void NodeOrder::renumber() {
  numbers_.resize(graph_.node_id_limit());
  int64_t number = 0;
  for (const Node& node : graph_.nodes()) numbers_[node.id()] = number += kSpacing;
}

void NodeOrder::number(const Node& node) {
  while (numbers_.size() <= node.id()) numbers_.push_back(0);
  const int64_t low = node.link.previous == nullptr ? 0 : numbers_[node.link.previous->id()];
  const int64_t step =
      node.link.next == nullptr ? kSpacing : std::min((numbers_[node.link.next->id()] - low) / 2, kStep);
  numbers_[node.id()] = low + step;
  if (step == 0 || low > INT64_MAX / 2) renumber();
}

// By a heap, since std::sort is many times its size.
void NodeOrder::sort(SmallVector<Node*>& nodes) const {
  for (auto* end = nodes.begin(); end != nodes.end();) std::push_heap(nodes.begin(), ++end, Earlier{*this});
  for (auto* end = nodes.end(); end != nodes.begin(); --end) std::pop_heap(nodes.begin(), end, Earlier{*this});
}

void NodeOrder::move(Node& node, Node* before) {
  graph_.move_node(node, before);
  number(node);
}

SmallVector<Node*> NodeOrder::blocking(Node& first, const Node& second) const {
  const Earlier is_earlier{*this};
  SmallVector<Node*> found;
  SmallVector<Node*> waiting;
  const auto visit = [&](Node* node) {
    if (node == &second) {
      fail(ErrorCode::InvalidGraph, "node \"{}\" can't follow node \"{}\", since that would make a cycle",
           second.name(), first.name());
    }
    if (node == nullptr || precedes(*node, second)) return;
    waiting.push_back(node);
    std::push_heap(waiting.begin(), waiting.end(), is_earlier);
  };
  // The latest goes first, so all that lead to a node have been seen before it, and its repeats come together.
  for (visit(&first); !waiting.empty();) {
    std::pop_heap(waiting.begin(), waiting.end(), is_earlier);
    Node* node = waiting.back();
    waiting.pop_back();
    if (!found.empty() && found.back() == node) continue;
    found.push_back(node);
    for (const Value* input : node->inputs()) visit(input == nullptr ? nullptr : input->producer());
    for (const ControlEdge& edge : node->control_predecessors()) visit(edge.from);
  }
  std::reverse(found.begin(), found.end());
  return found;
}

}  // namespace tenrec
