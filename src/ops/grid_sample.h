#pragma once

#include "graph/fields.h"
#include "kernels/sampling/grid_sample.h"

namespace tenrec {

// The image and the result are channels-last. The grid may have any number of axes between its batch and its
// coordinates.
struct GridSample {
  enum Input : uint8_t { kImage, kGrid };

  kernels::Interpolation interpolation = kernels::Interpolation::Linear;
  kernels::SamplePadding padding = kernels::SamplePadding::Zeros;
  kernels::GridUnits units = kernels::GridUnits::OuterEdges;
};
TENREC_FIELDS(GridSample, interpolation, padding, units)

}  // namespace tenrec
