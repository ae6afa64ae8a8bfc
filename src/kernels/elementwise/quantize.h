#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec::kernels {

// Consecutive integers of a byte each, with real = (stored - zero point) * scale.
struct QuantizedRun {
  size_t count = 0;
  const float* scales = nullptr;
  const std::byte* zero_points = nullptr;  // Null for zeros.
  bool varies = false;                     // Each element has a scale and a zero point of its own.
  int32_t lowest = 0;                      // Negative if the bytes are signed.
  int32_t highest = 255;
};

// Divides, rounds ties to even, adds the zero point and saturates. NaN gives the lowest value.
void quantize(const QuantizedRun& run, const float* x, std::byte* y);
void dequantize(const QuantizedRun& run, const std::byte* x, float* y);

// The least and the greatest of some floats and zero. NaNs are passed over.
struct Range {
  float low = 0;
  float high = 0;
};
Range range_with_zero(const float* x, size_t count);

}  // namespace tenrec::kernels
