#pragma once

#include "graph/attributes.h"
#include "graph/dim.h"
#include "kernels/convolution/window.h"

namespace tenrec {

// The attributes that convolutions and pools share, checked and with their defaults filled in. Axes count the spatial
// ones only.
struct Window {
  enum class AutoPad : uint8_t { NotSet, Valid, SameUpper, SameLower };

  // Reads strides, dilations, pads, auto_pad and ceil_mode.
  Window(const Attributes& attributes, const Ints& taps);

  size_t rank() const { return taps.size(); }
  // From the first tap to the last.
  int64_t extent(size_t axis) const { return (taps[axis] - 1) * dilations[axis] + 1; }
  bool pads_to_same() const { return auto_pad == AutoPad::SameUpper || auto_pad == AutoPad::SameLower; }

  Dim output_size(size_t axis, Dim input) const;
  // With `ceil_mode` or `may_overhang`, the last window may reach beyond `pad_after`.
  kernels::WindowAxis along(size_t axis, size_t input) const;

  Ints taps;
  Ints strides;
  Ints dilations;
  Ints pads;  // All the starts, then all the ends.
  AutoPad auto_pad;
  bool ceil_mode;
  // A pool's only window may reach past the padded input by less than a stride, and one that doesn't fit even so gives
  // no output. That is ONNX's shape inference, whose division rounds towards zero.
  bool may_overhang = false;
};

}  // namespace tenrec
