#include "cpu/filter.h"

#include <algorithm>
#include <numeric>

#include "base/checked.h"

namespace tenrec {

// Taps this far apart reach the same outputs.
int64_t Filter::tap_step(size_t axis) const {
  return window.strides[axis] / std::gcd(window.strides[axis], window.dilations[axis]);
}

int64_t Filter::parts_along(size_t axis) const {
  return is_transposed ? std::min(window.taps[axis], tap_step(axis)) : 1;
}

size_t Filter::part_count() const {
  size_t count = 1;
  for (size_t axis = 0; axis < window.rank(); ++axis) count = checked_size(count, parts_along(axis));
  return count;
}

Filter::Taps Filter::transposed_taps(size_t part, size_t axis) const {
  auto first = static_cast<int64_t>(part);
  for (size_t inner = axis + 1; inner < window.rank(); ++inner) first /= parts_along(inner);
  first %= parts_along(axis);
  const int64_t step = tap_step(axis);
  const int64_t count = divide_up(window.taps[axis] - first, step);
  return {.last = first + (count - 1) * step, .step = step, .count = count};
}

kernels::Convolution Filter::outline(size_t part, const std::optional<Dims>& output) const {
  kernels::Convolution convolution{.groups = groups, .group_inputs = group_inputs, .group_outputs = group_outputs};
  convolution.axes.resize(window.rank() + 1);
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    kernels::ConvolutionAxis& along = convolution.axes[axis + 1];
    if (is_transposed) {
      const Taps taps = transposed_taps(part, axis);
      along.taps = checked_size(taps.count);
      along.dilation = checked_size(taps.step * window.dilations[axis] / window.strides[axis]);
    } else {
      along.taps = checked_size(window.taps[axis]);
      along.stride = checked_size(window.strides[axis]);
      along.dilation = checked_size(window.dilations[axis]);
    }
  }
  for (size_t axis = 0; axis <= window.rank(); ++axis) {
    const bool known = output && axis < output->size() && (*output)[axis].is_number();
    convolution.axes[axis].output = known ? checked_size((*output)[axis].number()) : 0;
  }
  return convolution;
}

Filter::Part Filter::part(size_t part, const Ints& input) const {
  Part result{.convolution = outline(part, to_dims(input))};
  size_t input_step = 1;
  size_t output_step = 1;
  for (size_t axis = window.rank(); axis-- > 0;) {
    kernels::ConvolutionAxis& along = result.convolution.axes[axis + 1];
    const int64_t size = input[axis + 1];
    const int64_t output = output_size(axis, size).number();
    along.input_step = input_step;
    along.output_step = output_step;
    if (is_transposed) {
      // Tap t takes input i to output i * stride + t * dilation - cropped.
      const int64_t stride = window.strides[axis];
      const int64_t reach = transposed_taps(part, axis).last * window.dilations[axis] - cropped_before(axis, size);
      const int64_t first = (reach % stride + stride) % stride;
      along.input = checked_size(size);
      along.output = checked_size(divide_up(std::max<int64_t>(output - first, 0), stride));
      along.pad_before = static_cast<size_t>((reach - first) / stride);
      along.output_step *= checked_size(stride);
      result.first_pixel += checked_size(first) * output_step;
    } else {
      static_cast<kernels::WindowAxis&>(along) = window.along(axis, checked_size(size));
    }
    input_step = checked_size(input_step, size);
    output_step = checked_size(output_step, output);
  }
  kernels::ConvolutionAxis& batch = result.convolution.axes[0];
  batch.input = batch.output;
  batch.input_step = input_step;
  batch.output_step = output_step;
  return result;
}

std::optional<Filter::Part> Filter::background(const Ints& output) const {
  for (size_t axis = 0; is_transposed && axis < window.rank(); ++axis) {
    if (parts_along(axis) == window.strides[axis]) continue;
    const size_t pixels = checked_size(output.slice(0, output.size() - 1));
    Part empty_sums{.convolution = {.group_outputs = groups * group_outputs}};
    empty_sums.convolution.axes.push_back({{.input = pixels, .output = pixels}});
    return empty_sums;
  }
  return std::nullopt;
}

SmallVector<size_t> Filter::tap_offsets(size_t part) const {
  SmallVector<size_t> offsets{0};
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const Taps taps =
        is_transposed ? transposed_taps(part, axis) : Taps{.last = 0, .step = -1, .count = window.taps[axis]};
    const SmallVector<size_t> outer = offsets;
    offsets.clear();
    for (const size_t offset : outer) {
      for (int64_t tap = 0; tap < taps.count; ++tap) {
        offsets.push_back(checked_size(static_cast<int64_t>(offset) * window.taps[axis] + taps.last - tap * taps.step));
      }
    }
  }
  return offsets;
}

kernels::WeightLayout Filter::layout(std::span<const size_t> tap_offsets) const {
  const size_t taps = checked_size(window.taps);
  return {.group_stride = group_inputs * group_outputs * taps,
          .input_stride = is_transposed ? group_outputs * taps : taps,
          .output_stride = is_transposed ? taps : group_inputs * taps,
          .tap_offsets = tap_offsets};
}

}  // namespace tenrec
