#pragma once

#include "ops/product.h"
#include "ops/window.h"

namespace tenrec {

// Conv, ConvTranspose and IntegerConv. The input and the output are [N, spatial..., C], and the weights are as in ONNX.
struct Conv {
  using enum Product::Input;
  // Optional, and not for IntegerConv: a slope for each output channel, which a LeakyRelu takes in place of its own.
  static constexpr size_t kSlopes = kResidual + 1;

  // The weights decide the taps, and may be computed. Those here are what the model states, if it does.
  Window window;
  int64_t groups = 1;
  // For ConvTranspose. Each has a size for every spatial axis, or none.
  Ints output_padding;
  Ints output_shape;
  Epilogue epilogue;
};
TENREC_FIELDS(Conv, window, groups, output_padding, output_shape, epilogue)

// The geometry of such a node, given the shape of its weights.
class ConvGeometry {
 public:
  ConvGeometry(const Node& node, const Ints& weight_shape);

  Dim output_size(size_t axis, Dim input) const;
  // How many of the first outputs of a transposed convolution are left out.
  int64_t cropped_before(size_t axis, int64_t input) const;

  Window window;
  bool is_transposed;
  size_t groups = 0;
  size_t group_inputs = 0;
  size_t group_outputs = 0;

 private:
  Dim uncropped_size(size_t axis, Dim input) const;

  const Conv* conv_;
};

// The shape rule, but for the epilogue.
Dims convolved_dims(ShapeContext& context);

}  // namespace tenrec
