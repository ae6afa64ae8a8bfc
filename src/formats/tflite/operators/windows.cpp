#include "formats/tflite/operators/windows.h"

#include <algorithm>

#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

// Whether SAME pads this axis by an amount that depends on its size.
bool needs_size(const Window& window, size_t axis) {
  return window.pads_to_same && window.strides[axis] > 1 && window.extent(axis) > 1;
}

// The sizes that a file declares between its operators may be stale, since LiteRT works them out again. So `auto_pad`
// is preferred. But ONNX Runtime's takes no dilations, and goes wrong with strides that are longer than the window.
bool pads_automatically(const Operation& op, const Window& window) {
  bool depends_on_size = false;
  bool suits_peer = true;
  for (size_t axis = 0; axis < window.taps.size(); ++axis) {
    if (needs_size(window, axis) && op.dim(0, static_cast<int64_t>(axis) + 1) == TensorInfo::kDynamic) return true;
    depends_on_size = depends_on_size || needs_size(window, axis);
    suits_peer = suits_peer && window.dilations[axis] == 1 && window.strides[axis] <= window.taps[axis];
  }
  return depends_on_size && suits_peer;
}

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
    const int64_t total =
        window.padding(axis, needs_size(window, axis) ? op.size(0, static_cast<int64_t>(axis) + 1) : 1);
    pads[axis] = total / 2;
    pads[count + axis] = total - total / 2;
  }
  return pads;
}

Term slide(Operation& op, std::string_view onnx_op, const Values& inputs, const Window& window, Attributes attributes) {
  window.check();
  const size_t count = window.taps.size();
  attributes.set(pads_automatically(op, window) ? Attribute("auto_pad", "SAME_UPPER")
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
