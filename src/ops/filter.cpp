#include "ops/filter.h"

#include <algorithm>
#include <numeric>

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

Ints taps_of(const Ints& weight_shape) {
  require(weight_shape.size() > 2, "the weights have shape {}, but must have at least three axes", weight_shape);
  return Ints(weight_shape.slice(2));
}

}  // namespace

Filter::Filter(const Node& node, const Ints& weight_shape)
    : window(node.attributes, taps_of(weight_shape)),
      transposed_(node.is("ConvTranspose")),
      output_padding_(node.attributes.ints("output_padding")),
      output_shape_(node.attributes.ints("output_shape")) {
  const int64_t group = node.attributes.integer("group", 1);
  require(group > 0 && weight_shape[0] % group == 0, "weights of shape {} can't make {} groups", weight_shape, group);
  groups = checked_size(group);
  group_inputs = checked_size(weight_shape[1]);
  group_outputs = checked_size(weight_shape[0] / group);
  if (transposed_) std::swap(group_inputs, group_outputs);

  const Ints& stated = node.attributes.ints("kernel_shape");
  require(stated.empty() || stated == window.taps, "kernel_shape is {}, but the weights have shape {}", stated,
          weight_shape);
  const size_t rank = window.rank();
  if (output_padding_.empty()) output_padding_.resize(rank);
  // Some exporters list the batch and the channels too.
  if (output_shape_.size() == rank + 2) output_shape_ = Ints(output_shape_.slice(2));
  const auto check = [rank](const char* name, const Ints& list) {
    require(list.empty() || (list.size() == rank && *std::min_element(list.begin(), list.end()) >= 0),
            "{} is {}, but must be {} sizes", name, list, rank);
  };
  check("output_padding", output_padding_);
  check("output_shape", output_shape_);
}

Dim Filter::uncropped_size(size_t axis, Dim input) const {
  return (input - 1) * window.strides[axis] + window.extent(axis) + output_padding_[axis];
}

Dim Filter::output_size(size_t axis, Dim input) const {
  if (!transposed_) return window.output_size(axis, input);
  if (!output_shape_.empty()) return output_shape_[axis];
  if (window.pads_to_same()) return input * window.strides[axis];
  const Dim size = uncropped_size(axis, input) - window.pads[axis] - window.pads[window.rank() + axis];
  require(!size.is_number() || size.number() >= 0, "pads of {} leave nothing of an input of {}", window.pads, input);
  return size;
}

int64_t Filter::cropped_before(size_t axis, int64_t input) const {
  if (output_shape_.empty() && !window.pads_to_same()) return window.pads[axis];
  const int64_t total = std::max<int64_t>((uncropped_size(axis, input) - output_size(axis, input)).number(), 0);
  return window.auto_pad == Window::AutoPad::SameUpper ? total / 2 : total - total / 2;
}

// Taps this far apart reach the same outputs.
int64_t Filter::tap_step(size_t axis) const {
  return window.strides[axis] / std::gcd(window.strides[axis], window.dilations[axis]);
}

int64_t Filter::parts_along(size_t axis) const { return transposed_ ? std::min(window.taps[axis], tap_step(axis)) : 1; }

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
    if (transposed_) {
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
    if (transposed_) {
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
  for (size_t axis = 0; transposed_ && axis < window.rank(); ++axis) {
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
        transposed_ ? transposed_taps(part, axis) : Taps{.last = 0, .step = -1, .count = window.taps[axis]};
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
          .input_stride = transposed_ ? group_outputs * taps : taps,
          .output_stride = transposed_ ? taps : group_inputs * taps,
          .tap_offsets = tap_offsets};
}

Dims convolved_dims(ShapeContext& context) {
  Dims dims = context.dims(0);
  require(dims.size() > 2 && dims.size() <= kMaxRank, "an input of shape {} can't be convolved", dims);
  Dims unknown = context.unknown_dims(dims.size());
  unknown[0] = dims[0];
  context.set_dims(0, unknown);

  const Dims& weights = context.dims(1);
  require(weights.size() == dims.size(), "the input has {} axes, but the weights have shape {}", dims.size(), weights);
  const std::optional<Ints> weight_shape = to_numbers(weights);
  if (!weight_shape) throw NotYetKnown{};
  const Filter filter(context.node, *weight_shape);
  const auto inputs = static_cast<int64_t>(checked_size(filter.groups, filter.group_inputs));
  require(!conflicts(dims.back(), inputs), "the input has {} channels, but the weights take {}", dims.back(), inputs);
  for (size_t axis = 0; axis < filter.window.rank(); ++axis) dims[axis + 1] = filter.output_size(axis, dims[axis + 1]);
  dims.back() = static_cast<int64_t>(checked_size(filter.groups, filter.group_outputs));
  return dims;
}

}  // namespace tenrec
