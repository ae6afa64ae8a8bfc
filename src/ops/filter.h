#pragma once

#include <optional>
#include <vector>

#include "graph/shape_context.h"
#include "kernels/convolution/convolution.h"
#include "ops/window.h"

namespace tenrec {

// The geometry of a Conv or ConvTranspose node, given the shape of its weights.
//
// The kernels know plain convolutions only. A transposed one is several of those, its parts: the outputs that lie a
// stride apart are all reached by the same taps, which for them are a filter of stride one, backwards.
class Filter {
 public:
  struct Part {
    kernels::Convolution convolution;
    size_t first_pixel = 0;
  };

  Filter(const Node& node, const Ints& weight_shape);

  Dim output_size(size_t axis, Dim input) const;

  size_t part_count() const;
  // A part as far as it is known at load, with the output's size where `output` has a number.
  kernels::Convolution outline(size_t part, const std::optional<Dims>& output) const;
  // For a channels-last input of this shape.
  Part part(size_t part, const Ints& input) const;
  // What writes the outputs that no tap reaches, if there are any. It covers all outputs, so it must run first.
  std::optional<Part> background(const Ints& output) const;

  SmallVector<size_t> tap_offsets(size_t part) const;
  kernels::WeightLayout layout(std::span<const size_t> tap_offsets) const;

  Window window;
  size_t groups;
  size_t group_inputs = 0;
  size_t group_outputs = 0;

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
  Dim uncropped_size(size_t axis, Dim input) const;
  int64_t cropped_before(size_t axis, int64_t input) const;

  bool transposed_;
  Ints output_padding_;
  Ints output_shape_;
};

// The shape rule of a convolution of input 0 with input 1, but for its epilogue.
Dims convolved_dims(ShapeContext& context);

}  // namespace tenrec
