#pragma once

#include <cstddef>
#include <span>

#include "kernels/sampling/separable_filter.h"

namespace tenrec::kernels {

// Consecutive outputs along one axis of a separable filter, each a combination of dense slices. Sizes are in bytes.
struct Sweep {
  std::span<const Taps> outputs;
  const void* weights = nullptr;  // Of the elements' type.
  const std::byte* x = nullptr;
  size_t x_first = 0;  // The position on the axis of the slice at `x`.
  size_t slice_bytes = 0;
  size_t dilation = 1;
  std::byte* y = nullptr;
  size_t y_stride = 0;
};

void run_sweep(const Filter& filter, const Sweep& sweep);

}  // namespace tenrec::kernels
