#include "ops/quantization.h"

#include <cmath>

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;
using enum Quantize::Input;

void require_parameter_dims(const ShapeContext& context, Quantize::Input input, const Dims& expected) {
  const Dims& dims = context.dims(input);
  bool fits = dims.size() == expected.size();
  for (size_t axis = 0; fits && axis < dims.size(); ++axis) fits = !conflicts(dims[axis], expected[axis]);
  require(fits, "the {} has shape {}, but must have shape {}", input == kScale ? "scale" : "zero point", dims,
          expected);
}

void infer_quantization(ShapeContext& context) {
  const auto& parameters = context.node.as<Quantize>();
  const ElementType to = parameters.to;
  require(to != Undefined, "the type of its result is unknown");
  context.set_type(0, to);
  const bool quantizes = context.node.is("Quantize");
  const ElementType stored = quantizes ? to : context.type(kInput);
  const ElementType real = quantizes ? context.type(kInput) : to;
  require((is_integer(stored) || is_float(stored)) && element_size(stored) <= sizeof(int32_t) && real != String &&
              context.type(kScale) != String,
          "{} can't be quantised as {}", real, stored);
  if (context.has(kZeroPoint)) {
    require(context.type(kZeroPoint) == stored, "the zero point is {}, not {}", context.type(kZeroPoint), stored);
  }
  infer_like_input(context);

  const Dim scales = product(context.dims(kScale));
  if (!scales.is_number()) return;
  if (scales == 1) {
    if (context.has(kZeroPoint)) unify(product(context.dims(kZeroPoint)), 1, "the numbers of zero points and scales");
    return;
  }
  Dims expected = context.dims(kInput);
  const size_t axis = normalize_axis(parameters.axis, expected.size());
  const int64_t block = parameters.block_size;
  require(block >= 0, "block_size is {}", block);
  if (block == 0) {
    expected = {expected[axis]};
  } else {
    expected[axis] = ceil_divide(expected[axis], block);
  }
  require_parameter_dims(context, kScale, expected);
  if (context.has(kZeroPoint)) require_parameter_dims(context, kZeroPoint, expected);
}

void infer_dynamic_quantization(ShapeContext& context) {
  context.set_type(DynamicQuantize::kValues, Uint8);
  context.set_type(DynamicQuantize::kScale, Float32);
  context.set_type(DynamicQuantize::kZeroPoint, Uint8);
  context.set_dims(DynamicQuantize::kScale, {});
  context.set_dims(DynamicQuantize::kZeroPoint, {});
  context.require_float32(DynamicQuantize::kInput);
  infer_like_input(context);
}

constexpr OpDef kOps[] = {
    {.name = "DynamicQuantize", .infer = infer_dynamic_quantization},
    {.name = "Quantize", .parameters = &kParameterType<Quantize>, .infer = infer_quantization},
    {.name = "Dequantize", .parameters = &kParameterType<Quantize>, .infer = infer_quantization},
};

}  // namespace

std::span<const OpDef> quantization_ops() { return kOps; }

bool covers_whole_tensor(const Node& node) {
  const auto is_scalar = [](const Value* value) {
    return value == nullptr || (value->has_rank() && value->rank() == 0);
  };
  return is_scalar(node.input(kScale)) && is_scalar(node.input(kZeroPoint));
}

std::optional<ByteCoding> byte_coding_of(const Node& node) {
  const auto* parameters = node.parameters.find<Quantize>();
  if (parameters == nullptr) return std::nullopt;
  ElementType stored = node.input(kInput)->element();
  ElementType real = node.output()->element();
  if (node.is("Quantize")) std::swap(stored, real);
  if (!is_byte(stored) || real != Float32 || node.input(kScale)->element() != Float32 ||
      parameters->precision != Float32 || !covers_whole_tensor(node))
    return std::nullopt;
  const double scale = node.input(kScale)->scalar().value_or(0);
  const std::optional<double> zero_point = node.input(kZeroPoint) == nullptr ? 0 : node.input(kZeroPoint)->scalar();
  if (!zero_point || std::isnan(scale) || scale < 1e-30 || scale > 1e30) return std::nullopt;
  return ByteCoding{stored, static_cast<float>(scale), static_cast<float>(*zero_point)};
}

}  // namespace tenrec
