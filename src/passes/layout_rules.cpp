#include "passes/layout_rules.h"

#include <algorithm>

#include "graph/operator.h"
#include "ops/cache.h"
#include "ops/concat.h"
#include "ops/indexing.h"
#include "ops/integer_products.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/normalization.h"
#include "ops/pad.h"
#include "ops/quantization.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "passes/axes.h"
#include "passes/regrouping.h"
#include "tensor/axis_set.h"

namespace tenrec {
namespace {

enum class Kind : uint8_t {
  Fixed,
  Elementwise,
  FirstInput,  // Elementwise in input 0, with parameters for the whole of it.
  ScaledAxis,  // The same, with parameters along an axis.
  Join,        // All inputs, along an axis.
  Cache,       // The past and the rows, along an axis.
  Rows,        // All inputs, along the last axis, which must stay last.
  OneAxis,     // Works along an axis.
  LastAxis,    // Works along the last axis, which must stay last.
  AxesInput,   // An input lists the axes.
  Resize,
  Reduce,
  Gather,
  Regroup,
};

bool is_any(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::find(ops.begin(), ops.end(), node.op) != ops.end();
}

size_t axis_of(const Node& node) { return normalize_axis(axis_field(node), node.input(0)->rank()); }

// Of a Pad or a Slice.
size_t axes_slot(const Node& node) {
  if (node.is("Pad")) return Pad::kAxes;
  return Slice::kAxes;
}

bool has_known_axes(const Node& node) {
  const Value* axes = node.input(axes_slot(node));
  return axes != nullptr ? axes->is_constant() : node.is("Pad") || node.input(Slice::kStarts)->is_constant();
}

bool is_product_of_rows(const Node& node) {
  using enum IntegerProduct::Input;
  const auto* matmul = node.parameters.find<MatMul>();
  const auto rank_of = [&](size_t slot) { return node.input(slot) == nullptr ? 0 : node.input(slot)->rank(); };
  return matmul != nullptr && !matmul->transpose_a && rank_of(kWeights) == 2 && node.input(kResidual) == nullptr &&
         rank_of(kZeroPoint) + rank_of(kScale) == 0;
}

Kind kind_of(const Node& node) {
  const auto has_rank = [](const Value* value) { return value == nullptr || value->has_rank(); };
  const Values inputs = node.inputs();
  if (node.input(0) == nullptr || node.has_control_edges() || !std::all_of(inputs.begin(), inputs.end(), has_rank) ||
      !std::all_of(node.outputs().begin(), node.outputs().end(), has_rank)) {
    return Kind::Fixed;
  }
  if (node.definition->has(OpDef::kElementwise)) return Kind::Elementwise;
  // Along its first axis, a cache grows where it lies.
  if (node.is("Concat")) return node.as<Concat>().appends ? Kind::Fixed : Kind::Join;
  if (node.is("WriteCache")) return node.as<KvCache>().axis == 0 ? Kind::Fixed : Kind::Cache;
  if (node.is("Rotary")) return Kind::Rows;
  if (node.input(0)->is_constant()) return Kind::Fixed;
  if (node.is("DynamicQuantize")) return Kind::FirstInput;
  if (is_any(node, {"Quantize", "Dequantize"})) {
    if (covers_whole_tensor(node)) return Kind::FirstInput;
    const Dims& scales = node.input(Quantize::kScale)->dims();
    if (scales.size() == 1 && scales[0].is_number() && scales[0] != 1) return Kind::ScaledAxis;
  }
  if (is_any(node, {"Split", "Softmax", "LogSoftmax"})) return Kind::OneAxis;
  if (is_any(node, {"Slice", "Pad"}) && has_known_axes(node)) return Kind::AxesInput;
  if (node.is("Resize")) return Kind::Resize;
  const auto* reduce = node.parameters.find<Reduce>();
  if (reduce != nullptr && node.input(Reduce::kAxes) == nullptr && !reduce->axes.empty()) return Kind::Reduce;
  if (node.is("Gather") && node.input(Gather::kIndices)->rank() <= 1) return Kind::Gather;
  if (node.is("Regroup")) return Kind::Regroup;
  const bool has_plain_parameters = std::all_of(
      inputs.begin() + 1, inputs.end(), [](const Value* input) { return input == nullptr || input->rank() <= 1; });
  const bool is_row_norm =
      is_any(node, {"LayerNorm", "RmsNorm"}) && axis_of(node) + 1 == node.input(0)->rank() && has_plain_parameters;
  return is_row_norm || is_product_of_rows(node) ? Kind::LastAxis : Kind::Fixed;
}

// Each axis's place among the numbers, with ties in order.
Layout ranks_of(const Ints& keys) {
  Layout layout(keys.size());
  for (size_t axis = 0; axis < keys.size(); ++axis) {
    for (size_t other = 0; other < keys.size(); ++other) {
      if (keys[other] < keys[axis] || (keys[other] == keys[axis] && other < axis)) ++layout[axis];
    }
  }
  return layout;
}

// The input's axes that the output doesn't have.
Ints dropped_axes(const Node& node, Kind kind) {
  if (node.output()->rank() == node.input(0)->rank()) return {};
  if (kind == Kind::Reduce) return normalize_axis_set(node.as<Reduce>().axes, node.input(0)->rank());
  return kind == Kind::Gather ? Ints{static_cast<int64_t>(axis_of(node))} : Ints();
}

// Carries a layout across a reshape, from the side with the groups `known` to the other. The axes of each group must be
// neighbours in memory, in order.
std::optional<Layout> carry_across(const Layout& layout, const Ints& known, const Ints& other) {
  Ints places(std::max(known.size(), other.size()), -1);  // By group.
  int64_t previous_axis = -1;
  for (const int64_t axis : inverse_permutation(layout)) {
    const int64_t group = known[axis];
    if (group < 0) continue;
    if (places[group] < 0) {
      places[group] = layout[axis];
    } else if (known[previous_axis] != group || previous_axis > axis) {
      return std::nullopt;
    }
    previous_axis = axis;
  }
  Ints keys;
  for (const int64_t group : other) keys.push_back(group >= 0 ? places[group] : keys.empty() ? -1 : keys.back());
  return ranks_of(keys);
}

std::optional<Layout> regrouped_layout(const Node& node, const Layout& layout, bool forwards) {
  const Dims& from = node.input(0)->dims();
  const Dims& to = node.output()->dims();
  const std::optional<AxisGroups> groups = group_axes(from, to);
  if (!groups) return std::nullopt;
  std::optional<Layout> other =
      forwards ? carry_across(layout, groups->from, groups->to) : carry_across(layout, groups->to, groups->from);
  if (!other ||
      !find_regrouping(held_dims(from, forwards ? layout : *other), held_dims(to, forwards ? *other : layout))) {
    return std::nullopt;
  }
  return other;
}

// That is how exporters spell an instance norm along time. Held channels-last, it is a GroupNorm.
bool is_norm_of_channels(const Node& node, const Layout& input) {
  return node.is("LayerNorm") && node.input(LayerNorm::kScale) == nullptr && node.input(LayerNorm::kBias) == nullptr &&
         input == Layout{0, 2, 1} && node.input(0)->dims()[1].is_number() && node.input(0)->dims()[1] != 1 &&
         node.input(0)->dims()[1].number() <= INT16_MAX;
}

bool suits(const Node& node, Kind kind, const Layout& input) {
  if (is_norm_of_channels(node, input)) return true;
  const auto stays_last = [&] { return input.empty() || input.back() + 1 == std::ssize(input); };
  if (kind == Kind::LastAxis || kind == Kind::Rows) return stays_last();
  // Softmax is fastest along the last axis.
  return kind != Kind::OneAxis || node.is("Split") || axis_of(node) + 1 != input.size() || stays_last();
}

}  // namespace

size_t laid_input_count(const Node& node) {
  const Kind kind = kind_of(node);
  if (kind == Kind::Fixed) return 0;
  if (kind == Kind::Cache) return KvCache::kRows + 1;
  return kind == Kind::Elementwise || kind == Kind::Join || kind == Kind::Rows ? node.input_count() : 1;
}

std::optional<Layout> output_layout(const Node& node, const Layout& input) {
  const Kind kind = kind_of(node);
  if (kind == Kind::Regroup) return regrouped_layout(node, input, true);
  if (!suits(node, kind, input)) return std::nullopt;
  const Ints dropped = dropped_axes(node, kind);
  Ints kept;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (!dropped.contains(static_cast<int64_t>(axis))) kept.push_back(input[axis]);
  }
  return ranks_of(kept);
}

