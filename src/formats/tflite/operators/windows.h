#pragma once

#include "formats/tflite/operation.h"

// Convolutions and pools. ONNX's are channels-first and the engine's channels-last, so the transposes written here
// cancel those that import adds.
namespace tenrec::tflite {

// Each list has a number for each spatial axis.
struct Window {
  bool pads_to_same = false;
  Ints taps;
  Ints strides;
  Ints dilations = Ints(taps.size(), 1);

  int64_t extent(size_t axis) const { return (taps[axis] - 1) * dilations[axis] + 1; }
  // What SAME adds to an axis in all. The smaller half goes in front.
  int64_t padding(size_t axis, int64_t size) const;
  // Throws unless all its numbers are positive.
  void check() const;
};

// The spatial sizes of the weights in that slot, from axis `first` on.
Ints taps_of(const Operation& op, size_t slot, int64_t first, size_t count);
// ONNX's `pads` for input 0.
Ints explicit_pads(const Operation& op, const Window& window);
// Applies an ONNX operator that slides a window over the first of `inputs`. That has the shape of the operation's own.
Term slide(Operation& op, std::string_view onnx_op, const Values& inputs, const Window& window,
           Attributes attributes = {});
// `weights` are in ONNX's order. The result is cropped by `before` and `after`, or padded where `after` is negative.
Term convolve_transposed(Term x, Term weights, Term bias, const Window& window, const Ints& before, const Ints& after);

}  // namespace tenrec::tflite
