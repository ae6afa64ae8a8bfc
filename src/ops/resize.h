#pragma once

#include <vector>

#include "graph/concrete_node.h"
#include "kernels/sampling/separable_filter.h"

namespace tenrec {

// As in opset 18. It suits any layout, since the axes may be in any order. It takes either scales or sizes, and the
// region is optional.
struct Resize {
  enum Input : uint8_t { kInput, kRoi, kScales, kSizes };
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
  enum class AspectPolicy : uint8_t { Stretch, NotLarger, NotSmaller };

  Ints axes;  // All of them, if it is empty.
  Mode mode = Mode::Nearest;
  Coordinates coordinates = Coordinates::HalfPixel;
  Rounding rounding = Rounding::HalfDown;
  AspectPolicy aspect_policy = AspectPolicy::Stretch;
  float cubic_parameter = -0.75;
  float extrapolation_value = 0;
  bool exclude_outside = false;
  bool antialias = false;
};
TENREC_FIELDS(Resize, axes, mode, coordinates, rounding, aspect_policy, cubic_parameter, extrapolation_value,
              exclude_outside, antialias)

struct ResizedAxis {
  bool changes_nothing() const { return scaled_length == length && start == 0 && end == 1; }

  size_t input = 0;
  size_t output = 0;
  // The scale is `scaled_length / length`, kept as a ratio so that a position that should be a tie is exactly one.
  double scaled_length = 1;
  double length = 1;
  // The region of interest, as fractions of the input.
  double start = 0;
  double end = 1;
};

// One for each axis of the input, which must not be empty.
SmallVector<ResizedAxis> resized_axes(const ConcreteNode& concrete);
// The inputs that each output combines, along each axis. The table of an axis that stays as it is is empty.
std::vector<kernels::FilterAxis> resize_tables(const ConcreteNode& concrete);

}  // namespace tenrec
