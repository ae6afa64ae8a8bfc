#pragma once

#include "ops/convolution.h"

// The attributes that convolutions and pools share. They are checked here, once.
namespace tenrec {

// Reads strides, dilations, pads and auto_pad, for `rank` spatial axes. The taps are left to the caller.
Window read_window(const Attributes& attributes, size_t rank);
// Also kernel_shape, which gives the rank, and ceil_mode.
Window read_pool_window(const Attributes& attributes);

// Reads the window, group and kernel_shape of a convolution whose input has `rank` axes.
Conv read_conv(const Attributes& attributes, size_t rank, const Value& weights);

}  // namespace tenrec
