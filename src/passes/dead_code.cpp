#include "passes/dead_code.h"

#include <algorithm>

#include "graph/liveness.h"
#include "graph/operator.h"

namespace tenrec {
namespace {

bool is_essential(const Node& node) { return node.definition != nullptr && node.definition->has(OpDef::kEssential); }

// A branch gives an empty tensor for a result that nothing reads, and so needn't work it out.
void empty_unused_results(const Node& choice) {
  for (const Subgraph& branch : choice.subgraphs) {
    Graph& graph = *branch.graph;
    const Values results = graph.outputs();
    for (size_t slot = 0; slot < choice.outputs().size(); ++slot) {
      if (choice.output(slot)->uses().empty() && !results[slot]->is_constant())
        graph.set_output(slot, graph.add_constant(Tensor::of_ints({})));
    }
  }
}

}  // namespace

bool is_dead(const Node& node) {
  const auto is_unused = [](const Value* output) { return output == nullptr || output->uses().empty(); };
  return !is_essential(node) && node.control_successors().empty() &&
         std::all_of(node.outputs().begin(), node.outputs().end(), is_unused);
}

void free_if_unused(Value& value) {
  if (value.is_constant() && value.uses().empty()) value.graph().remove(value);
}

void remove_if_dead(Node& node) {
  SmallVector<Node*> waiting{&node};
  while (!waiting.empty()) {
    Node& next = *waiting.back();
    waiting.pop_back();
    if (next.is_removed() || !is_dead(next)) continue;
    const Values inputs = next.inputs();
    for (const ControlEdge& edge : next.control_predecessors()) waiting.push_back(edge.from);
    next.graph().remove(next);
    for (Value* input : inputs) {
      if (input == nullptr) continue;
      if (input->producer() != nullptr) waiting.push_back(input->producer());
      free_if_unused(*input);
    }
  }
}

void remove_dead_code(Graph& graph) {
  const SmallVector<Node*> dead = dead_nodes(graph, [](const Node& node) { return is_essential(node); });
  // A pass may have left them out of order.
  for (Node* node : dead) node->set_inputs({});
  for (Node* node : dead) graph.remove(*node);
  for (const Node& node : graph.nodes()) {
    if (node.is("If")) empty_unused_results(node);
  }
  for (size_t id = 0; id < graph.value_id_limit(); ++id) free_if_unused(graph.value_with_id(id));
}

}  // namespace tenrec
