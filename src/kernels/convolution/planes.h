#pragma once

#include <cstddef>

#include "kernels/gemm/gemm.h"

// A plane is one channel of some neighbouring pixels. These go between channels-last pixels and planes.
namespace tenrec::kernels {

struct Planes {
  // Reads the channels of `length` pixels that are `pixel_stride` floats apart. It writes whole vectors.
  void fill(const float* pixels, size_t pixel_stride) const;
  // Writes the pixels, with the epilogue but for its bias. It reads planes up to a multiple of four.
  void finish(const Epilogue& shared, float* pixels, size_t pixel_stride) const;

  float* data;
  size_t stride;
  size_t channels;
  size_t length;
};

}  // namespace tenrec::kernels
