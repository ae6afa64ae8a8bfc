#include "passes/placeholder_state.h"

#include <algorithm>

namespace tenrec {
namespace {

// Exporters make the batch 0. A model that empties a cache on purpose makes its length 0.
bool is_placeholder(const Value& result) {
  const Ints& shape = result.initializer.shape();
  return result.is_constant() && !shape.empty() && shape[0] == 0;
}

}  // namespace

void keep_state_in_place_of_placeholder(Graph& graph, size_t input, size_t output) {
  Value& present = *graph.outputs()[output];
  const Node* choice = produced_by(&present, "If");
  if (choice == nullptr || present.uses().size() > 1) return;
  const Values inputs = choice->inputs();
  const auto* const captured = std::find(inputs.begin() + 1, inputs.end(), graph.inputs()[input]);
  if (captured == inputs.end()) return;
  const size_t slot =
      std::find(choice->outputs().begin(), choice->outputs().end(), &present) - choice->outputs().begin();
  const auto past_in = [&](const Subgraph& branch) { return branch.graph->inputs()[captured - inputs.begin() - 1]; };
  // A cache that grows along its first axis is empty when that is 0.
  for (const Subgraph& branch : choice->subgraphs) {
    const Node* concat = produced_by(branch.graph->outputs()[slot], "Concat");
    if (concat != nullptr && concat->inputs().contains(past_in(branch))) return;
  }
  for (const Subgraph& branch : choice->subgraphs) {
    if (!is_placeholder(*branch.graph->outputs()[slot]) || past_in(branch)->uses().empty()) continue;
    branch.graph->set_output(slot, *past_in(branch));
    present.type = (*captured)->type;
    for (size_t axis = 0; present.has_rank() && axis < present.rank(); ++axis) {
      if (!present.dims()[axis].is_number()) (*present.type.dims)[axis] = Dim::unknown();
    }
  }
}

}  // namespace tenrec
