#pragma once

#include <cstddef>

#include "kernels/convolution/convolution.h"
#include "kernels/convolution/lines.h"
#include "kernels/convolution/winograd_transforms.h"

namespace tenrec::kernels {

// What the packed weights of a Winograd convolution depend on. Each point has a packed matrix of `depth` rows, which go
// by chunk, then by column tap unless the scheme is nested, then by input channel.
struct WinogradScheme {
  WinogradScheme(const Convolution& convolution, const WinogradChoice& choice);

  // Each "line" is an image, which runs along the rows.
  ConvolutionLines images_of(Convolution convolution) const;
  ConvolutionAxis columns_of(const Convolution& convolution) const;

  const WinogradTransform& transform;
  size_t axis;
  bool nested;
  bool late;  // If so, the packed matrices are those of the transform's taps, and not of its points.
  size_t inputs;
  size_t outputs;
  size_t row_taps;
  size_t column_taps;
  size_t chunks;
  size_t column_points;
  size_t points;
  size_t depth;
  size_t point_weights;
};

}  // namespace tenrec::kernels
