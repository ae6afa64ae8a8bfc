#pragma once

#include <cstddef>

namespace tenrec::kernels {

// How a convolution's or a pool's window slides along one axis: tap `t` of output `o` reads input
// `o * stride + t * dilation - pad_before`, which is padding when it lies outside [0, input).
struct WindowAxis {
  size_t input = 1;
  size_t output = 1;
  size_t taps = 1;
  size_t stride = 1;
  size_t dilation = 1;
  size_t pad_before = 0;
  size_t pad_after = 0;
};

}  // namespace tenrec::kernels
