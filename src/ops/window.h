#pragma once

#include "graph/dim.h"
#include "graph/fields.h"
#include "kernels/convolution/window.h"

namespace tenrec {

// How a convolution or a pool slides over its input. Each list is whole and in range. Axes count the spatial ones only.
struct Window {
  enum class AutoPad : uint8_t { NotSet, Valid, SameUpper, SameLower };

  // Small enough that a kernel can add a few of them in 32 bits.
  static constexpr int64_t kLargestNumber = int64_t{1} << 28;

  // Throws unless they suit the rest.
  void set_taps(const Ints& given);

  size_t rank() const { return strides.size(); }
  // From the first tap to the last.
  int64_t extent(size_t axis) const { return (taps[axis] - 1) * dilations[axis] + 1; }
  bool pads_to_same() const { return auto_pad == AutoPad::SameUpper || auto_pad == AutoPad::SameLower; }

  Dim output_size(size_t axis, Dim input) const;
  // With `ceil_mode` or `may_overhang`, the last window may reach beyond `pad_after`.
  kernels::WindowAxis along(size_t axis, size_t input) const;

  Ints taps;  // Empty until they are set.
  Ints strides;
  Ints dilations;
  Ints pads;  // All the starts, then all the ends. Zeros with `auto_pad`.
  AutoPad auto_pad = AutoPad::NotSet;
  bool ceil_mode = false;
  // A pool's only window may reach past the padded input by less than a stride, and one that doesn't fit even so gives
  // no output. That is ONNX's shape inference, whose division rounds towards zero.
  bool may_overhang = false;
};
TENREC_FIELDS(Window, taps, strides, dilations, pads, auto_pad, ceil_mode, may_overhang)

// A list of `count` numbers for a window, each at least `least`, which is what an empty list stands for. Throws, naming
// it, if it is anything else.
Ints window_list(const char* name, const Ints& given, size_t count, int64_t least);

}  // namespace tenrec
