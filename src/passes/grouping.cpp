#include "passes/grouping.h"

#include <algorithm>

namespace tenrec {

Grouping::Grouping(const Graph& graph, const SmallVector<Node*>& nodes, const Ints& devices, IsAtHand is_at_hand)
    : order(nodes), devices_(devices), is_at_hand_(is_at_hand), groups_(graph.node_id_limit()) {
  for (const Node& node : graph.nodes()) groups_[node.id()] = group_count_++;
  int64_t last_device = 0;
  for (const Node* node : nodes) last_device = std::max(last_device, devices[node->id()]);
  for (int64_t device = 0; device <= last_device; ++device) merge(device);
}

// A node's *stage* counts how often a path to it can enter and leave the device, so it is odd just for the device's own
// nodes, and those of one stage become a group. No path leads out of a stage and back, so there is no cycle. Each stage
// is reached from the one before through another device's node, so no two can merge, and later merges only add paths.
Ints Grouping::find_stages(int64_t device) const {
  Ints stages(group_count_);
  for (const Node* node : order) {
    int64_t& stage = stages[groups_[node->id()]];
    const auto follow = [&](const Node* earlier) {
      if (earlier != nullptr && !is_at_hand_(earlier)) stage = std::max(stage, stages[groups_[earlier->id()]]);
    };
    for (const Value* input : node->inputs()) follow(input == nullptr ? nullptr : input->producer());
    for (const ControlEdge& edge : node->control_predecessors()) follow(edge.from);
    if ((stage % 2 == 1) != (devices_[node->id()] == device)) ++stage;
  }
  return stages;
}

// A stable counting sort by stage keeps earlier groups together.
void Grouping::merge(int64_t device) {
  const Ints stages = find_stages(device);
  Ints starts(order.size() + 2);
  for (const Node* node : order) ++starts[stages[groups_[node->id()]] + 1];
  for (size_t stage = 1; stage < starts.size(); ++stage) starts[stage] += starts[stage - 1];
  for (Node* node : SmallVector<Node*>(order)) {
    const int64_t stage = stages[groups_[node->id()]];
    order[starts[stage]++] = node;
    if (stage % 2 == 1) groups_[node->id()] = group_count_ + stage;
  }
  group_count_ += static_cast<int64_t>(starts.size());
}

}  // namespace tenrec
