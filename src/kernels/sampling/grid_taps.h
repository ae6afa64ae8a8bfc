#pragma once

#include <array>
#include <cstddef>

#include "kernels/sampling/grid_sample.h"

namespace tenrec::kernels {

// The inputs along one axis that a point reads. Those that are zero padding are left out.
struct AxisTaps {
  size_t count = 0;
  std::array<size_t, 4> offsets;
  std::array<double, 4> weights;
};

// `position` is in pixels, and `stride` in elements from one to the next.
AxisTaps taps_around(const GridSample& sampling, double position, size_t extent, size_t stride);

}  // namespace tenrec::kernels
