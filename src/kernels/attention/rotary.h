#pragma once

#include <cstddef>

namespace tenrec::kernels {

// Turns the first `pairs` pairs of each row as points in a plane, and copies the rest of the row.
struct Rotary {
  static constexpr size_t kAxes = 3;

  size_t rows[kAxes] = {};
  size_t x_strides[kAxes] = {};  // In floats, and 0 along an axis that broadcasts.
  size_t table_strides[kAxes] = {};
  size_t row_size = 0;
  size_t pairs = 0;
  bool interleaved = false;   // A pair is two neighbours, and not an element of each half.
  size_t second_entries = 0;  // Where the entries for the second half start, if it has its own.
};

// `y` may be `x`.
void rotate(const Rotary& shape, const float* x, const float* cosines, const float* sines, float* y);

}  // namespace tenrec::kernels
