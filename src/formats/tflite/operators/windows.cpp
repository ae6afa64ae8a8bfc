#include "formats/tflite/operators/windows.h"

#include <algorithm>

#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

Term channels_first(Emitter& emitter, std::string_view op, Values inputs, size_t rank, const Attributes& attributes) {
  if (inputs.back() == nullptr) inputs.pop_back();
  inputs[0] = emitter.transpose(inputs[0], to_channels_first(rank));
  return emitter.transpose(emitter.emit(op, inputs, attributes), to_channels_last(rank));
}

}  // namespace

int64_t Window::padding(size_t axis, int64_t size) const {
  return pads_to_same ? std::max<int64_t>(extent(axis) - 1 - (size + strides[axis] - 1) % strides[axis], 0) : 0;
}

void Window::check() const {
  for (size_t axis = 0; axis < taps.size(); ++axis) {
    require(taps[axis] > 0 && strides[axis] > 0 && dilations[axis] > 0 && extent(axis) <= INT32_MAX,
            "a window can't have {} taps, strides of {} and dilations of {}", taps, strides, dilations);
  }
}

Ints taps_of(const Operation& op, size_t slot, int64_t first, size_t count) {
  require(op.rank(slot) == count + 2, "the weights have shape {}, but must have {} axes", op.info(slot).dims,
          count + 2);
  Ints taps;
  while (taps.size() < count) taps.push_back(op.size(slot, first + std::ssize(taps)));
  return taps;
}

Ints explicit_pads(const Operation& op, const Window& window) {
  const size_t count = window.taps.size();
  Ints pads(2 * count);
  for (size_t axis = 0; axis < count && window.pads_to_same; ++axis) {
    const bool needs_size = window.strides[axis] > 1 && window.extent(axis) > 1;
    const int64_t total = window.padding(axis, needs_size ? op.size(0, static_cast<int64_t>(axis) + 1) : 1);
    pads[axis] = total / 2;
    pads[count + axis] = total - total / 2;
  }
  return pads;
}

Term slide(Operation& op, std::string_view onnx_op, const Values& inputs, const Window& window, Attributes attributes) {
  window.check();
  const size_t count = window.taps.size();
  bool is_dynamic = false;
  for (size_t axis = 0; axis < count; ++axis) {
    is_dynamic = is_dynamic || (window.strides[axis] > 1 && window.extent(axis) > 1 &&
                                op.dim(0, static_cast<int64_t>(axis) + 1) == TensorInfo::kDynamic);
  }
  // ONNX Runtime's `auto_pad` takes no dilations, and its pools go wrong with strides longer than their windows.
  attributes.set(window.pads_to_same && is_dynamic ? Attribute("auto_pad", "SAME_UPPER")
                                                   : Attribute("pads", explicit_pads(op, window)));
  attributes.set({"kernel_shape", window.taps});
  attributes.set({"strides", window.strides});
  if (window.dilations != Ints(count, 1)) attributes.set({"dilations", window.dilations});
  return channels_first(op, onnx_op, inputs, count + 2, attributes);
}

Term convolve_transposed(Term x, Term weights, Term bias, const Window& window, const Ints& before, const Ints& after) {
  Ints pads = before;
  Ints added;
  for (const int64_t cropped : after) {
    pads.push_back(std::max<int64_t>(cropped, 0));
    added.push_back(std::max<int64_t>(-cropped, 0));
  }
  return channels_first(*x.emitter, "ConvTranspose", {x, weights, bias}, before.size() + 2,
                        {{"kernel_shape", window.taps},
                         {"strides", window.strides},
                         {"dilations", window.dilations},
                         {"pads", pads},
                         {"output_padding", added}});
}

}  // namespace tenrec::tflite
