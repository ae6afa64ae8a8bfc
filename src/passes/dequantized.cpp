#include "passes/dequantized.h"

#include "ops/quantization.h"

namespace tenrec {

Expr Dequantized::emit(Builder& builder, Value* integers) const {
  return builder.emit("Dequantize", {integers, scale, zero_point},
                      Quantize{.to = real_type, .axis = static_cast<int64_t>(axis), .block_size = block_size});
}

std::optional<Dequantized> operands_of(const Node& dequantize) {
  if (dequantize.has_control_edges()) return std::nullopt;
  Dequantized operands{dequantize.input(Quantize::kInput), dequantize.input(Quantize::kScale),
                       dequantize.input(Quantize::kZeroPoint), dequantize.output()->element()};
  if (covers_whole_tensor(dequantize)) return operands;
  if (!operands.stored->has_rank() || !operands.scale->is_constant() || operands.scale->initializer.count() < 2 ||
      (operands.zero_point != nullptr && !operands.zero_point->is_constant()))
    return std::nullopt;
  operands.axis = normalize_axis(dequantize.as<Quantize>().axis, operands.stored->rank());
  operands.block_size = dequantize.as<Quantize>().block_size;
  return operands;
}

std::optional<Dequantized> as_dequantized(Builder& builder, Value& real) {
  if (const Node* node = produced_by(&real, "Dequantize")) return operands_of(*node);
  if (real.quantization == nullptr || !real.is_constant()) return std::nullopt;
  const auto& [scale, zero_point, axis, block_size] = *real.quantization;
  Dequantized operands{nullptr,        builder.constant(scale),   builder.constant(zero_point),
                       real.element(), static_cast<size_t>(axis), block_size};
  operands.stored = builder.emit("Quantize", {&real, operands.scale, operands.zero_point},
                                 Quantize{.to = zero_point.type(), .axis = axis, .block_size = block_size});
  // A scale of zero or infinity can't be undone.
  return identical(operands.emit(builder, operands.stored)->initializer, real.initializer) ? std::optional(operands)
                                                                                           : std::nullopt;
}

}  // namespace tenrec
