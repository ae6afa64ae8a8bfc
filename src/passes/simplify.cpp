#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/operator.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "passes/regrouping.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

bool same_dims(const Value& a, const Value& b) { return a.has_rank() && b.has_rank() && a.dims() == b.dims(); }

Value* keep_x(Match& match) { return match["x"]; }

Value* keep_x_if_same_shape(Match& match) {
  return same_dims(*match["x"], match.result()) ? match["x"].value : nullptr;
}

Value* regroup_to(Match& match, Value& x, const Dims& dims) {
  if (!x.has_rank()) return nullptr;
  if (x.dims() == dims) return &x;
  const std::optional<Regrouping> regrouping = find_regrouping(x.dims(), dims);
  return regrouping ? match.regroup(&x, regrouping->factors, regrouping->sources).value : nullptr;
}

// Every reshape becomes a Regroup where it can, which frees it from the shape arithmetic that fed it.
Value* to_regroup(Match& match) {
  if (!is_reshape(&match.root) || !match.result().has_rank() || match.result().contents) return nullptr;
  Value& x = *match["x"];
  const Dims& dims = match.result().dims();
  if (is_reshape(x.producer())) {
    if (Value* direct = regroup_to(match, *x.producer()->input(0), dims)) return direct;
  }
  // A Squeeze checks a dimension that a Regroup would only assume.
  if (match.root.is("Squeeze") && x.has_rank() && product(x.dims()) != product(dims)) return nullptr;
  return match.root.is("Regroup") && !same_dims(x, match.result()) ? nullptr : regroup_to(match, x, dims);
}

// PyTorch's exporter merges the leading axes to transpose the last two, and splits them again.
Value* transpose_without_regrouping(Match& match) {
  const Expr x = match["x"];
  const Value& merged = *match["merged"];
  if (!x->has_rank() || x->rank() < 2 || match.node("swapped").as<Transpose>().permutation != Ints{0, 2, 1})
    return nullptr;
  if (Dims(x->dims().slice(x->rank() - 2)) != Dims(merged.dims().slice(1))) return nullptr;
  Ints permutation = axis_range(0, x->rank());
  std::swap(permutation.back(), permutation[x->rank() - 2]);
  return permuted(x->dims(), permutation) == match.result().dims() ? match.transpose(x, permutation).value : nullptr;
}

bool steps_forward(const Node& slice) {
  Value* steps = slice.input(Slice::kSteps);
  if (steps == nullptr) return true;
  if (!steps->is_constant()) return false;
  const Ints numbers = steps->data().to_ints();
  return std::all_of(numbers.begin(), numbers.end(), [](int64_t step) { return step > 0; });
}

Value* drop_whole_slice(Match& match) { return steps_forward(match.root) ? keep_x_if_same_shape(match) : nullptr; }

// Slices of different axes are one pass over memory.
Value* merge_slices(Match& match) {
  const Expr x = match["x"];
  if (!x->has_rank()) return nullptr;
  Values inputs{x};
  for (const size_t slot : {Slice::kStarts, Slice::kEnds, Slice::kAxes, Slice::kSteps}) {
    Ints merged;
    for (const Node* slice : {&match.node("inner"), &match.root}) {
      Value* given = slice->input(slot);
      if (given != nullptr && !given->is_constant()) return nullptr;
      const size_t count = slice->input(Slice::kStarts)->initializer.count();
      const Ints numbers = given != nullptr       ? given->data().to_ints()
                           : slot == Slice::kAxes ? axis_range(0, count)
                                                  : Ints(count, 1);
      const Ints axes = slot == Slice::kAxes ? normalize_axes(numbers, x->rank()) : Ints();
      if (std::any_of(axes.begin(), axes.end(), [&](int64_t axis) { return merged.contains(axis); })) return nullptr;
      merged.append(slot == Slice::kAxes ? axes : numbers);
    }
    inputs.push_back(match.ints(merged));
  }
  return match.emit("Slice", inputs);
}

Value* drop_empty_pad(Match& match) {
  const Ints pads = match["pads"]->data().to_ints();
  return pads == Ints(pads.size()) ? match["x"].value : nullptr;
}

// An elementwise operator broadcasts by itself.
Value* drop_expand(Match& match) {
  if (!match.root.definition->has(OpDef::kElementwise) || !match.result().has_rank()) return nullptr;
  for (size_t slot = 0; slot < match.root.input_count(); ++slot) {
    const Node* expand = produced_by(match.root.input(slot), "Expand");
    if (expand == nullptr) continue;
    Values inputs = match.root.inputs();
    inputs[slot] = expand->input(Expand::kInput);
    if (!std::all_of(inputs.begin(), inputs.end(), [](const Value* input) { return input->has_rank(); })) continue;
    Dims dims;
    for (const Value* input : inputs) dims = broadcast(dims, input->dims());
    if (dims == match.result().dims()) return match.emit_like(match.root, inputs);
  }
  return nullptr;
}