std::optional<Layout> input_layout(const Node& node, const Layout& output) {
  const Kind kind = kind_of(node);
  if (kind == Kind::Regroup) return regrouped_layout(node, output, false);
  if (!dropped_axes(node, kind).empty() || !suits(node, kind, output)) return std::nullopt;
  return output;
}

Values emit_laid(Builder& builder, const Node& node, Values inputs, const Layout& input, const Layout& output) {
  const auto held_axes = [&](const Ints& axes) { return permuted(input, normalize_axis_set(axes, input.size())); };
  if (is_norm_of_channels(node, input)) {
    const Expr zeros = builder.constant(Tensor::zeros(inputs[0]->element(), {inputs[0]->dims().back().number()}));
    return {
        builder.emit("GroupNorm", {inputs[0], zeros + 1, zeros}, GroupNorm{.epsilon = node.as<LayerNorm>().epsilon})};
  }
  OpParameters parameters = node.parameters;
  switch (const Kind kind = kind_of(node)) {
    case Kind::Cache:
    case Kind::Join:
    case Kind::OneAxis:
    case Kind::Gather:
    case Kind::ScaledAxis: parameters = with_moved_axes(node, input); break;
    case Kind::Resize:
    case Kind::Reduce: {
      Ints& axes = kind == Kind::Resize ? parameters.as<Resize>().axes : parameters.as<Reduce>().axes;
      axes = axes.empty() ? input : held_axes(axes);
      break;
    }
    case Kind::AxesInput: {
      const size_t slot = axes_slot(node);
      inputs.resize(std::max(inputs.size(), slot + 1));
      const size_t count = node.is("Pad") ? input.size() : inputs[Slice::kStarts]->initializer.count();
      inputs[slot] =
          builder.ints(held_axes(inputs[slot] != nullptr ? inputs[slot]->data().to_ints() : axis_range(0, count)));
      break;
    }
    case Kind::Regroup: {
      const Dims dims = held_dims(node.output()->dims(), output);
      if (dims == inputs[0]->dims()) return inputs;
      const Regrouping regrouping = *find_regrouping(held_dims(node.input(0)->dims(), input), dims);
      return {builder.regroup(inputs[0], regrouping.factors, regrouping.sources)};
    }
    default: break;
  }
  return builder.emit_all_like(node, inputs, parameters);
}

}  // namespace tenrec
