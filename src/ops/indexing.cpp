#include "ops/indexing.h"

#include "ops/addressing.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Scatter::Input;

void alias_gather(const ConcreteNode& gather, Aliases& aliases) {
  if (!gather.input(kIndices).is_in_heap()) return;
  const Addressing addressing = addressing_of(gather);
  if (addressing.blocks != 1) return;
  const KnownRuns runs = addressing.known_runs(gather.input(kIndices).data());
  if (runs.offsets.size() == 1) aliases.views.push_back({.offset = runs.offsets[0]});
}

void infer_gather(ShapeContext& context) {
  context.require_index_type(kIndices);
  const Dims& data = context.dims(kData);
  const size_t axis = indexed_axis(context.node, data.size());
  Dims dims(data.slice(0, axis));
  dims.append(context.dims(kIndices));
  dims.append(data.slice(axis + 1));
  context.set_dims(0, dims);
}

void check_element_indices(const ShapeContext& context) {
  context.require_index_type(kIndices);
  const Dims& data = context.dims(kData);
  const Dims& indices = context.dims(kIndices);
  bool fits = data.size() == indices.size();
  for (size_t axis = 0; fits && axis < data.size(); ++axis) {
    const Dim spare = data[axis] - indices[axis];
    fits = axis == indexed_axis(context.node, data.size()) || !spare.is_number() || spare.number() >= 0;
  }
  require(fits && !data.empty(), "indices of shape {} don't fit data of shape {}", indices, data);
}

void infer_gather_elements(ShapeContext& context) {
  context.set_dims(0, context.dims(kIndices));
  check_element_indices(context);
}

// The shape of what index tuples select.
Dims selected_dims(const ShapeContext& context) {
  context.require_index_type(kIndices);
  const Dims& data = context.dims(kData);
  const Dims& indices = context.dims(kIndices);
  const int64_t batch = batch_axes_of(context.node);
  require(batch >= 0 && batch < std::ssize(indices), "indices of shape {} have too few axes", indices);
  if (!indices.back().is_number()) throw NotYetKnown();
  require(indices.back().number() <= std::ssize(data) - batch, "indices of shape {} don't fit data of shape {}",
          indices, data);
  for (int64_t axis = 0; axis < batch; ++axis) unify(data[axis], indices[axis], "the batch dimensions");
  Dims dims(indices.slice(0, indices.size() - 1));
  dims.append(data.slice(batch + indices.back().number()));
  return dims;
}

void infer_gather_nd(ShapeContext& context) { context.set_dims(0, selected_dims(context)); }

void start_scatter_rule(ShapeContext& context) {
  context.require_same_type(kData, kUpdates);
  require(
      context.node.as<Scatter>().reduction == Scatter::Reduction::None || context.type(kData) != ElementType::String,
      "strings can't be reduced");
  infer_like_input(context);
}

void check_updates(const ShapeContext& context, const Dims& expected) {
  const Dims& updates = context.dims(kUpdates);
  require(!conflicts(updates, expected), "the updates have shape {}, but must have {}", updates, expected);
}

void infer_scatter_elements(ShapeContext& context) {
  start_scatter_rule(context);
  check_element_indices(context);
  check_updates(context, context.dims(kIndices));
}

void infer_scatter_nd(ShapeContext& context) {
  start_scatter_rule(context);
  check_updates(context, selected_dims(context));
}

constexpr OpDef kOps[] = {
    {.name = "Gather", .parameters = &kParameterType<Gather>, .infer = infer_gather, .alias = alias_gather},
    {.name = "GatherElements",
     .parameters = &kParameterType<Gather>,
     .infer = infer_gather_elements,
     .alias = alias_gather},
    {.name = "GatherND", .parameters = &kParameterType<GatherND>, .infer = infer_gather_nd, .alias = alias_gather},
    {.name = "ScatterElements",
     .parameters = &kParameterType<Scatter>,
     .in_place_inputs = slots(kData),
     .infer = infer_scatter_elements},
    {.name = "ScatterND",
     .parameters = &kParameterType<Scatter>,
     .in_place_inputs = slots(kData),
     .infer = infer_scatter_nd},
};

}  // namespace

std::span<const OpDef> indexing_ops() { return kOps; }

size_t indexed_axis(const Node& node, size_t rank) {
  const auto* gather = node.parameters.find<Gather>();
  return normalize_axis(gather != nullptr ? gather->axis : node.as<Scatter>().axis, rank);
}

int64_t batch_axes_of(const Node& node) {
  const auto* gather = node.parameters.find<GatherND>();
  return gather != nullptr ? gather->batch_axes : 0;
}

}  // namespace tenrec