Value* drop_round_trip_cast(Match& match) {
  // Exporters pass shapes through int32. Only expressions in dimensions are known to fit.
  return match["x"]->contents && match["narrow"]->contents ? match["x"].value : nullptr;
}

Value* subtraction_to_addition(Match& match) { return match["x"] + match.emit("Neg", {match["c"]}); }

Value* square_to_product(Match& match) { return match["x"] * match["x"]; }

Value* to_reciprocal(Match& match) { return match.emit("Reciprocal", {match["x"]}); }

Value* bound_to_clip(Match& match) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto bound = static_cast<float>(match.number("bound"));
  if (std::isnan(bound)) return nullptr;
  const bool lower = match.root.is("Max");
  return match.emit("Clip", {match["x"]},
                    Unary{.alpha = lower ? bound : -kInfinity, .beta = lower ? kInfinity : bound});
}

Value* merge_clips(Match& match) {
  const auto& first = match.node("inner").as<Unary>();
  const auto& second = match.root.as<Unary>();
  const float low = std::max(first.alpha, second.alpha);
  const float high = std::min(first.beta, second.beta);
  return low <= high ? match.emit("Clip", {match["x"]}, Unary{.alpha = low, .beta = high}).value : nullptr;
}

// A product with one-hot rows, which is how Keras spells an embedding of a few symbols, only picks rows.
Value* one_hot_product_to_gather(Match& match) {
  const Expr index = match["index"];
  const Expr table = match["table"];
  const Value& symbols = *match["symbols"];
  if (!is_plain_matmul(match.root)) return nullptr;
  if (!is_signed_integer(index->element()) || !index->has_rank() || index->rank() < 2 || index->dims().back() != 1)
    return nullptr;
  if (table->rank() != 2 || symbols.rank() == 0 || symbols.dims().back() != table->dims()[0]) return nullptr;
  const int64_t count = table->dims()[0].number();
  const std::span<const float> weights = table->data().span<const float>();
  if (symbols.initializer.to_ints() != axis_range(0, count) ||
      !std::all_of(weights.begin(), weights.end(), [](float weight) { return std::isfinite(weight); })) {
    return nullptr;
  }
  // An index that matches no symbol gives zeros: a row that is added at the end, where -1 finds it too.
  const Expr zeros = match.constant(Tensor::zeros(table->element(), {1, table->dims()[1].number()}));
  const Expr wide = match.cast(match.squeeze(index, {-1}), ElementType::Int64);
  const Expr row = match.emit("Min", {match.emit("Max", {wide, match.integer(-1)}), match.integer(count)});
  return match.gather(match.concat({table, zeros}), row);
}

constexpr uint8_t kFree = Rule::kAnyType | Rule::kShared;

constexpr Rule kRules[] = {
    {"Regroup(swapped:Transpose(merged:Regroup(x)))", transpose_without_regrouping, Rule::kAnyType},
    {"*(x)", to_regroup, kFree},
    {"Slice(x)", drop_whole_slice, kFree},
    {"Slice(inner:Slice(x, #first), #second)", merge_slices, kFree},
    {"Expand(x)", keep_x_if_same_shape, kFree},
    {"Tile(x)", keep_x_if_same_shape, kFree},
    {"Concat(x)", keep_x_if_same_shape, kFree},
    {"Pad(x, #pads)", drop_empty_pad, kFree},
    {"Cast(narrow:Cast(x))", drop_round_trip_cast, kFree},
    {"*(x)", drop_expand, kFree},
    {"Scale(x, 1)", keep_x, kFree},
    {"Sub(x, #c)", subtraction_to_addition},
    {"Pow(x, 2)", square_to_product},
    {"Div(1, x)", to_reciprocal},
    {"Max(x, $bound)", bound_to_clip},
    {"Max($bound, x)", bound_to_clip},
    {"Min(x, $bound)", bound_to_clip},
    {"Min($bound, x)", bound_to_clip},
    {"Clip(inner:Clip(x))", merge_clips},
    {"MatMul(Cast(Equal(index, #symbols)), #table)", one_hot_product_to_gather},
};

}  // namespace

std::span<const Rule> simplification_rules() { return kRules; }

}  // namespace tenrec
