#include "formats/tflite/coding.h"

#include "kernels/elementwise/convert.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

Ints parameter_shape(const Coding& coding) {
  require(coding.block_size == 0, "only weights can be quantised in blocks");
  return coding.scales.size() == 1 ? Ints() : Ints{std::ssize(coding.scales)};
}

Term scales_of(Emitter& emitter, const Coding& coding) {
  return emitter.constant(Tensor::of_floats(coding.scales).reshaped(parameter_shape(coding)));
}

Term zero_points_of(Emitter& emitter, const Coding& coding, ElementType type) {
  const Tensor zero_points = Tensor::uninitialized(type, parameter_shape(coding));
  kernels::convert(Int64, coding.zero_points.data(), storage_type(type), zero_points.data(), zero_points.count());
  require(zero_points.to_ints() == coding.zero_points, "a zero point is out of the range of {}", type);
  return emitter.constant(zero_points);
}

Attributes granularity_of(const Coding& coding) {
  return coding.scales.size() == 1 ? Attributes() : Attributes{{"axis", coding.axis}};
}

// ONNX's operators lack the widest types. For 16 bits they need a newer opset, and no kernel gains from them.
bool is_spelled_out(const Coding& coding, ElementType type) {
  return encoded_bits(type) > (coding.scales.size() == 1 ? 8 : 16);
}

double first_zero_point(const Coding& coding) { return static_cast<double>(coding.zero_points[0]); }

}  // namespace

Term dequantize(Term stored, const Coding& coding) {
  Emitter& emitter = *stored.emitter;
  const ElementType type = stored->element();
  const Term scales = scales_of(emitter, coding);
  if (type == Int32 && first_zero_point(coding) == 0)
    return emitter.emit("DequantizeLinear", {stored, scales}, granularity_of(coding));
  if (!is_spelled_out(coding, type))
    return emitter.emit("DequantizeLinear", {stored, scales, zero_points_of(emitter, coding, type)},
                        granularity_of(coding));
  const Term steps = emitter.cast(stored, Float32);
  return (first_zero_point(coding) == 0 ? steps : steps - first_zero_point(coding)) * scales;
}

Term quantize(Term real, const Coding& coding, ElementType to) {
  Emitter& emitter = *real.emitter;
  real = emitter.cast(real, Float32);
  const Term scales = scales_of(emitter, coding);
  if (!is_spelled_out(coding, to)) {
    const Values inputs{real, scales, zero_points_of(emitter, coding, to)};
    return emitter.term(emitter.emit_all("QuantizeLinear", inputs, granularity_of(coding), {to})[0]);
  }
  Term steps = emitter.emit("Round", {real / scales});
  if (first_zero_point(coding) != 0) steps = steps + first_zero_point(coding);
  if (to == Int16) steps = emitter.clip(steps, INT16_MIN, INT16_MAX);
  if (to == Uint16) steps = emitter.clip(steps, 0, UINT16_MAX);
  return emitter.cast(steps, to);
}

}  // namespace tenrec::tflite
