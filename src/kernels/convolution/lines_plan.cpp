#include <algorithm>
#include <cstdint>

#include "kernels/convolution/lines.h"

namespace tenrec::kernels {
namespace {

bool is_pointwise(const ConvolutionAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.input == axis.output;
}

}  // namespace

ConvolutionLines::ConvolutionLines(const Convolution& convolution) {
  for (const ConvolutionAxis& axis : convolution.axes) {
    if (is_pointwise(axis) && axis.output == 1) continue;
    if (is_pointwise(axis) && is_pointwise(inner) && inner.output_step == axis.output * axis.output_step) {
      const size_t size = inner.output * axis.output;
      inner = axis;
      inner.input = inner.output = size;
      continue;
    }
    if (!is_pointwise(inner) || inner.output != 1) {
      outer.push_back(inner);
      count *= inner.output;
      outer_taps *= inner.taps;
    }
    inner = axis;
  }

  const int64_t stride = inner.stride;
  const int64_t pad = static_cast<ptrdiff_t>(inner.pad_before);
  const int64_t reach = (static_cast<int64_t>(inner.taps) - 1) * static_cast<int64_t>(inner.dilation);
  const auto outputs_starting_before = [&](int64_t position) {
    return static_cast<size_t>(std::clamp<int64_t>((position + pad + stride - 1) / stride, 0, inner.output));
  };
  interior_begin = outputs_starting_before(0);
  interior_end = std::max(interior_begin, outputs_starting_before(static_cast<int64_t>(inner.input) - reach));
}

size_t ConvolutionLines::pixel_offset(size_t outer_tap) const {
  size_t offset = 0;
  for (size_t a = outer.size(); a-- > 0;) {
    offset += outer_tap % outer[a].taps * outer[a].dilation * outer[a].input_step;
    outer_tap /= outer[a].taps;
  }
  return offset;
}

}  // namespace tenrec::kernels
