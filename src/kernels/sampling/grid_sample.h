#pragma once

#include <cstddef>
#include <cstdint>

#include "base/small_vector.h"

namespace tenrec::kernels {

enum class Interpolation : uint8_t { Linear, Cubic, Nearest };
enum class SamplePadding : uint8_t { Zeros, Border, Reflection };

// Which places of an image the coordinates -1 and 1 stand for, if any.
enum class GridUnits : uint8_t { OuterEdges, CornerCentres, Pixels };

// Samples x [batch, extents..., channels] at grid [batch, points, axes] into y [batch, points, channels]. A point's
// coordinates name the innermost axis first. One that is NaN samples NaN, as does an infinite one when reflected.
struct GridSample {
  Interpolation interpolation = Interpolation::Linear;
  SamplePadding padding = SamplePadding::Zeros;
  GridUnits units = GridUnits::OuterEdges;
  size_t batch = 0;
  SmallVector<size_t> extents;  // None is 0.
  size_t channels = 0;
  size_t points = 0;
};

void grid_sample(const GridSample& sampling, const float* x, const float* grid, float* y);
void grid_sample(const GridSample& sampling, const double* x, const double* grid, double* y);

}  // namespace tenrec::kernels
