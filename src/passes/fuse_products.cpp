#include <algorithm>
#include <cmath>
#include <tuple>

#include "ops/convolution.h"
#include "ops/integer_products.h"
#include "ops/low_bit_matmul.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

using enum Product::Input;

// How far a product's epilogue has got: each part can be added only if none after it is there.
enum class Stage : uint8_t { Linear, Residual, Activated, NotAProduct };

Stage stage_of(const Node& node) {
  const Epilogue* epilogue = find_epilogue(node);
  if (epilogue == nullptr || !node.output()->has_rank()) return Stage::NotAProduct;
  if (is_integer_product(node) && epilogue->to != ElementType::Float32) return Stage::NotAProduct;
  const Value& weights = *node.input(kWeights);
  if (node.parameters.find<MatMul>() != nullptr && (!weights.has_rank() || weights.rank() < 2))
    return Stage::NotAProduct;
  if (epilogue->has_activation()) return Stage::Activated;
  return node.input(kResidual) != nullptr ? Stage::Residual : Stage::Linear;
}

// A constant that varies along the product's last axis at most, with one element for each channel. Null otherwise.
Value* per_channel(Match& match, const Node& product, Value& constant) {
  const Dim channels = product.output()->dims().back();
  const auto count = static_cast<int64_t>(constant.initializer.count());
  if (!channels.is_number() || (count != 1 && (channels != count || constant.dims().back() != count))) return nullptr;
  return match.emit("Expand", {match.reshape(&constant, {count}), match.ints({channels.number()})});
}

bool has_adjustable_bias(const Node& product) {
  const Value* bias = product.input(kBias);
  return bias == nullptr || (bias->is_constant() && is_float(bias->element()));
}

Value* fuse_bias(Match& match) {
  const Node& product = match.node("product");
  Value* bias = product.input(kBias);
  if (stage_of(product) > Stage::Residual || !has_adjustable_bias(product)) return nullptr;
  Value* added = per_channel(match, product, *match["c"]);
  if (added == nullptr) return nullptr;
  return match.rebuild(product,
                       product.inputs_with(kBias, bias == nullptr ? added : match.expr(bias) + match.expr(added)));
}

// The input that a product is proportional to.
size_t proportional_input(const Node& product) {
  if (product.is("MatMulNBits")) return MatMulNBits::kScales;
  return kWeights;
}

Value* scale_weights(Match& match, const Node& product, Value* factors) {
  const Expr weights = match.expr(product.input(proportional_input(product)));
  const Ints& shape = weights->initializer.shape();
  const int64_t channels = factors->dims()[0].number();
  if (product.is("MatMul")) {
    return weights * match.reshape(factors, product.as<MatMul>().transpose_b ? Ints{channels, 1} : Ints{channels});
  }
  if (product.is("MatMulNBits")) return match.reshape(weights, {channels, -1}) * match.reshape(factors, {channels, 1});
  // A convolution's weights are [M, ...], and a transposed one's are [C, M / group, ...].
  const int64_t groups = product.is("Conv") ? channels : product.as<Conv>().groups;
  const Expr grouped = match.reshape(weights, {groups, shape[0] / groups, channels / groups, -1});
  return match.reshape(grouped * match.reshape(factors, {groups, 1, channels / groups, 1}), shape);
}

Value* fuse_scale(Match& match) {
  const Node& product = match.node("product");
  Value* const bias = product.input(kBias);
  if (stage_of(product) != Stage::Linear || !has_adjustable_bias(product)) return nullptr;
  Value* given = match["c"];
  if (match.root.is("Div")) given = 1.0 / match["c"];
  // Zero times an infinite weight would be NaN where the model has none.
  const std::span<const float> numbers = given->data().span<const float>();
  if (!std::all_of(numbers.begin(), numbers.end(), [](float number) { return std::isfinite(number); })) return nullptr;

  Values inputs = product.inputs();
  OpParameters parameters = product.parameters;
  if (product.is("MatMul") && numbers.size() == 1) {
    parameters.as<MatMul>().scale *= numbers[0];
  } else if (is_integer_product(product)) {
    Value* const scales = product.input(IntegerProduct::kWeightScale);
    Value* const factors = per_channel(match, product, *given);
    if (factors == nullptr || (scales != nullptr && !scales->is_constant())) return nullptr;
    inputs = product.inputs_with(IntegerProduct::kWeightScale,
                                 scales == nullptr ? factors : match.expr(scales) * match.expr(factors));
  } else {
    const Value& weights = *product.input(proportional_input(product));
    Value* factors = per_channel(match, product, *given);
    if (factors == nullptr || !weights.is_constant() || weights.uses().size() > 1 || weights.initializer.count() == 0)
      return nullptr;
    inputs[proportional_input(product)] = scale_weights(match, product, factors);
  }
  if (bias != nullptr) inputs[kBias] = match.expr(bias) * match.reshape(given, {-1});
  return match.rebuild(product, inputs, parameters);
}

