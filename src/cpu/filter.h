#pragma once

#include <optional>

#include "kernels/convolution/convolution.h"
#include "ops/convolution.h"

namespace tenrec {

// A convolution as the kernels take it.
//
// The kernels know plain convolutions only. A transposed one is several of those, its parts: the outputs that lie a
// stride apart are all reached by the same taps, which for them are a filter of stride one, backwards.
class Filter : public ConvGeometry {
 public:
  struct Part {
    kernels::Convolution convolution;
    size_t first_pixel = 0;
  };

  using ConvGeometry::ConvGeometry;

  size_t part_count() const;
  // A part as far as it is known at load, with the output's size where `output` has a number.
  kernels::Convolution outline(size_t part, const std::optional<Dims>& output) const;
  // For a channels-last input of this shape.
  Part part(size_t part, const Ints& input) const;
  // What writes the outputs that no tap reaches, if there are any. It covers all outputs, so it must run first.
  std::optional<Part> background(const Ints& output) const;

  SmallVector<size_t> tap_offsets(size_t part) const;
  kernels::WeightLayout layout(std::span<const size_t> tap_offsets) const;

 private:
  // A part's taps along one axis are `last`, `last - step` and so on.
  struct Taps {
    int64_t last;
    int64_t step;
    int64_t count;
  };

  int64_t tap_step(size_t axis) const;
  int64_t parts_along(size_t axis) const;
  Taps transposed_taps(size_t part, size_t axis) const;
};

}  // namespace tenrec
