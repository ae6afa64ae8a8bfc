#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "onnx/onnx_model.h"

// What another format says and ONNX has no field for. It travels as the model's metadata properties, so it survives
// saving, and web/running/annotations.ts reads it.
namespace tenrec {

// The graph's `output` feeds its `input` on the next run. The input starts as its initializer, or else as zeros.
void annotate_state(Metadata& metadata, std::string_view input, std::string_view output);

// For an input or output whose real value is `scale * (stored - zero_point)`. Several scales lie along `axis`.
void annotate_quantization(Metadata& metadata, std::string_view name, std::span<const float> scales,
                           std::span<const int64_t> zero_points, int64_t axis);

}  // namespace tenrec
