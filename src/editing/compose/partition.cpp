#include "editing/compose/partition.h"

#include <utility>

#include "passes/grouping.h"

namespace tenrec {
namespace {

bool is_shared_constant(const Node* node) {
  return node != nullptr && node->is("Constant") && node->domain.empty() && !node->has_control_edges();
}

// Such Constants are in no group, as every part has its own.
SmallVector<Node*> nodes_to_group(const Graph& graph) {
  SmallVector<Node*> nodes;
  for (Node& node : graph.nodes()) {
    const Value* result = node.output();
    if (!is_shared_constant(&node) || result == nullptr || result->uses().empty() || is_output(*result))
      nodes.push_back(&node);
  }
  return nodes;
}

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
  const Grouping grouping(graph, nodes_to_group(graph), devices, is_shared_constant);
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
