#pragma once

#include <vector>

#include "graph/concrete_node.h"
#include "kernels/sampling/separable_filter.h"
#include "ops/window.h"

namespace tenrec {

// MaxPool and AveragePool are channels-last. MaxPoolIndices is channels-first, since its indices say so.
struct Pool {
  enum Input : uint8_t { kInput };
  // A mean divides by the taps that fall on the input, by those on the input or its padding, by all, or not at all.
  enum class Divisor : uint8_t { InputTaps, PaddedTaps, AllTaps, One };

  Window window;
  Divisor divisor = Divisor::One;
  bool column_major = false;  // How the indices count the spatial axes.
};
TENREC_FIELDS(Pool, window, divisor, column_major)

// The inputs that each output combines, along each axis of the input. Only spatial axes have a table that isn't empty.
std::vector<kernels::FilterAxis> window_tables(const ConcreteNode& pool, size_t first_spatial_axis);

}  // namespace tenrec
