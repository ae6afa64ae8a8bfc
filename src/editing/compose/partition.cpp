#include "editing/compose/partition.h"

#include <algorithm>
#include <utility>

namespace tenrec {
namespace {

bool is_shared_constant(const Node* node) {
  return node != nullptr && node->is("Constant") && node->domain.empty() && !node->has_control_edges();
}

// Merges the nodes of one device after another. A node's *stage* counts how often a path to it can enter and leave the
// device, so it is odd just for the device's own nodes, and those of one stage become a part. No path leads out of a
// stage and back, so there is no cycle. Each stage is reached from the one before through another device's node, so no
// two can merge, and later merges only add paths.
class Grouping {
 public:
  Grouping(const Graph& graph, const Ints& devices) : devices_(devices), groups_(graph.node_id_limit()) {
    int64_t last_device = 0;
    for (Node& node : graph.nodes()) {
      groups_[node.id()] = group_count_++;
      const Value* result = node.output();
      if (is_shared_constant(&node) && result != nullptr && !result->uses().empty() && !is_output(*result)) continue;
      order.push_back(&node);
      last_device = std::max(last_device, devices[node.id()]);
    }
    for (int64_t device = 0; device <= last_device; ++device) merge(device);
  }

  bool are_together(const Node& a, const Node& b) const { return groups_[a.id()] == groups_[b.id()]; }

  // An order in which the nodes can run, with those of each group side by side.
  SmallVector<Node*> order;

 private:
  Ints find_stages(int64_t device) const {
    Ints stages(group_count_);
    for (const Node* node : order) {
      int64_t& stage = stages[groups_[node->id()]];
      const auto follow = [&](const Node* earlier) {
        if (earlier != nullptr && !is_shared_constant(earlier)) stage = std::max(stage, stages[groups_[earlier->id()]]);
      };
      for (const Value* input : node->inputs()) follow(input == nullptr ? nullptr : input->producer());
      for (const ControlEdge& edge : node->control_predecessors()) follow(edge.from);
      if ((stage % 2 == 1) != (devices_[node->id()] == device)) ++stage;
    }
    return stages;
  }

  // A stable counting sort by stage keeps earlier groups together.
  void merge(int64_t device) {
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

  const Ints& devices_;
  Ints groups_;  // By node id.
  int64_t group_count_ = 0;
};

void add_outputs(Part& part, const Node& node, const Grouping& grouping) {
  bool is_awaited = false;
  for (const ControlEdge& edge : node.control_successors())
    is_awaited = is_awaited || !grouping.are_together(node, *edge.to);
  for (Value* output : node.outputs()) {
    if (output == nullptr) continue;
    bool leaves = is_awaited;
    for (const Use& use : output->uses())
      leaves = leaves || use.node == nullptr || (!is_shared_constant(&node) && !grouping.are_together(node, *use.node));
    if (leaves) part.outputs.push_back(output);
  }
}

// Its name and its readers.
void hand_over(Value& from, Value& to) {
  Graph& graph = from.graph();
  const std::string name = from.name();  // NOLINT(performance-unnecessary-copy-initialization): renaming clears it.
  graph.rename(from, {});
  graph.rename(to, name);
  graph.replace_uses(from, to);
}

}  // namespace

std::vector<Part> partition(const Graph& graph, const Ints& devices) {
  const Grouping grouping(graph, devices);
  std::vector<Part> parts;
  Ints last_parts(graph.value_id_limit());  // The number, from 1, of the last that has each value.
  const Node* first = nullptr;
  for (Node* node : grouping.order) {
    if (first == nullptr || !grouping.are_together(*first, *node)) {
      first = node;
      parts.emplace_back().device = devices[node->id()];
    }
    Part& part = parts.back();
    const auto is_new = [&](const Value* value) {
      const auto number = static_cast<int64_t>(parts.size());
      return value != nullptr && std::exchange(last_parts[value->id()], number) != number;
    };
    for (Value* input : node->inputs()) {
      if (!is_new(input) || !input->initializer.is_none()) continue;
      if (is_shared_constant(input->producer())) {
        part.nodes.push_back(input->producer());
      } else {
        part.inputs.push_back(input);
      }
    }
    // A Constant that the graph returns may have come along with a reader already.
    bool is_listed = false;
    for (const Value* output : node->outputs()) is_listed = output != nullptr && !is_new(output);
    if (!is_listed) part.nodes.push_back(node);
    add_outputs(part, *node, grouping);
  }
  return parts;
}

void make_defaults_constant(Graph& graph) {
  for (Value* input : Values(graph.inputs())) {
    if (input->initializer.is_none()) continue;
    hand_over(*input, graph.add_constant(input->initializer));
    graph.remove(*input);
  }
}

Node& collapse(Scope& scope, const Part& part, std::string_view op) {
  Graph& graph = scope.graph;
  Values outputs = part.outputs;
  for (Value*& output : outputs) {
    Value& old = *std::exchange(output, &graph.add_value());
    output->type = old.type;
    hand_over(old, *output);
  }
  Node& whole = graph.add_node(op, part.inputs, outputs);
  scope.order.number(whole);
  std::string name;
  for (size_t index = part.nodes.size(); index-- > 0;) {
    Node& node = *part.nodes[index];
    name = node.name();
    scope.forget_subgraphs(node);
    graph.remove(node);
  }
  graph.name_node(whole, name);
  return whole;
}

}  // namespace tenrec
