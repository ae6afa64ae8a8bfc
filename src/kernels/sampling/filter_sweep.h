#pragma once

#include <cstddef>
#include <span>

#include "kernels/sampling/separable_filter.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {

// The output slices along an axis and the untouched ones before it.
inline size_t item_count(const FilterAxis& axis) { return axis.outer * axis.outputs.size(); }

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
// The part of `run_sweep` that has no vector form.
void combine_float64(const Filter& filter, const Sweep& sweep);

void fill_slice(const Filter& filter, std::byte* y, size_t bytes);

// Calls `combine(taps, first tap, output)` for each output that has taps.
template <class T, class Body>
TENREC_INLINE void for_each_output(const Filter& filter, const Sweep sweep, Body combine) {
  std::byte* y = sweep.y;
  for (const Taps& taps : sweep.outputs) {
    if (taps.count == 0) [[unlikely]] {
      fill_slice(filter, y, sweep.slice_bytes);
    } else {
      const std::byte* x = sweep.x + (taps.first - sweep.x_first) * sweep.slice_bytes;
      combine(taps, reinterpret_cast<const T*>(x), reinterpret_cast<T*>(y));
    }
    y += sweep.y_stride;
  }
}

}  // namespace tenrec::kernels
