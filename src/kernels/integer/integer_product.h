#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function.h"
#include "kernels/convolution/convolution.h"

// Exact products of 8-bit integers. Each is a convolution: a matrix product has one tap, and its rows are pixels.
namespace tenrec::kernels {

// One value for all, or consecutive ones if it `varies`.
template <class T>
struct Parameter {
  const T* values = nullptr;
  bool varies = false;

  T at(size_t index, T absent) const { return values != nullptr ? values[varies ? index : 0] : absent; }
};

// What bytes stand for: (stored - zero point) * scale.
struct ByteMeaning {
  bool is_signed = false;
  Parameter<std::byte> zero_points;
  Parameter<float> scales;

  // Unsigned bytes are handled as signed ones that are 128 lower, which is the same bits with the top one flipped.
  uint8_t flip() const { return is_signed ? 0 : 0x80; }
  int8_t signed_zero_point(size_t index) const {
    return static_cast<int8_t>(static_cast<uint8_t>(zero_points.at(index, {})) ^ flip());
  }
  float scale(size_t index) const { return scales.at(index, 1); }
};

enum class IntegerResult : uint8_t { Sums, Floats, Bytes };

// y = activation((sum + integer bias) * scales + bias + residual), quantised if it is bytes. Sums wrap, and take an
// integer bias alone.
struct IntegerOperands {
  const std::byte* x = nullptr;
  ByteMeaning x_meaning;  // May vary by row, in a matrix product.
  const int8_t* packed = nullptr;
  ByteMeaning weight_meaning;  // May vary by column.
  const int32_t* integer_bias = nullptr;
  const float* bias = nullptr;
  // At most one of the two, dense and shaped like the result.
  const float* residual = nullptr;
  const std::byte* byte_residual = nullptr;
  ByteMeaning residual_meaning;
  Unary activation;
  IntegerResult result = IntegerResult::Sums;
  std::byte* y = nullptr;
  size_t y_stride = 0;  // Elements from one row to the next.
  ByteMeaning y_meaning;
  std::byte* scratch = nullptr;
};

// How weights are packed, which follows from a convolution's channels, taps and dilations alone. They are signed bytes
// in panels of eight columns, [depth / 2, 8, 2]. The depth is made of runs that are consecutive in the input, and a run
// of odd length is followed by a place that holds zero.
struct IntegerPacking {
  explicit IntegerPacking(const Convolution& convolution);

  size_t bytes() const;
  void pack(const std::byte* weights, bool is_signed, const WeightLayout& layout, int8_t* packed) const;

  // A depthwise convolution is packed as one group, with a column for each channel and one run of all taps.
  bool is_depthwise;
  size_t groups;
  size_t inputs;
  size_t columns;
  size_t run_taps;
  size_t runs;
  size_t run_length;
  size_t panel_bytes;
  size_t group_bytes;
};

struct IntegerPlan {
  size_t scratch_bytes = 0;  // For all threads.
  Function<void(const IntegerOperands&)> run;
};

// The convolution has output, which is dense. Its padding stands for a real zero.
IntegerPlan plan_integer_convolution(const Convolution& convolution);

}  // namespace tenrec::kernels
