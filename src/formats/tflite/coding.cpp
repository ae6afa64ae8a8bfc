#include "formats/tflite/coding.h"

#include <algorithm>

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

}  // namespace

// ONNX's operators lack the widest types, which TFLite has for biases and sums, and without zero points.
Term dequantize(Term stored, const Coding& coding) {
  Emitter& emitter = *stored.emitter;
  const ElementType type = stored->element();
  if (encoded_bits(type) > 16 && type != Int32) return emitter.cast(stored, Float32) * scales_of(emitter, coding);
  Values inputs{stored, scales_of(emitter, coding)};
  if (type != Int32) inputs.push_back(zero_points_of(emitter, coding, type));
  return emitter.emit("DequantizeLinear", inputs, granularity_of(coding));
}

Term quantize(Term real, const Coding& coding, ElementType to) {
  Emitter& emitter = *real.emitter;
  real = emitter.cast(real, Float32);
  if (encoded_bits(to) > 16) return emitter.cast(emitter.emit("Round", {real / scales_of(emitter, coding)}), to);
  const Values inputs{real, scales_of(emitter, coding), zero_points_of(emitter, coding, to)};
  return emitter.term(emitter.emit_all("QuantizeLinear", inputs, granularity_of(coding), {to})[0]);
}

}  // namespace tenrec::tflite
