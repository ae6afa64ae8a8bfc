#include "passes/axes.h"

#include "ops/cache.h"
#include "ops/concat.h"
#include "ops/indexing.h"
#include "ops/normalization.h"
#include "ops/quantization.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

const int64_t& axis_in(const OpParameters& parameters) {
  if (const auto* concat = parameters.find<Concat>()) return concat->axis;
  if (const auto* split = parameters.find<Split>()) return split->axis;
  if (const auto* gather = parameters.find<Gather>()) return gather->axis;
  if (const auto* cache = parameters.find<KvCache>()) return cache->axis;
  if (const auto* softmax = parameters.find<Softmax>()) return softmax->axis;
  if (const auto* norm = parameters.find<LayerNorm>()) return norm->axis;
  return parameters.as<Quantize>().axis;
}

}  // namespace

int64_t axis_field(const Node& node) { return axis_in(node.parameters); }

OpParameters with_moved_axes(const Node& node, const Ints& places) {
  const auto move = [&](int64_t& axis) { axis = places[normalize_axis(axis, places.size())]; };
  OpParameters copy = node.parameters;
  move(const_cast<int64_t&>(axis_in(copy)));
  if (copy.find<KvCache>() != nullptr) move(copy.as<KvCache>().batch_axis);
  return copy;
}

}  // namespace tenrec
