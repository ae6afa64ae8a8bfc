// A shuffle of channels is spelt with reshapes around a transpose, which would tie its neighbours to one layout. As a
// Gather it works in any, and a split that follows it only picks fewer.
#include <algorithm>

#include "ops/concat.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "passes/dead_code.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

// Beyond these, the indices take more memory than the nodes, and a transpose is faster.
constexpr int64_t kMostChannels = 2048;
constexpr int64_t kMostGroups = 8;

// The places of `length` channels when they are read in `step` passes, each of which takes every `step`th.
Ints in_passes(int64_t length, int64_t step) {
  Ints places;
  for (int64_t index = 0; index < length; ++index)
    places.push_back(index % (length / step) * step + index / (length / step));
  return places;
}

// The axis of `x` that ends where the two axes end which the Transpose swaps, and is a multiple of the second.
std::optional<size_t> shuffled_axis(Match& match, size_t& swapped) {
  const Expr x = match["x"];
  if (!x->has_rank() || !match["grouped"]->has_rank()) return std::nullopt;
  const Dims& grouped = match["grouped"]->dims();
  Ints permutation = match.node("swapped").as<Transpose>().permutation_for(grouped.size());
  for (swapped = 0; swapped < grouped.size() && permutation[swapped] == static_cast<int64_t>(swapped);) ++swapped;
  if (swapped + 1 >= grouped.size()) return std::nullopt;
  std::swap(permutation[swapped], permutation[swapped + 1]);
  const Dim step = grouped[swapped + 1];
  if (!is_identity(permutation) || !step.is_number() || step.number() <= 1) return std::nullopt;
  for (size_t axis = 0; axis < x->rank(); ++axis) {
    const Dim length = x->dims()[axis];
    if (length.is_number() && length.number() > 0 && length.number() <= kMostChannels &&
        length.number() % step.number() == 0 &&
        std::min(step.number(), length.number() / step.number()) <= kMostGroups &&
        product(x->dims().slice(axis + 1)) == product(grouped.slice(swapped + 2)))
      return axis;
  }
  return std::nullopt;
}

// [N, groups, C / groups, ...] has its two axes swapped, and merged again.
Value* shuffle_to_gather(Match& match) {
  size_t swapped = 0;
  const std::optional<size_t> axis = shuffled_axis(match, swapped);
  if (!axis || match.result().type.dims != match["x"]->type.dims) return nullptr;
  const Dims& grouped = match["grouped"]->dims();
  const Dim length = match["x"]->dims()[*axis];
  if (grouped[swapped] * grouped[swapped + 1] != length) return nullptr;
  return match.emit("Gather", {match["x"], match.ints(in_passes(length.number(), grouped[swapped + 1].number()))},
                    Gather{.axis = static_cast<int64_t>(*axis)});
}

// [N * C / parts, parts, ...] has its parts brought to the front, and one is taken.
Value* part_to_gather(Match& match) {
  size_t swapped = 0;
  const std::optional<size_t> axis = shuffled_axis(match, swapped);
  if (!axis || swapped != 0 || match.root.as<Gather>().axis != 0 || !match["parts"]->has_rank()) return nullptr;
  const int64_t parts = match["grouped"]->dims()[1].number();
  const int64_t length = match["x"]->dims()[*axis].number();
  Dims dims = match["x"]->dims();
  dims[*axis] = length / parts;
  if (match["parts"]->dims()[0] != parts || match.result().type.dims != dims || match["part"]->rank() != 0)
    return nullptr;
  const Expr places = match.gather(match.reshape(match.ints(in_passes(length, parts)), {parts, -1}), match["part"]);
  return match.emit("Gather", {match["x"], places}, Gather{.axis = static_cast<int64_t>(*axis)});
}

// Whether the node picks places that are known along that axis.
bool picks_along(const Node* gather, int64_t axis) {
  if (gather == nullptr || gather->has_control_edges() || !gather->output()->has_rank()) return false;
  const Value& places = *gather->input(Gather::kIndices);
  const size_t rank = gather->output()->rank();
  return places.is_constant() && places.rank() == 1 && normalize_axis(axis, rank) == indexed_axis(*gather, rank);
}

Value* slice_of_gather(Match& match) {
  const Node& gather = match.node("picked");
  const Ints axes = match["axes"]->data().to_ints();
  if (axes.size() != 1 || !picks_along(&gather, axes[0])) return nullptr;
  Values inputs = match.root.inputs_with(Slice::kInput, gather.input(Gather::kIndices));
  inputs[Slice::kAxes] = match.cast(match.ints({0}), match["axes"]->element());
  const Expr places = match.emit("Slice", inputs);
  return places->is_constant() ? match.rebuild(gather, gather.inputs_with(Gather::kIndices, places)).value : nullptr;
}

constexpr uint8_t kFree = Rule::kAnyType | Rule::kShared;

constexpr Rule kRules[] = {
    {"Regroup(swapped:Transpose(grouped:Regroup(x)))", shuffle_to_gather, Rule::kAnyType},
    {"Gather(parts:Regroup(swapped:Transpose(grouped:Regroup(x))), #part)", part_to_gather, kFree},
    {"Slice(picked:Gather(x), #starts, #ends, #axes)", slice_of_gather, kFree},
};

}  // namespace

std::span<const Rule> channel_shuffle_rules() { return kRules; }

void split_gathers(Graph& graph, const Folding& folding) {
  for (Node& split : graph.nodes()) {
    if (!split.is("Split") || split.has_control_edges()) continue;
    const Node* gather = produced_by(split.input(Split::kInput), "Gather");
    const Value* sizes = split.input(Split::kSizes);
    if (!picks_along(gather, split.as<Split>().axis) || (sizes != nullptr && !sizes->is_constant())) continue;
    Builder builder(graph, folding, split.origin, &split);
    const Values parts = builder.emit_all_like(split, split.inputs_with(Split::kInput, gather->input(Gather::kIndices)),
                                               Split{.uneven = split.as<Split>().uneven});
    for (size_t part = 0; part < parts.size(); ++part)
      replace_value(*split.output(part),
                    *builder.emit_like(*gather, gather->inputs_with(Gather::kIndices, parts[part])));
    remove_if_dead(split);
  }
}

}  // namespace tenrec
