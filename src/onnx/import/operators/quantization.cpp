// Conversions between integers and real numbers, and the quantised products.
#include "ops/quantization.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "onnx/import/operators/quantized.h"
#include "onnx/import/operators/windows.h"
#include "ops/matmul.h"

namespace tenrec {
namespace {

using enum ElementType;

Expr parameter(ImportContext& node, size_t input) { return scalar_if_single(node.optional_input(input)); }
Expr scale_input(ImportContext& node, size_t input) { return scalar_if_single(node.input(input)); }

// 0 leaves the choice to the operator.
ElementType chosen_type(const ImportContext& node, std::string_view name, ElementType fallback) {
  return node.attributes.integer(name, 0) == 0 ? fallback : node.attributes.element_type(name);
}

Quantize read_granularity(const Attributes& attributes, ElementType to) {
  return {.to = to, .axis = attributes.integer("axis", 1), .block_size = attributes.integer("block_size", 0)};
}

void import_quantize(ImportContext& node) {
  const Expr scale = scale_input(node, 1);
  const Expr zero_point = parameter(node, 2);
  const ElementType to = chosen_type(node, "output_dtype", node.has_input(2) ? zero_point->element() : Uint8);
  ElementType precision = chosen_type(node, "precision", scale->element());
  if (!is_float(precision)) precision = Float64;
  if (encoded_bits(precision) <= 8) precision = Float32;  // A scale that is a bare exponent.
  Quantize parameters = read_granularity(node.attributes, to);
  parameters.precision = precision;
  parameters.saturate = node.attributes.flag("saturate", true);
  node.become("Quantize", {node.input(0), scale, zero_point}, parameters);
}

void import_dequantize(ImportContext& node) {
  const Expr scale = scale_input(node, 1);
  const ElementType to = chosen_type(node, "output_dtype", scale->element() == Float8E8M0 ? Float32 : scale->element());
  node.become("Dequantize", {node.input(0), scale, parameter(node, 2)}, read_granularity(node.attributes, to));
}

void import_dynamic_quantize(ImportContext& node) {
  const Quantized y = quantize_dynamically(node.input(0));
  node.set_outputs({y.values, y.scale, y.zero_point});
}

Expr multiply(const Quantized& a, const Quantized& b, ElementType to, const Quantized& y = {}) {
  return integer_product("IntegerMatMul", a, b, nullptr, MatMul{.epilogue = {.to = to}}, y);
}

// Core convolutions are channels-last.
void convolve(ImportContext& node, Quantized x, const Quantized& weights, Value* bias, ElementType to,
              const Quantized& y = {}, bool is_channels_last = false) {
  const size_t rank = x.values->has_rank() ? x.values->rank() : weights.values->rank();
  require(rank > 2, "the input has {} axes, but must have at least three", rank);
  if (!is_channels_last) x.values = node.enter_channels_last(x.values, rank);
  Conv conv = read_conv(node.attributes, rank, *weights.values);
  conv.epilogue.to = to;
  const Expr result = integer_product("IntegerConv", x, weights, bias, conv, y);
  node.set_output(0, is_channels_last ? result : node.leave_channels_last(result, rank));
}

// MatMulInteger and ConvInteger list both operands, and then both zero points.
Quantized unscaled_operand(ImportContext& node, size_t index) {
  return {node.input(index), {}, parameter(node, index + 2)};
}

void import_matmul_integer(ImportContext& node) {
  node.set_output(0, multiply(unscaled_operand(node, 0), unscaled_operand(node, 1), Int32));
}

void import_conv_integer(ImportContext& node) {
  convolve(node, unscaled_operand(node, 0), unscaled_operand(node, 1), nullptr, Int32);
}

void expand_matmul_integer_16(ImportContext& node) {
  const bool is_unsigned = node.input(0)->element() == Uint16 && node.input(1)->element() == Uint16;
  const ElementType type = is_unsigned ? Uint32 : Int32;
  node.become("MatMul", {node.cast(node.input(0), type), node.cast(node.input(1), type)});
}

Quantized output_parameters(ImportContext& node, size_t scale) {
  return {{}, node.cast(scale_input(node, scale), Float32), scale_input(node, scale + 1)};
}

// float32 holds the differences exactly.
Expr centred(Expr values, Expr zero_point) {
  Builder& builder = *values.builder;
  const Expr real = builder.cast(values, Float32);
  return builder.cast(zero_point.value == nullptr ? real : real - builder.cast(zero_point, Float32), Float64);
}

// A vector of parameters for the left operand has one for each row.
Expr by_row(Expr values) {
  return values.value != nullptr && values->rank() == 1 ? with_trailing_axes(values, 1) : values;
}

// The three scales make one float32 factor, as in ONNX's reference. Its product with a sum is rounded once.
Expr multiply_float8s(const Quantized& a, const Quantized& b, const Quantized& y) {
  const Expr sums = apply("MatMul", centred(a.values, by_row(a.zero_point)), centred(b.values, b.zero_point));
  const Expr factor = by_row(a.scale) * b.scale / y.scale;
  return quantize(sums * sums.builder->cast(factor, Float64), number_like(factor, 1), y.zero_point,
                  y.zero_point->element());
}

void import_qlinear_matmul(ImportContext& node) {
  const Quantized a = quantized_input(node, 0);
  const Quantized b = quantized_input(node, 3);
  const Quantized y = output_parameters(node, 6);
  const ElementType to = y.zero_point->element();
  const bool has_floats = is_float(a.values->element()) || is_float(b.values->element()) || is_float(to);
  node.set_output(0, has_floats ? multiply_float8s(a, b, y) : multiply(a, b, to, y));
}

void import_qlinear_conv(ImportContext& node) {
  const Quantized y = output_parameters(node, 6);
  convolve(node, quantized_input(node, 0), quantized_input(node, 3), node.optional_input(8), y.zero_point->element(), y,
           node.attributes.flag("channels_last"));
}

// C is in units of the sums. Without an output scale, the result is float32.
void import_qgemm(ImportContext& node) {
  Quantized a = quantized_input(node, 0);
  const Quantized b = quantized_input(node, 3);
  require(a.values->rank() == 2 && b.values->rank() == 2, "the operands are {} and {}, but must be matrices",
          a.values->type, b.values->type);
  if (node.attributes.flag("transA")) a.values = node.transpose(a.values, {1, 0});
  a.scale = a.scale * node.attributes.real("alpha", 1);
  const bool transposed = node.attributes.flag("transB");
  const Quantized y = node.has_input(7) ? output_parameters(node, 7) : Quantized();
  const ElementType to = node.has_input(7) ? y.zero_point->element() : Float32;
  Expr c = node.optional_input(6);
  MatMul product{.transpose_b = transposed, .epilogue = {.to = to}};
  if (c.value == nullptr || c->rank() < 2 || c->dims()[0] == 1) {
    if (c.value != nullptr) c = apply("Expand", node.reshape(c, {-1}), node.size_of(b.values, transposed ? 0 : 1));
    return node.set_output(0, integer_product("IntegerMatMul", a, b, c, product, y));
  }
  product.epilogue.to = Int32;
  const Expr sums =
      integer_product("IntegerMatMul", {a.values, {}, a.zero_point}, {b.values, {}, b.zero_point}, nullptr, product);
  const Expr real = node.cast(sums + c, Float32) * (a.scale * b.scale);
  node.set_output(0, to == Float32 ? real : quantize(real, y.scale, y.zero_point, to));
}

void finish_as_floats(ImportContext& node, const Quantized& a, const Quantized& b, size_t bias) {
  const Expr y = multiply(a, b, node.input(2)->element());
  node.set_output(0, node.has_input(bias) ? y + node.input(bias) : y);
}

void import_dynamic_matmul(ImportContext& node) {
  finish_as_floats(node, quantize_dynamically(node.input(0)), quantized_input(node, 1), 4);
}

void import_matmul_to_float(ImportContext& node) {
  finish_as_floats(node, quantized_input(node, 0, 2, 4), quantized_input(node, 1, 3, 5), 6);
}

constexpr Importer kImporters[] = {
    {"QuantizeLinear", 10, import_quantize},
    {"DequantizeLinear", 10, import_dequantize},
    {"DynamicQuantizeLinear", 11, import_dynamic_quantize},
    {"MatMulInteger", 10, import_matmul_integer},
    {"ConvInteger", 10, import_conv_integer},
    {"QLinearMatMul", 10, import_qlinear_matmul},
    {"QLinearConv", 10, import_qlinear_conv},
    {"QuantizeLinear", 1, import_quantize, kMicrosoftDomain},
    {"DequantizeLinear", 1, import_dequantize, kMicrosoftDomain},
    {"QLinearConv", 1, import_qlinear_conv, kMicrosoftDomain},
    {"QGemm", 1, import_qgemm, kMicrosoftDomain},
    {"MatMulInteger16", 1, expand_matmul_integer_16, kMicrosoftDomain},
    {"DynamicQuantizeMatMul", 1, import_dynamic_matmul, kMicrosoftDomain},
    {"MatMulIntegerToFloat", 1, import_matmul_to_float, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> quantization_importers() { return kImporters; }

}  // namespace tenrec
