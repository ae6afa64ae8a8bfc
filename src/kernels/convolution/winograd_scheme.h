#pragma once

#include <cstddef>

#include "base/checked.h"
#include "kernels/convolution/convolution.h"
#include "kernels/convolution/lines.h"
#include "kernels/convolution/winograd_transforms.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {

// What the packed weights of a Winograd convolution depend on. Each point has a packed matrix of `depth` rows, which go
// by chunk, then by column tap unless the scheme is nested, then by input channel.
struct WinogradScheme {
  [[clang::minsize]] WinogradScheme(const Convolution& convolution, const WinogradChoice& choice)
      : transform(winograd_transform(choice.outputs, choice.taps)),
        axis(choice.axis),
        nested(choice.nested),
        inputs(convolution.group_inputs),
        outputs(convolution.group_outputs),
        row_taps(convolution.axes[axis].taps),
        column_taps(convolution.taps() / row_taps),
        chunks(divide_up(row_taps, transform.taps)),
        column_points(nested ? transform.points() : 1),
        points(transform.points() * column_points),
        depth(checked_size(chunks, nested ? 1 : column_taps, inputs)),
        point_weights(round_up(packed_size(depth, outputs), kLanes)) {}

  // Each "line" is an image, which runs along the rows.
  [[clang::minsize]] ConvolutionLines images_of(Convolution convolution) const {
    convolution.axes.resize(axis + 1);
    return ConvolutionLines(convolution);
  }

  ConvolutionAxis columns_of(const Convolution& convolution) const {
    return axis + 1 < convolution.axes.size() ? convolution.axes.back() : ConvolutionAxis{};
  }

  const WinogradTransform& transform;
  size_t axis;
  bool nested;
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
