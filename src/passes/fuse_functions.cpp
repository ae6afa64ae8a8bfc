#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/checked.h"
#include "ops/elementwise.h"
#include "ops/normalization.h"
#include "ops/reduction.h"
#include "passes/rules.h"
#include "tensor/axis_set.h"

namespace tenrec {
namespace {

// Constants may have been rounded to float16.
bool is_about(double value, double expected) { return std::fabs(value - expected) <= 1e-3 * std::fabs(expected); }

using Cubic = std::array<double, 4>;  // From the constant term up.

std::optional<Cubic> multiply(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

// `value` as a polynomial in `x`, however its sums and products are arranged.
std::optional<Cubic> as_cubic(Value& value, const Value& x, int depth = 6) {
  if (&value == &x) return Cubic{0, 1};
  if (const std::optional<double> number = value.scalar()) return Cubic{*number};
  const Node* node = value.producer();
  if (node == nullptr || depth == 0 || node->input_count() != 2 || node->input(1) == nullptr) return std::nullopt;
  const std::optional<double> right = node->input(1)->scalar();
  if (node->is("Pow") && node->input(0) == &x && right == 3) return Cubic{0, 0, 0, 1};
  if (!node->is("Add") && !node->is("Mul") && !(node->is("Div") && right)) return std::nullopt;
  std::optional<Cubic> a = as_cubic(*node->input(0), x, depth - 1);
  const std::optional<Cubic> b = node->is("Div") ? Cubic{1 / *right} : as_cubic(*node->input(1), x, depth - 1);
  if (!a || !b) return std::nullopt;
  if (!node->is("Add")) return multiply(*a, *b);
  for (size_t power = 0; power < a->size(); ++power) (*a)[power] += (*b)[power];
  return a;
}

bool has_argument(const Node* function, const Value& x, const Cubic& expected) {
  const std::optional<Cubic> argument = function == nullptr ? std::nullopt : as_cubic(*function->input(0), x);
  return argument && std::equal(argument->begin(), argument->end(), expected.begin(), is_about);
}

Value* fuse_gelu(Match& match) {
  constexpr double kTanhScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Expr x = match["x"];
  if (has_argument(produced_by(match["f"], "Erf"), *x, {0, 1 / std::numbers::sqrt2})) return match.emit("Gelu", {x});
  if (has_argument(produced_by(match["f"], "Tanh"), *x, {0, kTanhScale, 0, kTanhScale * 0.044715}))
    return match.emit("GeluTanh", {x});
  return nullptr;
}

Value* fuse_silu(Match& match) {
  const double alpha = match["alpha"] == nullptr ? 1 : match.number("alpha");
  return match.emit("Silu", {match["x"]}, Unary{.alpha = static_cast<float>(alpha)});
}

Value* fuse_hard_swish(Match& match) { return match.emit("HardSwish", {match["x"]}, match.node("gate").as<Unary>()); }

// clip(x + shift, 0, top) / top
Value* from_scaled_clip(Match& match, std::string_view op) {
  const auto& clip = match.node("clip").as<Unary>();
  const double scale = match.number("scale");
  if (clip.alpha != 0 || clip.beta <= 0 || std::fabs(clip.beta * scale - 1) > 1e-5) return nullptr;
  return match.emit(
      op, {match["x"]},
      Unary{.alpha = static_cast<float>(scale), .beta = static_cast<float>(scale * match.number("shift"))});
}

// The first of the trailing axes that a mean runs over, counted from the end.
std::optional<int64_t> first_reduced_axis(const Node& mean) {
  const Value& input = *mean.input(Reduce::kInput);
  const auto& reduce = mean.as<Reduce>();
  if (mean.input(Reduce::kAxes) != nullptr || !reduce.keeps_axes || !input.has_rank()) return std::nullopt;
  const Ints axes = normalize_axis_set(reduce.axes, input.rank());
  const auto is_trailing = [&](int64_t axis) { return axis + axes.size() >= input.rank(); };
  return !axes.empty() && std::all_of(axes.begin(), axes.end(), is_trailing) ? std::optional(-std::ssize(axes))
                                                                             : std::nullopt;
}

Value* fuse_rms_norm(Match& match) {
  const std::optional<int64_t> axis = first_reduced_axis(match.node("mean"));
  if (!axis) return nullptr;
  return match.emit("RmsNorm", {match["x"]},
                    LayerNorm{.axis = *axis, .epsilon = static_cast<float>(match.number("epsilon"))});
}

size_t first_normalized_axis(const Node& norm) {
  return normalize_axis(norm.as<LayerNorm>().axis, norm.input(LayerNorm::kInput)->rank());
}

// A layer normalisation is the RMS normalisation of the differences from the mean.
Value* fuse_layer_norm(Match& match) {
  const std::optional<int64_t> axis = first_reduced_axis(match.node("mean"));
  const Expr x = match["x"];
  if (!axis || normalize_axis(*axis, x->rank()) != first_normalized_axis(match.root)) return nullptr;
  return match.emit("LayerNorm", {x, match.root.input(LayerNorm::kScale)}, match.root.as<LayerNorm>());
}

// Makes a constant over the normalised axes the scale or the bias.
Value* fuse_norm_parameter(Match& match) {
  const Node& norm = match.node("norm");
  const size_t slot = match.root.is("Mul") ? LayerNorm::kScale : LayerNorm::kBias;
  const Expr parameter = match["parameter"];
  const Value& x = *norm.input(LayerNorm::kInput);
  if (norm.input(slot) != nullptr || norm.input(LayerNorm::kBias) != nullptr || !x.has_rank() ||
      parameter->rank() > x.rank())
    return nullptr;
  const std::optional<Ints> shape = to_numbers(x.dims().slice(first_normalized_axis(norm)));
  if (!shape || shape->size() > parameter->rank() || parameter->initializer.count() != checked_size(*shape))
    return nullptr;
  if (Dims(parameter->dims().slice(parameter->rank() - shape->size())) != to_dims(*shape)) return nullptr;
  return match.rebuild(norm, norm.inputs_with(slot, match.reshape(parameter, *shape)));
}

constexpr Rule kRules[] = {
    {"Mul(x, Sigmoid(x))", fuse_silu},
    {"Mul(x, Sigmoid(Scale(x, $alpha)))", fuse_silu},
    {"Scale(clip:Clip(Add(x, $shift)), $scale)", [](Match& match) { return from_scaled_clip(match, "HardSigmoid"); }},
    {"Scale(Mul(x, clip:Clip(Add(x, $shift))), $scale)",
     [](Match& match) { return from_scaled_clip(match, "HardSwish"); }},
    {"Mul(x, gate:HardSigmoid(x))", fuse_hard_swish},
    {"Scale(Mul(x, Add(f, 1)), 0.5)", fuse_gelu},
    {"Mul(Scale(x, 0.5), Add(f, 1))", fuse_gelu},
    {"Mul(x, Scale(Add(f, 1), 0.5))", fuse_gelu},
    {"Mul(x, Add(Scale(f, 0.5), 0.5))", fuse_gelu},
    {"Div(x, Sqrt(Add(mean:ReduceMean(Mul(x, x)), $epsilon)))", fuse_rms_norm},
    {"Mul(x, Reciprocal(Sqrt(Add(mean:ReduceMean(Mul(x, x)), $epsilon))))", fuse_rms_norm},
    {"RmsNorm(Sub(x, mean:ReduceMean(x)))", fuse_layer_norm},
    {"Mul(norm:RmsNorm(), #parameter)", fuse_norm_parameter},
    {"Mul(norm:LayerNorm(), #parameter)", fuse_norm_parameter},
    {"Add(norm:LayerNorm(), #parameter)", fuse_norm_parameter},
};

}  // namespace

std::span<const Rule> function_rules() { return kRules; }

}  // namespace tenrec
