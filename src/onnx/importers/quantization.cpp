// Every quantised product is `integer_product` or `integer_convolution`, followed by a change of scale.
#include "onnx/importer_table.h"
#include "onnx/importers/formulas.h"

namespace tenrec {
namespace {

using enum ElementType;

// The parameters of a whole tensor are scalars, though files often give them the shape [1]. `values` may be absent.
Expr scalar_if_single(Expr values) {
  const bool is_single =
      values.value != nullptr && values->has_rank() && values->rank() > 0 && product(values->dims()) == 1;
  return is_single ? values.builder->reshape(values, {}) : values;
}

Expr parameter(ImportContext& node, size_t input) { return scalar_if_single(node.optional_input(input)); }
Expr scale_input(ImportContext& node, size_t input) { return scalar_if_single(node.input(input)); }

// 0 leaves the choice to the operator.
ElementType chosen_type(const ImportContext& node, std::string_view name, ElementType fallback) {
  return node.attributes.integer(name, 0) == 0 ? fallback : node.attributes.element_type(name);
}

void import_quantize(ImportContext& node) {
  const Expr scale = scale_input(node, 1);
  const Expr zero_point = parameter(node, 2);
  const ElementType to = chosen_type(node, "output_dtype", node.has_input(2) ? zero_point->element() : Uint8);
  ElementType precision = chosen_type(node, "precision", scale->element());
  if (!is_float(precision)) precision = Float64;
  if (encoded_bits(precision) <= 8) precision = Float32;  // A scale that is a bare exponent.
  node.become("Quantize", {node.input(0), scale, zero_point},
              node.attributes.only({"axis", "block_size", "saturate"}).with({{"to", to}, {"precision", precision}}));
}

void import_dequantize(ImportContext& node) {
  const Expr scale = scale_input(node, 1);
  const ElementType to = chosen_type(node, "output_dtype", scale->element() == Float8E8M0 ? Float32 : scale->element());
  node.become("Dequantize", {node.input(0), scale, parameter(node, 2)},
              node.attributes.only({"axis", "block_size"}).with({{"to", to}}));
}

// Integers with what gives them their meaning. The scale and the zero point may be absent.
struct Quantized {
  Expr values;
  Expr scale;
  Expr zero_point;
};

Expr quantize(Expr x, Expr scale, Expr zero_point, ElementType type) {
  return x.builder->emit("Quantize", {x, scale, zero_point},
                         {{"to", type}, {"precision", x->element() == Float64 ? Float64 : Float32}});
}

Quantized quantize_dynamically(Expr x) {
  const Values y = x.builder->emit_all("DynamicQuantize", {x}, {}, 3);
  return {x.builder->expr(y[0]), x.builder->expr(y[1]), x.builder->expr(y[2])};
}

void expand_dynamic_quantize(ImportContext& node) {
  const Quantized y = quantize_dynamically(node.input(0));
  node.set_outputs({y.values, y.scale, y.zero_point});
}

// Makes a vector run along the axis that has `depth` others after it.
Expr along_axis(Expr values, size_t depth) {
  const bool is_vector = values.value != nullptr && values->rank() == 1;
  return is_vector ? with_trailing_axes(values, static_cast<int64_t>(depth)) : values;
}

Expr centred(Expr values, Expr zero_point) {
  Builder& builder = *values.builder;
  require(encoded_bits(values->element()) == 8, "it takes 8-bit operands, not {}", values->element());
  const Expr wide = builder.cast(values, Float64);
  return zero_point.value == nullptr ? wide : wide - builder.cast(zero_point, Float64);
}

// In int32, unless an operand is a float8. Zero points are for rows of `a` and for columns of `b`.
Expr integer_product(const Quantized& a, const Quantized& b) {
  if (is_float(a.values->element()) || is_float(b.values->element())) {
    return apply("MatMul", centred(a.values, along_axis(a.zero_point, 1)), centred(b.values, b.zero_point));
  }
  return a.values.builder->emit("IntegerMatMul", {a.values, b.values, nullptr, nullptr, a.zero_point, b.zero_point},
                                {{"to", Int32}});
}

size_t spatial_rank(Expr x, Expr weights) {
  const size_t rank = x->has_rank() ? x->rank() : weights->rank();
  require(rank > 2, "the input has {} axes, but must have at least three", rank);
  return rank - 2;
}

// In int32. Core convolutions are channels-last.
Expr integer_convolution(ImportContext& node, const Quantized& x, const Quantized& weights, Value* bias) {
  const size_t rank = spatial_rank(x.values, weights.values) + 2;
  const Expr sums =
      node.emit("IntegerConv",
                {node.transpose(x.values, to_channels_last(rank)), weights.values, bias, nullptr, x.zero_point,
                 weights.zero_point},
                node.attributes.only({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"})
                    .with({{"to", Int32}}));
  return node.transpose(sums, to_channels_first(rank));
}

// MatMulInteger and ConvInteger list both operands, and then both zero points.
Quantized unscaled_operand(ImportContext& node, size_t index) {
  return {node.input(index), {}, parameter(node, index + 2)};
}

void expand_matmul_integer(ImportContext& node) {
  node.set_output(0, integer_product(unscaled_operand(node, 0), unscaled_operand(node, 1)));
}

void expand_conv_integer(ImportContext& node) {
  node.set_output(0, integer_convolution(node, unscaled_operand(node, 0), unscaled_operand(node, 1), nullptr));
}

Quantized scaled_operand(ImportContext& node, size_t first) {
  return {node.input(first), node.cast(scale_input(node, first + 1), Float32), parameter(node, first + 2)};
}

// The three scales make one float32 factor, as in ONNX's reference. Its product with a sum is rounded once.
void requantize(ImportContext& node, Expr sums, Expr input_scales) {
  const Expr factor = input_scales / node.cast(node.reshape(node.input(6), {}), Float32);
  const Expr zero_point = scale_input(node, 7);
  node.set_output(0, quantize(node.cast(sums, Float64) * node.cast(factor, Float64), number_like(factor, 1), zero_point,
                              zero_point->element()));
}

void expand_qlinear_matmul(ImportContext& node) {
  const Quantized a = scaled_operand(node, 0);
  const Quantized b = scaled_operand(node, 3);
  requantize(node, integer_product(a, b), along_axis(a.scale, 1) * b.scale);
}

void expand_qlinear_conv(ImportContext& node) {
  const Quantized x = scaled_operand(node, 0);
  const Quantized weights = scaled_operand(node, 3);
  requantize(node, integer_convolution(node, x, weights, node.optional_input(8)),
             node.reshape(x.scale, {}) * along_axis(weights.scale, spatial_rank(x.values, weights.values)));
}

void finish_as_floats(ImportContext& node, const Quantized& a, const Quantized& b, size_t bias) {
  const Expr y = node.cast(integer_product(a, b), a.scale->element()) * (along_axis(a.scale, 1) * b.scale);
  node.set_output(0, node.has_input(bias) ? y + node.input(bias) : y);
}

void expand_dynamic_matmul(ImportContext& node) {
  finish_as_floats(node, quantize_dynamically(node.input(0)), scaled_operand(node, 1), 4);
}

void expand_matmul_to_float(ImportContext& node) {
  finish_as_floats(node, {node.input(0), scale_input(node, 2), parameter(node, 4)},
                   {node.input(1), scale_input(node, 3), parameter(node, 5)}, 6);
}

constexpr Importer kImporters[] = {
    {"QuantizeLinear", 10, import_quantize},
    {"DequantizeLinear", 10, import_dequantize},
    {"DynamicQuantizeLinear", 11, expand_dynamic_quantize},
    {"MatMulInteger", 10, expand_matmul_integer},
    {"ConvInteger", 10, expand_conv_integer},
    {"QLinearMatMul", 10, expand_qlinear_matmul},
    {"QLinearConv", 10, expand_qlinear_conv},
    {"DynamicQuantizeMatMul", 1, expand_dynamic_matmul, kMicrosoftDomain},
    {"MatMulIntegerToFloat", 1, expand_matmul_to_float, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> quantization_importers() { return kImporters; }

}  // namespace tenrec