Value* fuse_residual(Match& match) {
  const Node& product = match.node("product");
  const Expr other = match["other"];
  if (stage_of(product) != Stage::Linear || other == product.output() ||
      other->type.dims != product.output()->type.dims)
    return nullptr;
  return match.rebuild(product, product.inputs_with(kResidual, other));
}

Value* fuse_activation(Match& match) {
  const Node& product = match.node("product");
  const std::optional<kernels::Unary> function = as_unary(match.root);
  if (!function || stage_of(product) > Stage::Residual) return nullptr;
  return match.rebuild(product, product.inputs(),
                       with_epilogue(product, {.activation = *function, .to = find_epilogue(product)->to}));
}

Value* fuse_slopes(Match& match) {
  const Node& product = match.node("product");
  if (stage_of(product) > Stage::Residual || match["c"]->rank() > product.output()->rank()) return nullptr;
  kernels::Unary leaky{.op = kernels::UnaryOp::LeakyRelu};
  Values inputs = product.inputs();
  if (const std::optional<double> slope = match["c"]->scalar()) {
    leaky.alpha = static_cast<float>(*slope);
  } else {
    Value* const slopes =
        product.is("Conv") || product.is("ConvTranspose") ? per_channel(match, product, *match["c"]) : nullptr;
    if (slopes == nullptr) return nullptr;
    inputs = product.inputs_with(Conv::kSlopes, slopes);
  }
  return match.rebuild(product, inputs,
                       with_epilogue(product, {.activation = leaky, .to = find_epilogue(product)->to}));
}

// A bias or an activation can as well come before a reshape, where the product takes it in. A bias needs the reshape to
// keep the last axis.
Value* move_before_regroup(Match& match) {
  const Node& regroup = match.node("regrouped");
  const Expr product = match["product"];
  if (stage_of(*product->producer()) > Stage::Residual) return nullptr;
  Values inputs{product};
  if (match["c"] != nullptr) {
    const Dims& dims = regroup.output()->dims();
    if (dims.empty() || dims.back() != product->dims().back()) return nullptr;
    inputs.push_back(per_channel(match, *product->producer(), *match["c"]));
    if (inputs.back() == nullptr) return nullptr;
  } else if (!as_unary(match.root)) {
    return nullptr;
  }
  return match.emit_like(regroup, {match.emit_like(match.root, inputs)});
}

Value* fuse_pad(Match& match) {
  const Node& pad = match.node("pad");
  const Expr x = match["x"];
  Value* const axes = pad.input(Pad::kAxes);
  const auto number_in = [](Value* value) { return value == nullptr ? 0 : value->scalar(); };
  const std::optional<double> zero =
      number_in(is_integer_product(match.root) ? match.root.input(IntegerProduct::kZeroPoint) : nullptr);
  if (pad.as<Pad>().mode != Pad::Mode::Constant || !zero || number_in(pad.input(Pad::kValue)) != zero) return nullptr;
  if (!x->has_rank() || (axes != nullptr && !axes->is_constant())) return nullptr;
  Conv conv = match.root.as<Conv>();
  if (conv.window.pads_to_same()) return nullptr;

  const size_t spatial = conv.window.rank();
  const Ints padded = axes == nullptr ? axis_range(0, x->rank()) : normalize_axes(axes->data().to_ints(), x->rank());
  const Ints amounts = match["amounts"]->data().to_ints();
  for (size_t index = 0; index < amounts.size(); ++index) {
    const auto axis = static_cast<size_t>(padded[index % padded.size()]);
    if (amounts[index] == 0) continue;
    if (amounts[index] < 0 || amounts[index] > INT16_MAX || axis == 0 || axis > spatial) return nullptr;
    int64_t& total = conv.window.pads[index / padded.size() * spatial + axis - 1];
    total += amounts[index];
    if (total > Window::kLargestNumber) return nullptr;
  }
  conv.window.auto_pad = Window::AutoPad::NotSet;
  return match.rebuild(match.root, match.root.inputs_with(kInput, x), conv);
}

