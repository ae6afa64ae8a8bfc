#include <algorithm>

#include "ops/integer_products.h"
#include "ops/matmul.h"
#include "ops/quantization.h"
#include "passes/dequantized.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

using enum ElementType;
using enum IntegerProduct::Input;

Values all_slots(const Node& product) {
  Values inputs = product.inputs();
  inputs.resize(kInputCount);
  return inputs;
}

OpParameters giving(const Node& product, ElementType to) {
  return with_epilogue(product, {.activation = find_epilogue(product)->activation, .to = to});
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
  const Dims& weights = node.input(kWeights)->dims();
  const Dim depth =
      node.is("Conv") ? product(weights.slice(1)) : weights[weights.size() - (node.as<MatMul>().transpose_b ? 1 : 2)];
  return depth.is_number() && depth.number() <= kDeepest;
}

Value* multiply_integers(Match& match) {
  const Node& product = match.root;
  std::optional<Dequantized> x = as_bytes(match, *product.input(kInput));
  if (!x || !x->covers_whole_tensor() || !product.input(kWeights)->has_rank() || product.input(kWeights)->rank() < 2)
    return nullptr;
  if (!has_room_for_sums(product)) return nullptr;
  const std::optional<Dequantized> weights = as_bytes(match, *product.input(kWeights));
  const size_t rank = product.input(kWeights)->rank();
  const auto* matmul = product.parameters.find<MatMul>();
  const size_t channel_axis = matmul == nullptr ? 0 : rank - (matmul->transpose_b ? 2 : 1);
  if (!weights || !weights->varies_only_along(channel_axis) || (matmul != nullptr && matmul->transpose_a))
    return nullptr;
  const Values inputs = in_slots({{kInput, x->stored},
                                  {kWeights, weights->stored},
                                  {kBias, product.input(kBias)},
                                  {kZeroPoint, x->zero_point},
                                  {kWeightZeroPoint, weights->zero_point},
                                  {kScale, x->scale},
                                  {kWeightScale, weights->scale}});
  return match.emit(matmul == nullptr ? "IntegerConv" : "IntegerMatMul", inputs, giving(product, Float32));
}

bool is_one_number(const Value& value) { return value.has_rank() && product(value.dims()) == 1; }

// Some quantisers round the bias on each run, once the input's scale is known, and add it to the sums.
Value* fuse_integer_bias(Match& match) {
  const Node& sums = match.node("sums");
  const Expr bias = match["bias"];
  const Value& result = *sums.output();
  if (!is_integer_product(sums) || result.element() != Int32 || sums.input(kBias) != nullptr) return nullptr;
  if (!result.has_rank() || !bias->has_rank() || bias->rank() == 0 || bias->rank() > result.rank()) return nullptr;
  if (!sums.input(kWeights)->has_rank() || sums.input(kWeights)->rank() < 2) return nullptr;
  const Dim columns = result.dims().back();
  if (!columns.is_number() || bias->dims().back() != columns || product(bias->dims()) != columns) return nullptr;
  return match.rebuild(sums, sums.inputs_with(kBias, match.reshape(bias, {columns.number()})));
}

// Dynamic quantisation follows a product with a Cast, and a multiplication by the product of the two scales.
Value* fuse_rescaling(Match& match) {
  const Node& sums = match.node("sums");
  const Expr factor = match["factor"];
  if (!is_integer_product(sums) || sums.output()->element() != Int32 || match.result().element() != Float32)
    return nullptr;
  if (!sums.output()->has_rank() || !factor->has_rank() || factor->rank() > sums.output()->rank()) return nullptr;
  const bool varies_by_column = factor->rank() > 0 && product(factor->dims()) == factor->dims().back() &&
                                factor->dims().back() == sums.output()->dims().back() &&
                                sums.input(kWeights)->has_rank() && sums.input(kWeights)->rank() > 1;
  if (!is_one_number(*factor) && !varies_by_column) return nullptr;

  Values inputs = all_slots(sums);
  inputs[is_one_number(*factor) ? kScale : kWeightScale] = factor;
  if (const Node* scales = produced_by(factor, "Mul"); scales != nullptr && !scales->has_control_edges()) {
    const size_t single = is_one_number(*scales->input(0)) ? 0 : 1;
    if (is_one_number(*scales->input(single))) {
      inputs[kScale] = scales->input(single);
      inputs[kWeightScale] = scales->input(1 - single);
    }
  }
  return match.rebuild(sums, inputs, giving(sums, Float32));
}

// Quantisers store a bias in units of the two scales, and mean it to be added to the sums. Null if it isn't such a one.
Value* integer_bias(Match& match, const Values& inputs) {
  for (const size_t slot : {kBias, kScale, kWeightScale}) {
    if (inputs[slot] == nullptr || !inputs[slot]->is_constant() || inputs[slot]->element() != Float32 ||
        inputs[slot]->rank() > (slot == kScale ? 0 : 1))
      return nullptr;
  }
  const Expr unit = match.expr(inputs[kScale]) * match.expr(inputs[kWeightScale]);
  const Expr whole = match.emit("Quantize", {inputs[kBias], unit}, Quantize{.to = Int32, .axis = 0});
  const Expr real = match.cast(whole, Float32) * unit;
  const std::span<const int32_t> numbers = whole->data().span<const int32_t>();
  const auto leaves_room = [](int32_t number) { return number > -(1 << 24) && number < 1 << 24; };
  return identical(real->data(), inputs[kBias]->data()) && std::all_of(numbers.begin(), numbers.end(), leaves_room)
             ? whole.value
             : nullptr;
}

Value* fuse_quantize(Match& match) {
  const Node& product = match.node("product");
  const Node& quantize = match.root;
  const ElementType to = match.result().element();
  if (!is_integer_product(product) || product.output()->element() != Float32 || !is_byte(to) ||
      !covers_whole_tensor(quantize) || quantize.as<Quantize>().precision != Float32)
    return nullptr;
  Values inputs = all_slots(product);
  if (Value* bias = integer_bias(match, inputs)) inputs[kBias] = bias;
  inputs[kOutputScale] = quantize.input(Quantize::kScale);
  inputs[kOutputZeroPoint] = quantize.input(Quantize::kZeroPoint);
  return match.rebuild(product, inputs, giving(product, to));
}

Value* fuse_byte_residual(Match& match) {
  const Node& product = match.root;
  if (!is_integer_product(product) || product.input(kResidual) == nullptr) return nullptr;
  const std::optional<Dequantized> residual = as_bytes(match, *product.input(kResidual));
  if (!residual || !residual->covers_whole_tensor()) return nullptr;
  Values inputs = all_slots(product);
  inputs[kResidual] = residual->stored;
  inputs[kResidualScale] = residual->scale;
  inputs[kResidualZeroPoint] = residual->zero_point;
  return match.rebuild(product, inputs);
}

constexpr Rule kProductRules[] = {
    {"Conv()", multiply_integers},
    {"MatMul()", multiply_integers},
};

constexpr Rule kEpilogueRules[] = {
    {"Add(sums:*(), bias)", fuse_integer_bias, Rule::kAnyType},
    {"Mul(Cast(sums:*()), factor)", fuse_rescaling},
    {"Quantize(product:*())", fuse_quantize, Rule::kAnyType},
    {"*()", fuse_byte_residual},
};

}  // namespace

std::span<const Rule> integer_product_rules() { return kProductRules; }
std::span<const Rule> integer_epilogue_rules() { return kEpilogueRules; }

}  // namespace tenrec
