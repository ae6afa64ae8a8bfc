#include "passes/placement.h"

#include <algorithm>

#include "graph/operator.h"
#include "passes/round_trips.h"
#include "passes/rules.h"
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

CpuReason obstacle(const Node& node, const Backend& backend) {
  if (node.definition->evaluate != nullptr) return CpuReason::SizesItsOutputs;
  if (!works_on_numbers(node)) return CpuReason::NotNumbers;
  return node.backend != nullptr || backend.supports(node) ? CpuReason::None : CpuReason::Unsupported;
}

void assign(Graph& graph, const Placement& placement);

// Captured values stay where they are, and so does a result that some branch leaves on the back end.
void assign_subgraphs(const Node& node, const Placement& placement) {
  for (const Subgraph& subgraph : node.subgraphs) {
    const Values& inputs = subgraph.graph->inputs();
    for (size_t last = 1; last <= node.capture_count; ++last) {
      const size_t slot = node.input_count() - last;
      inputs[inputs.size() - last]->backend = captures_in_place(node, slot) ? node.input(slot)->backend : nullptr;
    }
    assign(*subgraph.graph, placement);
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
        output.backend = placement.backend;
      }
    }
  }
}

// The graph's inputs have their places.
void assign(Graph& graph, const Placement& placement) {
  SmallVector<bool> known_to_plans(graph.value_id_limit());
  for (const Value* input : graph.inputs())
    known_to_plans[input->id()] = placement.is_thrifty && input->backend == nullptr && could_be_shape(*input);
  for (Node& node : graph.nodes()) {
    const bool is_planned = is_shape_arithmetic(node, known_to_plans);
    if (node.definition->has(OpDef::kView)) {
      node.backend = node.input(0)->backend;
    } else {
      const bool is_given_back =
          node.cpu_reason == CpuReason::SavesTransfer || node.cpu_reason == CpuReason::LittleWork;
      if (!is_given_back)
        node.cpu_reason = is_planned ? CpuReason::ShapeArithmetic : obstacle(node, *placement.backend);
      node.backend = node.cpu_reason == CpuReason::None ? placement.backend : nullptr;
    }
    for (Value* output : node.outputs()) {
      output->backend = node.backend;
      known_to_plans[output->id()] = is_planned;
    }
    assign_subgraphs(node, placement);
  }
}

void unpack_on_cpu(Graph& graph, const Folding& folding) {
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) unpack_on_cpu(*subgraph.graph, folding);
  }
  unpack_weights(graph, folding);
}

}  // namespace

bool place(Graph& graph, const Folding& folding, const Placement& placement, std::span<const Feedback> feedbacks) {
  assign(graph, placement);
  if (placement.is_thrifty) {
    give_back_islands(graph);
    assign(graph, placement);
  }
  const bool pays = !placement.must_pay || pays_for_round_trips(graph);
  if (!pays) {
    give_back_all(graph, CpuReason::LittleWork);
    assign(graph, placement);
  }
  if (placement.keeps_codes) unpack_on_cpu(graph, folding);
  if (!pays) return false;
  const Values outputs = graph.outputs();
  SmallVector<Backend*> places(outputs.size());
  if (!feedbacks.empty()) {
    for (const auto [output, input] : feedbacks) {
      Value& state = *graph.inputs()[input];
      // Floats that only feed themselves, such as an encoder's results, are there to be multiplied.
      const bool is_held = outputs[output] == &state && is_numbers(&state) && is_float(state.element());
      state.backend = places[output] = is_held ? placement.backend : outputs[output]->backend;
    }
    // Views of the state, and subgraphs that capture it, follow it.
    assign(graph, placement);
  }
  insert_transfers(graph, places);
  number_ports(graph);
  return true;
}

}  // namespace tenrec