// Windows that tile the output make each input pixel a patch of it. With a few channels, a patch fills vectors that one
// of its pixels would leave idle.
Value* patches_as_channels(Match& match) {
  constexpr int64_t kMostChannels = 3;
  const Node& product = match.root;
  const Conv& conv = product.as<Conv>();
  const Ints& shape = match["w"]->initializer.shape();
  if (stage_of(product) != Stage::Linear || !has_adjustable_bias(product) || shape.size() != 4 || conv.groups != 1 ||
      shape[1] > kMostChannels || !match["x"]->has_rank())
    return nullptr;
  const auto [channels, rows, columns] = std::tuple(shape[1], shape[2], shape[3]);
  const Dims& input = match["x"]->dims();
  if (conv.window.strides != Ints{rows, columns} || conv.window.dilations != Ints{1, 1} ||
      conv.window.pads != Ints(4) || !conv.output_shape.empty() ||
      match.result().dims() != Dims{input[0], input[1] * rows, input[2] * columns, channels})
    return nullptr;
  Values inputs{match["x"], match.reshape(match.transpose(match["w"], {2, 3, 1, 0}), {-1, shape[0], 1, 1})};
  if (Value* bias = product.input(kBias)) inputs.push_back(match.emit("Tile", {bias, match.ints({rows * columns})}));
  Conv pointwise{.window = conv.window};
  pointwise.window.strides = pointwise.window.taps = {1, 1};
  const Expr patches =
      match.regroup(match.emit("Conv", inputs, pointwise), {1, 1, 1, rows, columns * channels}, {0, 1, 2, -1, -1});
  return match.regroup(match.transpose(patches, {0, 1, 3, 2, 4}), {1, rows, columns, channels}, {0, 1, 3, -1});
}

Value* fuse_transpose(Match& match, size_t slot) {
  Ints permutation = match.node("swapped").as<Transpose>().permutation;
  if (permutation.size() < 2) return nullptr;
  std::swap(permutation.back(), permutation[permutation.size() - 2]);
  if (!is_identity(permutation)) return nullptr;
  MatMul matmul = match.root.as<MatMul>();
  bool& is_transposed = slot == kInput ? matmul.transpose_a : matmul.transpose_b;
  is_transposed = !is_transposed;
  return match.rebuild(match.root, match.root.inputs_with(slot, match["x"]), matmul);
}

constexpr Rule kRules[] = {
    {"Conv(pad:Pad(x, #amounts))", fuse_pad, Rule::kShared},
    {"IntegerConv(pad:Pad(x, #amounts))", fuse_pad, Rule::kShared | Rule::kAnyType},
    {"ConvTranspose(x, #w)", patches_as_channels},
    {"MatMul(swapped:Transpose(x))", [](Match& match) { return fuse_transpose(match, kInput); }},
    {"MatMul(a, swapped:Transpose(x))", [](Match& match) { return fuse_transpose(match, kWeights); }},
    {"Add(product:*(), #c)", fuse_bias},
    {"Mul(product:*(), #c)", fuse_scale},
    {"Div(product:*(), #c)", fuse_scale},
    {"Add(product:*(), other)", fuse_residual},
    {"*(product:*())", fuse_activation},
    {"PRelu(product:*(), #c)", fuse_slopes},
    {"Add(regrouped:Regroup(product:*()), #c)", move_before_regroup},
    {"*(regrouped:Regroup(product:*()))", move_before_regroup},
};

}  // namespace

std::span<const Rule> product_rules() { return kRules; }

}  // namespace tenrec
