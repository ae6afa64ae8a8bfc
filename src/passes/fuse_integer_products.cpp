#include <algorithm>

#include "ops/epilogue.h"
#include "ops/quantization.h"
#include "passes/dequantized.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

using enum ElementType;

Values all_slots(const Node& product) {
  Values inputs = product.inputs();
  inputs.resize(kResidualZeroPointInput + 1);
  return inputs;
}

// Narrower integers are widened, which costs nothing, since they take a byte each anyway.
std::optional<Dequantized> as_bytes(Match& match, Value& real) {
  std::optional<Dequantized> bytes = as_dequantized(match, real);
  if (!bytes || bytes->real_type != Float32 || bytes->scale->element() != Float32) return std::nullopt;
  const ElementType type = storage_type(bytes->stored->element());
  if (!is_byte(type)) return std::nullopt;
  bytes->stored = match.cast(bytes->stored, type);
  if (bytes->zero_point != nullptr) bytes->zero_point = match.cast(bytes->zero_point, type);
  return bytes;
}

// Sums of integers wrap where the real ones that they stand for don't. This leaves room for a bias of 24 bits.
bool has_room_for_sums(const Node& node) {
  constexpr int64_t kDeepest = (INT32_MAX - (1 << 24)) / (UINT8_MAX * UINT8_MAX);
  const Dims& weights = node.input(1)->dims();
  const Dim depth = node.is("Conv") ? product(weights.slice(1))
                                    : weights[weights.size() - (node.attributes.flag("transpose_b") ? 1 : 2)];
  return depth.is_number() && depth.number() <= kDeepest;
}

Value* multiply_integers(Match& match) {
  const Node& product = match.root;
  std::optional<Dequantized> x = as_bytes(match, *product.input(0));
  if (!x || !x->covers_whole_tensor() || !product.input(1)->has_rank() || product.input(1)->rank() < 2) return nullptr;
  if (!has_room_for_sums(product)) return nullptr;
  const std::optional<Dequantized> weights = as_bytes(match, *product.input(1));
  const size_t rank = product.input(1)->rank();
  const size_t channel_axis = product.is("Conv") ? 0 : rank - (product.attributes.flag("transpose_b") ? 2 : 1);
  if (!weights || !weights->varies_only_along(channel_axis) || product.attributes.flag("transpose_a")) return nullptr;
  return match.emit(product.is("Conv") ? "IntegerConv" : "IntegerMatMul",
                    {x->stored, weights->stored, product.input(kBiasInput), nullptr, x->zero_point, weights->zero_point,
                     x->scale, weights->scale},
                    product.attributes.with({{"to", Float32}}));
}

bool is_one_number(const Value& value) { return value.has_rank() && product(value.dims()) == 1; }

// Dynamic quantisation follows a product with a Cast, and a multiplication by the product of the two scales.
Value* fuse_rescaling(Match& match) {
  const Node& sums = match.node("sums");
  const Expr factor = match["factor"];
  if (!is_integer_product(sums) || sums.output()->element() != Int32 || match.result().element() != Float32)
    return nullptr;
  if (!sums.output()->has_rank() || !factor->has_rank() || factor->rank() > sums.output()->rank()) return nullptr;
  const bool varies_by_column = factor->rank() > 0 && product(factor->dims()) == factor->dims().back() &&
                                factor->dims().back() == sums.output()->dims().back() && sums.input(1)->has_rank() &&
                                sums.input(1)->rank() > 1;
  if (!is_one_number(*factor) && !varies_by_column) return nullptr;

  Values inputs = all_slots(sums);
  inputs[is_one_number(*factor) ? kScaleInput : kWeightScaleInput] = factor;
  if (const Node* scales = produced_by(factor, "Mul"); scales != nullptr && !scales->has_control_edges()) {
    const size_t single = is_one_number(*scales->input(0)) ? 0 : 1;
    if (is_one_number(*scales->input(single))) {
      inputs[kScaleInput] = scales->input(single);
      inputs[kWeightScaleInput] = scales->input(1 - single);
    }
  }
  return match.rebuild(sums, inputs, sums.attributes.with({{"to", Float32}}));
}

// Quantisers store a bias in units of the two scales, and mean it to be added to the sums. Null if it isn't such a one.
Value* integer_bias(Match& match, const Values& inputs) {
  for (const size_t slot : {kBiasInput, kScaleInput, kWeightScaleInput}) {
    if (inputs[slot] == nullptr || !inputs[slot]->is_constant() || inputs[slot]->element() != Float32 ||
        inputs[slot]->rank() > (slot == kScaleInput ? 0 : 1))
      return nullptr;
  }
  const Expr unit = match.expr(inputs[kScaleInput]) * match.expr(inputs[kWeightScaleInput]);
  const Expr whole = match.emit("Quantize", {inputs[kBiasInput], unit}, {{"to", Int32}, {"axis", 0}});
  const Expr real = match.cast(whole, Float32) * unit;
  const std::span<const int32_t> numbers = whole->data().span<const int32_t>();
  const auto leaves_room = [](int32_t number) { return number > -(1 << 24) && number < 1 << 24; };
  return identical(real->data(), inputs[kBiasInput]->data()) && std::all_of(numbers.begin(), numbers.end(), leaves_room)
             ? whole.value
             : nullptr;
}

Value* fuse_quantize(Match& match) {
  const Node& product = match.node("product");
  const Node& quantize = match.root;
  const ElementType to = match.result().element();
  if (!is_integer_product(product) || product.output()->element() != Float32 || !is_byte(to) ||
      !covers_whole_tensor(quantize) || quantize.attributes.element_type("precision", Float32) != Float32)
    return nullptr;
  Values inputs = all_slots(product);
  if (Value* bias = integer_bias(match, inputs)) inputs[kBiasInput] = bias;
  inputs[kOutputScaleInput] = quantize.input(1);
  inputs[kOutputZeroPointInput] = quantize.input(2);
  return match.rebuild(product, inputs, product.attributes.with({{"to", to}}));
}

Value* fuse_byte_residual(Match& match) {
  const Node& product = match.root;
  if (!is_integer_product(product) || product.input(kResidualInput) == nullptr) return nullptr;
  const std::optional<Dequantized> residual = as_bytes(match, *product.input(kResidualInput));
  if (!residual || !residual->covers_whole_tensor()) return nullptr;
  Values inputs = all_slots(product);
  inputs[kResidualInput] = residual->stored;
  inputs[kResidualScaleInput] = residual->scale;
  inputs[kResidualZeroPointInput] = residual->zero_point;
  return match.rebuild(product, inputs, product.attributes);
}

constexpr Rule kProductRules[] = {
    {"Conv()", multiply_integers},
    {"MatMul()", multiply_integers},
};

constexpr Rule kEpilogueRules[] = {
    {"Mul(Cast(sums:*()), factor)", fuse_rescaling},
    {"Quantize(product:*())", fuse_quantize, Rule::kAnyType},
    {"*()", fuse_byte_residual},
};

}  // namespace

std::span<const Rule> integer_product_rules() { return kProductRules; }
std::span<const Rule> integer_epilogue_rules() { return kEpilogueRules; }

}  // namespace tenrec
