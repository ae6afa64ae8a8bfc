#include "passes/growing_state.h"

#include <algorithm>
#include <utility>

#include "builder/builder.h"
#include "ops/cache.h"
#include "ops/concat.h"
#include "passes/axes.h"

namespace tenrec {
namespace {

bool joins_rows(const Node& node) { return node.is("Concat") || node.is("WriteCache") || node.is("SlideCache"); }

// What stands for input `slot` of an If within one of its branches.
Value& captured(const Subgraph& branch, size_t slot) { return *branch.graph->inputs()[slot - 1]; }

std::optional<size_t> growing_axis(const Value& past, const Value& present) {
  const Node* node = present.producer();
  if (node == nullptr || node->has_control_edges()) return std::nullopt;
  if (joins_rows(*node) && node->input(0) == &past) return normalize_axis(axis_field(*node), past.rank());
  if (!node->is("If")) return std::nullopt;
  const Values& outputs = node->outputs();
  const size_t result = std::find(outputs.begin(), outputs.end(), &present) - outputs.begin();
  for (const Use& use : past.uses()) {
    if (use.node != node || use.slot == 0) continue;
    for (const Subgraph& branch : node->subgraphs) {
      if (const auto axis = growing_axis(captured(branch, use.slot), *branch.graph->outputs()[result])) return axis;
    }
  }
  return std::nullopt;
}

void permute_type(Value& value, const Ints& order) {
  if (value.has_rank() && value.rank() == order.size()) value.type.dims = permuted(value.dims(), order);
  value.contents.reset();
}

void hold_input(Value& input, const Ints& order, const Folding& folding) {
  SmallVector<Use*> uses;
  for (Use& use : input.uses()) uses.push_back(&use);
  permute_type(input, order);
  Graph& graph = input.graph();
  Builder builder(graph, folding, {}, graph.nodes().empty() ? nullptr : graph.nodes().first());
  Value& declared = *builder.transpose(&input, inverse_permutation(order));
  for (Use* use : uses) {
    if (use->node == nullptr || !use->node->is("If") || use->slot == 0) {
      relink(*use, &declared);
      continue;
    }
    for (const Subgraph& branch : use->node->subgraphs) hold_input(captured(branch, use->slot), order, folding);
  }
}

Value& append_in_place(Node& node, const Ints& order, const Folding& folding) {
  Builder builder(node.graph(), folding, node.origin, &node);
  const Ints places = inverse_permutation(order);
  const bool is_plain = node.is("Concat");
  Values inputs = node.inputs();
  for (size_t slot = 0; slot < (is_plain ? inputs.size() : KvCache::kRows + 1); ++slot)
    inputs[slot] = builder.transpose(inputs[slot], order);
  OpParameters parameters = with_moved_axes(node, places);
  if (is_plain) parameters.as<Concat>().appends = true;
  const Expr held = builder.emit(is_plain ? "Concat" : "WriteCache", inputs, parameters);
  Value& declared = *builder.transpose(held, places);
  node.graph().replace_uses(*node.output(), declared);
  // Dropping rows would copy the rest for every token, so a sliding cache keeps them all.
  if (node.is("SlideCache")) {
    node.graph().replace_uses(*node.output(KvCache::kAllRows), declared);
    node.graph().replace_uses(*node.output(KvCache::kRowCounts), *inputs[KvCache::kLengths]);
  }
  return *held;
}

// Whether every branch gives a result that can be transposed. One that is never used may have any shape.
bool has_rank_in_branches(const Node& node, size_t result, size_t rank) {
  return std::all_of(node.subgraphs.begin(), node.subgraphs.end(), [&](const Subgraph& branch) {
    const Value& output = *branch.graph->outputs()[result];
    return output.has_rank() && output.rank() == rank;
  });
}

void hold_output(Graph& graph, size_t slot, const Ints& order, const Folding& folding) {
  Value& output = *graph.outputs()[slot];
  Node* node = output.producer();
  if (node != nullptr && joins_rows(*node) && !node->has_control_edges() && node->input(0) != nullptr &&
      std::cmp_equal(normalize_axis(axis_field(*node), order.size()), order[0])) {
    return graph.set_output(slot, append_in_place(*node, order, folding));
  }
  if (node != nullptr && node->is("If") && output.uses().size() == 1) {
    const size_t result = std::find(node->outputs().begin(), node->outputs().end(), &output) - node->outputs().begin();
    if (has_rank_in_branches(*node, result, order.size())) {
      for (const Subgraph& branch : node->subgraphs) hold_output(*branch.graph, result, order, folding);
      return permute_type(output, order);
    }
  }
  graph.set_output(slot, *Builder(graph, folding, node == nullptr ? Origin() : node->origin).transpose(&output, order));
}

}  // namespace

Ints hold_growing_axis_first(Graph& graph, const Folding& folding, size_t input, size_t output) {
  Value& past = *graph.inputs()[input];
  const std::optional<size_t> axis = past.has_rank() ? growing_axis(past, *graph.outputs()[output]) : std::nullopt;
  if (!axis || past.dims()[*axis].is_number()) return {};
  Ints order = axis_range(0, past.rank());
  std::rotate(order.begin(), order.begin() + *axis, order.begin() + *axis + 1);
  if (!is_identity(order)) hold_input(past, order, folding);
  hold_output(graph, output, order, folding);
  return order;
}

}  // namespace tenrec
