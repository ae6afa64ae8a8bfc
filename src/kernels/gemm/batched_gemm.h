#pragma once

#include <cstddef>
#include <vector>

#include "kernels/gemm/gemm.h"

namespace tenrec::kernels {

// Products of like matrices, whose results follow each other in `c`: epilogue(scale * a times b).
struct BatchedGemm {
  // Where one product's operands start, in floats.
  struct Offsets {
    size_t a;
    size_t b;
  };

  // Their `data` is left null. `a` is [rows, depth] and `b` is [depth, columns].
  StridedMatrix a;
  StridedMatrix b;
  // If so, `b` gives sizes alone, and `scale` is already in the packed values.
  bool b_is_packed = false;
  float scale = 1;
  std::vector<Offsets> products;
};

// In floats.
size_t scratch_size(const BatchedGemm& batch);

void batched_gemm(const BatchedGemm& batch, const float* a, const float* b, float* c, size_t c_stride,
                  const Epilogue& epilogue, float* scratch);

}  // namespace tenrec::kernels
