#pragma once

#include <cstddef>

// In both, `y` may be `x`, and the variance is found from deviations, so that a large mean costs no accuracy.
namespace tenrec::kernels {

// Layer normalisation of each row or, if it isn't `centred`, RMS normalisation.
struct RowNormalization {
  size_t rows;
  size_t length;
  float epsilon;
  bool centred;

  // `scale` and `bias` are as long as a row, or null.
  void run(const float* x, const float* scale, const float* bias, float* y) const;
};

// Normalises each group of neighbouring channels over all positions of one item.
struct GroupNormalization {
  size_t batch;
  size_t positions;
  size_t channels;  // Innermost, and a multiple of `groups`.
  size_t groups;
  float epsilon;

  size_t scratch_bytes() const;
  // `scale` and `bias` have an element for each channel.
  void run(const float* x, const float* scale, const float* bias, float* y, float* scratch) const;
};

}  // namespace tenrec::kernels
