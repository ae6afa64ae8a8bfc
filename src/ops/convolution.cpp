#include "ops/convolution.h"

#include <algorithm>

#include "base/limits.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Product::Input;

void infer_convolution(ShapeContext& context) {
  context.require_float(kInput);
  context.require_same_type(kInput, kWeights);
  finish_with_epilogue(context, convolved_dims(context));
}

constexpr OpDef kOps[] = {
    {.name = "Conv", .parameters = &kParameterType<Conv>, .infer = infer_convolution},
    {.name = "ConvTranspose", .parameters = &kParameterType<Conv>, .infer = infer_convolution},
};

}  // namespace

std::span<const OpDef> convolution_ops() { return kOps; }

ConvGeometry::ConvGeometry(const Node& node, const Ints& weight_shape)
    : window(node.as<Conv>().window), is_transposed(node.is("ConvTranspose")), conv_(&node.as<Conv>()) {
  require(weight_shape.size() > 2, "the weights have shape {}, but must have at least three axes", weight_shape);
  window.set_taps(Ints(weight_shape.slice(2)));
  const int64_t group = conv_->groups;
  require(group > 0 && weight_shape[0] % group == 0, "weights of shape {} can't make {} groups", weight_shape, group);
  groups = checked_size(group);
  group_inputs = checked_size(weight_shape[1]);
  group_outputs = checked_size(weight_shape[0] / group);
  if (is_transposed) std::swap(group_inputs, group_outputs);

  const Ints& stated = conv_->window.taps;
  require(stated.empty() || stated == window.taps, "kernel_shape is {}, but the weights have shape {}", stated,
          weight_shape);
}

Dim ConvGeometry::uncropped_size(size_t axis, Dim input) const {
  return (input - 1) * window.strides[axis] + window.extent(axis) +
         (conv_->output_padding.empty() ? 0 : conv_->output_padding[axis]);
}

Dim ConvGeometry::output_size(size_t axis, Dim input) const {
  if (!is_transposed) return window.output_size(axis, input);
  if (!conv_->output_shape.empty()) return conv_->output_shape[axis];
  if (window.pads_to_same()) return input * window.strides[axis];
  const Dim size = uncropped_size(axis, input) - window.pads[axis] - window.pads[window.rank() + axis];
  require(!size.is_number() || size.number() >= 0, "pads of {} leave nothing of an input of {}", window.pads, input);
  return size;
}

int64_t ConvGeometry::cropped_before(size_t axis, int64_t input) const {
  if (conv_->output_shape.empty() && !window.pads_to_same()) return window.pads[axis];
  const int64_t total = std::max<int64_t>((uncropped_size(axis, input) - output_size(axis, input)).number(), 0);
  return window.auto_pad == Window::AutoPad::SameUpper ? total / 2 : total - total / 2;
}

Dims convolved_dims(ShapeContext& context) {
  Dims dims = context.dims(kInput);
  require(dims.size() > 2 && dims.size() <= kMaxRank, "an input of shape {} can't be convolved", dims);
  Dims unknown = context.unknown_dims(dims.size());
  unknown[0] = dims[0];
  context.set_dims(0, unknown);

  const Dims& weights = context.dims(kWeights);
  require(weights.size() == dims.size(), "the input has {} axes, but the weights have shape {}", dims.size(), weights);
  const std::optional<Ints> weight_shape = to_numbers(weights);
  if (!weight_shape) throw NotYetKnown{};
  const ConvGeometry filter(context.node, *weight_shape);
  const auto inputs = static_cast<int64_t>(checked_size(filter.groups, filter.group_inputs));
  require(!conflicts(dims.back(), inputs), "the input has {} channels, but the weights take {}", dims.back(), inputs);
  for (size_t axis = 0; axis < filter.window.rank(); ++axis) dims[axis + 1] = filter.output_size(axis, dims[axis + 1]);
  dims.back() = static_cast<int64_t>(checked_size(filter.groups, filter.group_outputs));
  return dims;
}

}  // namespace tenrec
