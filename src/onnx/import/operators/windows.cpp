#include "onnx/import/operators/windows.h"

namespace tenrec {

Window read_window(const Attributes& attributes, size_t rank) {
  Window window;
  window.strides = window_list("strides", attributes.ints("strides"), rank, 1);
  window.dilations = window_list("dilations", attributes.ints("dilations"), rank, 1);
  window.pads = window_list("pads", attributes.ints("pads"), 2 * rank, 0);
  window.auto_pad = static_cast<Window::AutoPad>(
      attributes.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""}) % 4);
  if (window.auto_pad != Window::AutoPad::NotSet) window.pads = Ints(2 * rank);
  return window;
}

Window read_pool_window(const Attributes& attributes) {
  const Ints& taps = attributes.ints("kernel_shape");
  require(!taps.empty(), "attribute \"kernel_shape\" is missing");
  Window window = read_window(attributes, taps.size());
  window.set_taps(taps);
  window.ceil_mode = attributes.flag("ceil_mode");
  window.may_overhang = true;
  return window;
}

Conv read_conv(const Attributes& attributes, size_t rank, const Value& weights) {
  // Where the two ranks differ, the shape rule says so.
  if (weights.has_rank() && weights.rank() > 2) rank = weights.rank();
  Conv conv{.window = read_window(attributes, rank - 2), .groups = attributes.integer("group", 1)};
  conv.window.taps = attributes.ints("kernel_shape");
  return conv;
}

}  // namespace tenrec
