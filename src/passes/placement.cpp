#include "passes/placement.h"

#include <algorithm>

#include "graph/operator.h"
#include "passes/transfers.h"

namespace tenrec {
namespace {

bool is_numbers(const Value* value) {
  const ValueType& type = value->type;
  return type.container == Container::Tensor && !type.optional && type.element != ElementType::String &&
         type.element != ElementType::Undefined;
}

bool works_on_numbers(const Node& node) {
  const Values inputs = node.inputs();
  return std::all_of(inputs.begin(), inputs.end(),
                     [](const Value* input) { return input == nullptr || is_numbers(input); }) &&
         std::all_of(node.outputs().begin(), node.outputs().end(), is_numbers);
}

// The CPU works these out while it plans, for nothing. They may pass through bools and floats.
bool is_shape_arithmetic(const Node& node, const SmallVector<bool>& known_to_plans) {
  if (node.definition->has(OpDef::kShapeOnly)) return true;
  const Values inputs = node.inputs();
  const auto is_known = [&](const Value* input) {
    return input == nullptr || input->is_constant() || known_to_plans[input->id()];
  };
  return std::all_of(inputs.begin(), inputs.end(), is_known) &&
         std::all_of(node.outputs().begin(), node.outputs().end(),
                     [](const Value* output) { return has_few_elements(*output); });
}

void assign(Graph& graph, Backend& backend);

// Captured values stay where they are, and so does a result that some branch leaves on the back end.
void assign_subgraphs(const Node& node, Backend& backend) {
  for (const Subgraph& subgraph : node.subgraphs) {
    const Values& inputs = subgraph.graph->inputs();
    for (size_t last = 1; last <= node.capture_count; ++last)
      inputs[inputs.size() - last]->backend = node.input(node.input_count() - last)->backend;
    assign(*subgraph.graph, backend);
  }
  if (!node.definition->has(OpDef::kBranches)) return;
  SmallVector<bool> must_be_in_heap(node.outputs().size());
  for (const Subgraph& branch : node.subgraphs) {
    for (size_t slot = 0; const Value* result : branch.graph->outputs()) {
      Value& output = *node.output(slot);
      if (!is_numbers(result) && produced_by(result, "Fail") == nullptr) must_be_in_heap[slot] = true;
      if (must_be_in_heap[slot++]) {
        output.backend = nullptr;
      } else if (result->backend != nullptr) {
        output.backend = &backend;
      }
    }
  }
}

// The graph's inputs have their places.
void assign(Graph& graph, Backend& backend) {
  SmallVector<bool> known_to_plans(graph.value_id_limit());
  for (const Value* input : graph.inputs())
    known_to_plans[input->id()] = input->backend == nullptr && could_be_shape(*input);
  for (Node& node : graph.nodes()) {
    const bool is_planned = is_shape_arithmetic(node, known_to_plans);
    if (node.definition->has(OpDef::kView)) {
      node.backend = node.input(0)->backend;
    } else {
      const bool is_pinned = is_planned || node.definition->evaluate != nullptr || !works_on_numbers(node);
      node.backend = !is_pinned && backend.supports(node) ? &backend : nullptr;
    }
    for (Value* output : node.outputs()) {
      output->backend = node.backend;
      known_to_plans[output->id()] = is_planned;
    }
    assign_subgraphs(node, backend);
  }
}

}  // namespace

void place(Graph& graph, Backend& backend, std::span<const Feedback> feedbacks) {
  assign(graph, backend);
  const Values outputs = graph.outputs();
  SmallVector<Backend*> places(outputs.size());
  for (const auto [output, input] : feedbacks)
    graph.inputs()[input]->backend = places[output] = outputs[output]->backend;
  // Views of the state, and subgraphs that capture it, follow it.
  if (!feedbacks.empty()) assign(graph, backend);
  insert_transfers(graph, places);
}

}  // namespace tenrec
