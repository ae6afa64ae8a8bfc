#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace tenrec {

// real = (stored - zero_point) * scale. A scalar scale covers the tensor; a vector runs along `axis`; with a
// `block_size`, the scale has the tensor's rank and each of its elements covers that many along `axis`.
struct Quantization {
  Tensor scale;
  Tensor zero_point;
  int64_t axis = 0;
  int64_t block_size = 0;
};

}  // namespace tenrec
