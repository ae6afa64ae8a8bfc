#pragma once

#include "graph/attributes.h"
#include "kernels/sampling/separable_filter.h"

namespace tenrec {

// How Resize samples its input, whatever the sizes.
struct ResizeMethod {
  enum class Mode : uint8_t { Nearest, Linear, Cubic };
  enum class Coordinates : uint8_t {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    AlignCorners,
    Asymmetric,
    TfHalfPixelForNearest,
    TfCropAndResize,
  };
  // The last is that of Upsample and of Resize before opset 11.
  enum class Rounding : uint8_t { HalfDown, HalfUp, Floor, Ceil, CeilIfShrinking };

  explicit ResizeMethod(const Attributes& attributes);

  Mode mode;
  Coordinates coordinates;
  Rounding rounding;
  double cubic_parameter;
  bool exclude_outside;
  bool antialias;
};

struct ResizedAxis {
  size_t input = 0;
  size_t output = 0;
  // The scale is `scaled_length / length`, kept as a ratio so that a position that should be a tie is exactly one.
  double scaled_length = 1;
  double length = 1;
  // The region of interest, as fractions of the input.
  double start = 0;
  double end = 1;
};

// For an input that isn't empty.
kernels::FilterAxis resize_taps(const ResizeMethod& method, const ResizedAxis& axis);

}  // namespace tenrec
